package worktree

import "time"

// Later makes h look at files as if they had been saved a minute ago.
func (h *Home) Later() *Home {
	h.now = func() time.Time { return time.Now().Add(time.Minute) }
	return h
}

// WithTick makes h take a file for settled that long after its save.
func (h *Home) WithTick(tick time.Duration) *Home {
	h.now = func() time.Time { return time.Now().Add(clockTick - tick) }
	return h
}
