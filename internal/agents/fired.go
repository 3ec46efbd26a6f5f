package agents

import (
	"os"
	"path/filepath"
	"time"
)

// firedGrain is how far the record of a hook's last firing may lag. Within it,
// a hook that has no news writes nothing at all.
const firedGrain = time.Minute

func firedFile(dir, program string) string { return filepath.Join(dir, "fired", program) }

// NoteFired records, in the local folder dir, that a hook of the program has
// just run. The record only informs, so a failure to keep it is ignored.
func NoteFired(dir, program string) {
	if time.Since(LastFired(dir, program)).Abs() < firedGrain {
		return
	}
	file := firedFile(dir, program)
	if os.MkdirAll(filepath.Dir(file), 0o777) == nil {
		_ = os.WriteFile(file, []byte(time.Now().UTC().Format(time.RFC3339)), 0o666)
	}
}

// LastFired returns when a hook of the program last ran, to within a minute,
// or the zero time if none has.
func LastFired(dir, program string) time.Time {
	record, _ := os.ReadFile(firedFile(dir, program))
	at, _ := time.Parse(time.RFC3339, string(record))
	return at
}
