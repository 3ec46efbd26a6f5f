//go:build linux

package robustness

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/e2e/robustness/model"
)

// A story is a short, true history whose calls have names, for a test to falsify.
type story struct {
	model.History
	Named map[string]int
}

func (s *story) call(name string) *model.Call { return s.Calls[s.Named[name]] }

func (s *story) drop(name string) {
	s.Calls = slices.Delete(s.Calls, s.Named[name], s.Named[name]+1)
}

// tellStory has a run write a document while a person changes what it reads,
// and another run takes its claim.
func tellStory(t *testing.T) story {
	t.Helper()
	p := project{Store: filepath.Join(t.TempDir(), "charter.db"), Runs: 2}
	c, st := p.create(t)
	j, s := newJournal(), story{Named: map[string]int{}}
	cl := client{c: c, name: "story", report: j.record}
	do := func(name string, want model.Outcome, call model.Call) model.Call {
		s.Named[name] = len(j.calls)
		call = cl.do(t.Context(), call)
		require.Equal(t, want, call.Outcome, "%s: %s", name, call.Error)
		return call
	}
	subscribed, written, read := document(1), document(4), document(5)
	put := func(name, id string, section int) {
		got := do("get before "+name, model.Done, model.Call{Kind: model.Get, Target: id})
		e := cl.edit(id, model.Parse(got.Text), section)
		do(name, model.Done, model.Call{Kind: model.Put, Target: id, Base: got.Version, Text: e.To.Text(), Edits: []model.Edit{e}})
	}

	put("early put", subscribed, 0)
	do("lost start", model.Failed, model.Call{Kind: model.Start, Fate: model.Lost, Request: &charter.Request{Consumer: consumer(0)}})
	first := do("start", model.Done, model.Call{Kind: model.Start, Request: &charter.Request{
		Consumer: consumer(0), Read: []string{span(read, 0)}, Write: []string{span(written, 0)}, Lease: time.Millisecond,
	}})
	run := first.Run
	e := cl.edit(written, model.Parse(do("get", model.Done, model.Call{Kind: model.Get, Target: written}).Text), 0)
	submit := proposal("key", false)
	submit.Run, submit.Edits, submit.Proposal.Writes = run, []model.Edit{e}, []charter.Write{{Target: written, Text: e.To.Text()}}

	put("joined put", written, 1)
	put("put", read, 0)
	put("subscribed put", subscribed, 1)
	do("refusal", model.Refused, submit)
	do("refresh", model.Done, model.Call{Kind: model.Refresh, Run: run})
	do("claim", model.Done, model.Call{Kind: model.Claim, Run: run, Target: "src/0.go"})
	time.Sleep(2 * time.Millisecond)
	rival := do("rival", model.Done, model.Call{Kind: model.Start, Request: &charter.Request{Consumer: consumer(0), Lease: model.Lasting}}).Run
	do("takeover", model.Done, model.Call{Kind: model.Claim, Run: rival, Target: "src/0.go"})
	do("release", model.Done, model.Call{Kind: model.Release, Run: run, Target: "src/0.go"})
	do("acceptance", model.Done, submit)
	do("replay", model.Done, submit)

	events, err := c.Events(t.Context(), 3, 5)
	require.NoError(t, err)
	s.Named["watch"] = len(j.calls)
	j.record(model.Call{ID: "watch", Kind: model.Watch, After: 3, Events: events, Outcome: model.Done, End: now()})
	s.History = p.audit(t, c, st, j.calls)
	return s
}

func TestTheModelRejectsABadHistory(t *testing.T) {
	truth := lo.Must(json.Marshal(tellStory(t)))
	retell := func() (s *story) {
		require.NoError(t, json.Unmarshal(truth, &s))
		return s
	}
	require.Empty(t, model.Check(retell().History))

	for _, lie := range []struct {
		name string
		rule model.Rule
		tell func(*story)
	}{
		{"a writer replaced what it never had", model.Overwrite, func(s *story) { s.call("acceptance").Edits[0].From[0] = "older" }},
		{"a read missed an earlier write", model.Order, func(s *story) {
			get, put := s.call("get before put"), s.call("put")
			get.Begin, get.End = put.End+1, put.End+2
		}},
		{"a run was accepted with its refresh undelivered", model.Assumption, func(s *story) { s.call("refresh").Fate = model.Lost }},
		{"a run was accepted with its claim lost", model.Fence, func(s *story) { s.drop("release") }},
		{"a live claim was taken", model.Exclusion, func(s *story) {
			for i := range s.Store.Runs {
				s.Store.Runs[i].Lease = time.Hour
			}
		}},
		{"two runs were granted one claim", model.Exclusion, func(s *story) {
			claim, takeover := s.call("claim"), s.call("takeover")
			claim.Begin, claim.End = takeover.End+1, takeover.End+2
		}},
		{"a run was refused over what it did not rely on", model.Cause, func(s *story) { s.call("start").Request.Read = []string{span(document(5), 3)} }},
		{"a refusal gave the wrong remedy", model.WayOut, func(s *story) { s.Store.Verdicts[0].Freshness.Findings[0].Remedy = charter.RemedyWait }},
		{"a refresh left out what stopped the run", model.WayOut, func(s *story) { s.call("refresh").Packet = nil }},
		{"a packet held other text", model.Contents, func(s *story) {
			p := s.call("start").Packet
			p.Text = strings.Replace(p.Text, "stays", "moves", 1)
		}},
		{"a manifest hid an omission", model.Omissions, func(s *story) { s.call("start").Packet.Manifest.Omissions = nil }},
		{"a manifest changed", model.Chain, func(s *story) { s.Store.Manifests[0].Budget++ }},
		{"the log has a gap", model.Sequence, func(s *story) { s.Store.Events = slices.Delete(s.Store.Events, 9, 10) }},
		{"a watcher missed an event", model.Watcher, func(s *story) { s.call("watch").Events = slices.Delete(s.call("watch").Events, 2, 3) }},
		{"a lost packet moved a cursor", model.Cursor, func(s *story) {
			m := &s.call("start").Packet.Manifest
			m.SubscriptionCursors = lo.MapValues(m.SubscriptionCursors, func(int64, string) int64 { return s.call("lost start").Packet.Manifest.Seq })
		}},
		{"a first packet skipped an event", model.Subscriber, func(s *story) { s.call("start").Packet.Manifest.EventIDs = nil }},
		{"a refresh skipped a subscribed change", model.Subscriber, func(s *story) { s.call("refresh").Packet = nil }},
		{"an acceptance is gone", model.Kept, func(s *story) { s.Store.Verdicts = s.Store.Verdicts[:1] }},
		{"a refused proposal is gone", model.Kept, func(s *story) { s.Store.Verdicts[0].Proposal.Writes = nil }},
		{"a key applied twice", model.Once, func(s *story) { s.call("replay").Verdict.Written[document(4)]++ }},
		{"a put that failed was applied", model.Once, func(s *story) { s.call("put").Outcome = model.Failed }},
		{"a file is not its document", model.Intact, func(s *story) { s.Files = map[string]string{document(4): "half"} }},
		{"the store is damaged", model.Intact, func(s *story) { s.Damage = []string{"a hash is wrong"} }},
	} {
		t.Run(string(lie.rule.Promise)+"/"+lie.name, func(t *testing.T) {
			s := retell()
			lie.tell(s)
			assert.Contains(t, model.Check(s.History), lie.rule)
		})
	}
}
