// Package architecture holds no code. Its tests guard the direction of imports,
// which docs/internals.md describes.
package architecture
