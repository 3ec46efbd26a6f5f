// Package ident makes and recognises the ids of runs, manifests, packets and tokens.
package ident
