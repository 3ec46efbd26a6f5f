package work

import (
	"strings"
	"unicode"

	"github.com/charter/charter/internal/text/link"
)

// A stage is how far a status says that an item has come.
type stage int

const (
	reopened stage = iota
	waiting
	underWay
	finished
)

// stages has the statuses by their letters alone. Any other means under way.
var stages = map[string]stage{
	"reopened": reopened,

	"": waiting, "todo": waiting, "open": waiting, "new": waiting, "ready": waiting, "backlog": waiting, "pending": waiting,
	"planned": waiting, "notstarted": waiting, "draft": waiting, "proposed": waiting,

	"done": finished, "complete": finished, "completed": finished, "finished": finished, "closed": finished,
	"resolved": finished, "fixed": finished, "implemented": finished, "merged": finished, "shipped": finished,
	// Work that was called off is not to be handed out either, nor waited for.
	"wontdo": finished, "wontfix": finished, "cancelled": finished, "canceled": finished,
	"abandoned": finished, "dropped": finished, "duplicate": finished, "obsolete": finished, "archived": finished,
}

// stageOf passes over a remark, as in "Done (in May)" or "Done - see the log".
func stageOf(status string) stage {
	if word := link.Retired(status); word != "" && !strings.HasPrefix(word, "part") {
		return finished
	}
	status, _, _ = strings.Cut(status, " - ")
	if end := strings.IndexAny(status, "(,;:.—"); end > 0 {
		status = status[:end]
	}
	letters := strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, status)
	if s, known := stages[letters]; known {
		return s
	}
	return underWay
}
