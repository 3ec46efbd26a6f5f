package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// An invocation is the words after "charter", for a step that repeats them.
type invocation struct {
	own []string
	// rest is "--" and all after it.
	rest []string
}

// asTyped is this invocation, less its store, which may hold a password, and
// less its manifest, which a refresh outdates.
func asTyped() invocation {
	v := invocation{own: os.Args[1:]}
	if dash := slices.Index(v.own, "--"); dash >= 0 {
		v.own, v.rest = v.own[:dash], v.own[dash:]
	}
	return v.without("--store").without("--manifest")
}

func (v invocation) String() string { return commandLine(slices.Concat(v.own, v.rest)...) }

func (v invocation) with(flag, value string) invocation {
	return invocation{slices.Concat(v.own, []string{flag, value}), v.rest}
}

// without drops a flag and its value.
func (v invocation) without(flag string) invocation {
	return invocation{lo.Reject(v.own, func(word string, i int) bool {
		return word == flag || strings.HasPrefix(word, flag+"=") || i > 0 && v.own[i-1] == flag
	}), v.rest}
}

func (v invocation) replacing(old, word string) invocation {
	return invocation{lo.ReplaceAll(v.own, old, word), lo.ReplaceAll(v.rest, old, word)}
}

// A source is the file that the text for a target was read from.
type source struct {
	target, file string
	// prefixes are what may stand before the file's name, in the word that gives it.
	prefixes []string
}

// resubmission repeats a run's refused command. A stream gives its text only
// once, so the kept text is piped in for the first, and any other becomes FILE.
func resubmission(runID string, sources ...source) string {
	v, pipe := asTyped(), ""
	for _, s := range sources {
		if !isStream(s.file) {
			continue
		}
		file := "FILE"
		if pipe == "" {
			file, pipe = stdinName, keptText(runID, s.target)+" | "
		}
		for _, prefix := range s.prefixes {
			v = v.replacing(prefix+s.file, prefix+file)
		}
	}
	return pipe + v.String()
}

// keptText is the command that prints the run's refused text for a target.
func keptText(runID, target string) string {
	id, span, _ := charter.SplitTarget(target) // It was submitted, so it is valid.
	target = id + lo.Ternary(span == "", "", "#"+span)
	if strings.HasPrefix(target, "-") {
		return commandLine("proposal", short(runID), "--", target)
	}
	return commandLine("proposal", short(runID), target)
}
