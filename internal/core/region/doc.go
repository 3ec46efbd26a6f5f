// Package region says which part of one document some scopes cover. It is pure.
package region
