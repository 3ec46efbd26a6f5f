package ident

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/charter/charter/internal/text"
)

const (
	Length    = 16 // hexadecimal digits
	MinPrefix = 4
)

func IsHex(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdef") == "" }

func Manifest(runID string, step int) string { return Derive(runID, "manifest", fmt.Sprint(step)) }
func Packet(runID string, step int) string   { return Derive(runID, "packet", fmt.Sprint(step)) }

func New() string { return RandomHex(Length / 2) }

// Derive is the same for the same parts, so that it needs no lookup.
func Derive(parts ...string) string { return text.Hash(strings.Join(parts, "\x00"))[:Length] }

func RandomHex(bytes int) string {
	b := make([]byte, bytes)
	_, _ = rand.Read(b) // It never fails.
	return hex.EncodeToString(b)
}
