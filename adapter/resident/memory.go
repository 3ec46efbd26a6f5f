package resident

import (
	"context"
	"sync/atomic"

	"github.com/samber/lo"
)

// Memory is a surface for a harness that builds its own prompts. The zero value
// is ready, and it is safe for concurrent use.
type Memory struct {
	// MaxBytes is its [Surface.Limit].
	MaxBytes int

	text atomic.Pointer[string]
}

// String returns the text to put in the prompt.
func (m *Memory) String() string { return lo.FromPtr(m.text.Load()) }

// Limit implements [Surface].
func (m *Memory) Limit() int { return m.MaxBytes }

// Load implements [Surface].
func (m *Memory) Load(context.Context) (string, error) { return m.String(), nil }

// Replace implements [Surface].
func (m *Memory) Replace(_ context.Context, text string) error {
	m.text.Store(&text)
	return nil
}
