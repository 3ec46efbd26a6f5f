package worktree

import (
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
)

// A refMove is an entry of a ref's log.
type refMove struct {
	from   string
	at     int64
	forced bool // a fetch found the ref rewritten
}

func (r *repository) logOf(ref string) string { return filepath.Join(r.common, "logs", ref) }

// movesOf returns none for a ref that keeps no log.
func (r *repository) movesOf(ref string) (moves []refMove) {
	log, _ := os.ReadFile(r.logOf(ref))
	for line := range strings.Lines(string(log)) {
		// OLD NEW WHO TIME ZONE, a tab, and the reason.
		about, reason, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) > 3 {
			at, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64)
			moves = append(moves, refMove{fields[0], at, strings.HasSuffix(reason, "forced-update\n")})
		}
	}
	return moves
}

// lastMoveFrom returns the zero move if the ref is not known to have left the commit.
func (r *repository) lastMoveFrom(ref, commit string) refMove {
	m, _, _ := lo.FindLastIndexOf(r.movesOf(ref), func(m refMove) bool { return m.from == commit })
	return m
}

// lastFetched returns when a ref got to where it is, in Unix nanoseconds, or 0.
func (r *repository) lastFetched(ref string) int64 {
	if names := strings.Split(ref, "/"); len(names) > 3 && names[1] == "remotes" && !exists(r.logOf(ref)) {
		ref = path.Join("refs/remotes", names[2], "HEAD") // Cloning is logged there alone.
	}
	at := time.Unix(lo.LastOrEmpty(r.movesOf(ref)).at, 0)
	// The log has whole seconds. Its own time is finer, unless git has tidied it since.
	if info, err := os.Stat(r.logOf(ref)); err == nil && info.ModTime().Sub(at).Abs() < 3*time.Second {
		at = info.ModTime()
	}
	return at.UnixNano()
}
