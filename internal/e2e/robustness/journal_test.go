//go:build linux

package robustness

import (
	"regexp"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/e2e/robustness/model"
)

// A journal collects the reports of all clients.
type journal struct {
	mu    sync.Mutex
	calls []*model.Call
	open  map[string]*model.Call
	tally map[string]int
	// watched is the last event that a watcher has reported.
	watched int64
}

// What the tally counts, besides kinds of call, verdicts and remedies.
const (
	answered    = "answered"
	interrupted = "interrupted"
	failed      = "failed"
	inDoubt     = "commit in doubt"
	noSpace     = "no space"
	retried     = "answered on a retry"
	dropped     = "packet dropped"
	leftOut     = "packet with omissions"
)

var noSpaceError = regexp.MustCompile(`is full|[Nn]o space left|file too large`)

func newJournal() *journal { return &journal{open: map[string]*model.Call{}, tally: map[string]int{}} }

func (j *journal) record(call model.Call) {
	j.mu.Lock()
	defer j.mu.Unlock()
	known := j.open[call.ID]
	if known == nil {
		known = new(model.Call)
		j.open[call.ID], j.calls = known, append(j.calls, known)
	}
	call.Packet = lo.CoalesceOrEmpty(call.Packet, known.Packet)
	if *known = call; call.End == 0 {
		return
	}
	delete(j.open, call.ID)
	if call.Kind == model.Watch {
		j.watched = call.After + int64(len(call.Events))
	}
	for _, label := range labels(call) {
		j.tally[label]++
	}
}

func labels(call model.Call) []string {
	hasAnswer, verdict := call.Outcome == model.Done || call.Outcome == model.Refused, lo.FromPtr(call.Verdict)
	return lo.Keys(lo.PickByValues(map[string]bool{
		answered:                            hasAnswer,
		"call " + string(call.Kind):         hasAnswer,
		"verdict " + string(verdict.Status): verdict.Status != "",
		"remedy " + string(verdict.Remedy):  verdict.Remedy != "",
		retried:                             hasAnswer && call.Tries > 1,
		failed:                              call.Error != "" && (call.Packet == nil || call.Fate != model.Lost),
		inDoubt:                             strings.Contains(call.Error, charter.ErrUnknownOutcome.Error()),
		noSpace:                             noSpaceError.MatchString(call.Error),
		dropped:                             call.Packet != nil && call.Fate == model.Lost,
		leftOut:                             call.Packet != nil && len(call.Packet.Manifest.Omissions) > 0,
	}, []bool{true}))
}

func (j *journal) count(label string) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.tally[label]
}

func (j *journal) add(label string, n int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.tally[label] += n
}

func (j *journal) watchedUpTo() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.watched
}
