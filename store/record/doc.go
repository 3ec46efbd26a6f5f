// Package record has Charter's nouns and errors: what a store keeps, and what calls
// take and return. They have no behaviour beyond their own, and touch nothing.
//
// A host seldom imports it, since package charter has the same types under the same
// names. It is needed for the codes of findings and errors, and to write a store.
package record
