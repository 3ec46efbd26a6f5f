// Package store is what the author of a store implements. [Store] keeps the records
// of package record, and [Home] the documents whose truth is in files. Neither holds a rule.
//
// Packages store/sqlite and store/postgres are stores, and store/storetest checks one.
package store
