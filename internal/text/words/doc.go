// Package words puts names, lines and diffs into messages, within fixed bounds.
package words
