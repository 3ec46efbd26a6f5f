// Package ident makes and recognises the ids of runs, manifests, packets and tokens.
package ident

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/charter/charter/internal/text"
)

// Length is the hexadecimal digits of an id, and MinPrefix the fewest that may stand for one.
const (
	Length    = 16 // hexadecimal digits
	MinPrefix = 4
)

// IsHex reports whether s could be an id, or the start of one.
func IsHex(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdef") == "" }

// Manifest returns the id of the manifest of a run's step.
func Manifest(runID string, step int) string { return Derive(runID, "manifest", fmt.Sprint(step)) }

// Packet returns the id of the packet of a run's step.
func Packet(runID string, step int) string { return Derive(runID, "packet", fmt.Sprint(step)) }

// New returns a random id.
func New() string { return RandomHex(Length / 2) }

// Derive returns the same id for the same parts, so that it needs no lookup.
func Derive(parts ...string) string { return text.Hash(strings.Join(parts, "\x00"))[:Length] }

// RandomHex returns so many random bytes, in hexadecimal.
func RandomHex(bytes int) string {
	b := make([]byte, bytes)
	_, _ = rand.Read(b) // It never fails.
	return hex.EncodeToString(b)
}
