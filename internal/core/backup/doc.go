// Package backup exports, restores, verifies and prunes a whole store. It works on the
// store's records directly, since it must see them as they are kept.
package backup
