//go:build linux && race

package robustness

// The race detector slows SQLite some twenty times, so the short run is shorter
// still, and need not meet every situation.
func init() {
	*operations, *kills, *runs, *processes = 200, 4, 6, 2
	situations = nil
}
