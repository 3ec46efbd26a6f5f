// Package claims takes, renews and releases the claims of runs. The judge decides
// whether one may be taken.
package claims
