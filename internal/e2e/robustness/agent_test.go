//go:build linux

package robustness

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/e2e/robustness/model"
)

const (
	briefLease = 5 * time.Millisecond
	// The tight budgets make a first packet leave something out, and a refresh owe it.
	tightStart, tightRefresh = 900, 1200
	// patience is how many remedies an agent follows for one proposal.
	patience = 2
)

// An agent is a person and a runner by turns. It has one run open at most.
type agent struct {
	client
	project
	*rand.Rand
	job
}

// A job is what an agent remembers of its open run.
type job struct {
	id        string
	resumable bool
	// It means to edit one section of its documents, and to touch its source file.
	documents []string
	section   int
	source    string
	scoped    bool
	claim     string

	// drafts are the texts that it edits when it names no base. As with a real
	// agent's files, being told of a change does not update them.
	drafts map[string]model.Tokens
	// latest are the versions that it may name as a base.
	latest         map[string]int
	pulled         map[string]bool
	unacknowledged []charter.Manifest
}

func (a *agent) chance(percent int) bool { return a.IntN(100) < percent }

func (a *agent) anyDocument() string { return document(a.IntN(a.documentCount())) }

func span(id string, section int) string { return fmt.Sprintf("%s#%c", id, model.Sections[section]) }

func (a *agent) anySpan(id string) string { return span(id, a.IntN(len(model.Sections))) }

func (a *agent) call(ctx context.Context, call model.Call) model.Call {
	call.Run = a.id
	return a.do(ctx, call)
}

// turn is a few looks and edits as a person, and one run.
func (a *agent) turn(ctx context.Context) {
	for range 3 {
		a.editAsPerson(ctx)
	}
	if !a.start(ctx) {
		return
	}
	if a.chance(35) {
		a.take(ctx, lo.Ternary(a.chance(80), a.source, a.documents[0]))
	}
	for left := 1 + a.IntN(3); left > 0; left-- {
		a.read(ctx)
		done := left == 1 && a.chance(80)
		if accepted := a.write(ctx, done); accepted && done {
			return
		} else if !accepted && !a.resumable {
			break
		}
	}
	a.call(ctx, model.Call{Kind: model.Cancel})
}

func (a *agent) editAsPerson(ctx context.Context) {
	id := lo.Ternary(a.IntN(12*a.Runs) == 0, mandatory, a.anyDocument())
	got := a.do(ctx, model.Call{Kind: model.Get, Target: id})
	if got.Outcome == model.Done && (id == mandatory || a.chance(25)) {
		e := a.edit(id, model.Parse(got.Text), a.IntN(len(model.Sections)))
		a.do(ctx, model.Call{Kind: model.Put, Target: id, Base: got.Version, Text: e.To.Text(), Edits: []model.Edit{e}})
	}
}

func (cl *client) edit(id string, from model.Tokens, section int) model.Edit {
	e := model.Edit{Document: id, From: from, To: from}
	e.To[section] = cl.unique()
	return e
}

func (a *agent) start(ctx context.Context) bool {
	a.job = job{
		resumable: a.chance(90), documents: []string{a.anyDocument()}, section: a.IntN(len(model.Sections)),
		source: fmt.Sprintf("src/%d.go", a.IntN(1+a.Runs/4)), scoped: a.chance(60),
		drafts: map[string]model.Tokens{}, latest: map[string]int{}, pulled: map[string]bool{},
	}
	if a.chance(lo.Ternary(a.Folder == "", 25, 75)) {
		a.documents = lo.Union(a.documents, []string{a.anyDocument()})
	}
	req := charter.Request{
		Consumer: consumer(a.IntN(a.consumerCount())), Attach: a.documents,
		Lease: lo.Ternary(a.chance(70), briefLease, model.Lasting), Budget: lo.Ternary(a.chance(10), tightStart, 0),
	}
	if a.scoped {
		req.Write = append(lo.Map(a.documents, func(id string, _ int) string { return lo.Ternary(a.chance(80), span(id, a.section), id) }), a.source)
	}
	if a.chance(65) {
		req.Read = []string{[]string{a.anySpan(a.anyDocument()), a.anySpan(a.documents[0]), a.anyDocument(), a.source}[a.IntN(4)]}
	}
	started := a.do(ctx, model.Call{Kind: model.Start, Request: &req, Mode: lo.Ternary(a.resumable, charter.Pull, charter.TaskBoundary), Fate: a.fate()})
	if a.id = started.Run; started.Outcome != model.Done {
		return false
	}
	a.receive(ctx, started)
	a.acknowledge(ctx)
	for i, e := range started.Packet.Manifest.Entries {
		if e.Form == charter.FormText {
			a.drafts[e.DocumentID] = model.Parse(started.Packet.Texts[i])
		}
	}
	return true
}

func (a *agent) fate() model.Fate {
	return lo.Ternary(a.chance(80), model.Arrives, lo.Ternary(a.chance(50), model.Late, model.Lost))
}

// receive notes a call's packet, and makes sure of an acknowledgement that is in doubt.
func (a *agent) receive(ctx context.Context, call model.Call) {
	switch {
	case call.Packet == nil, call.Fate == model.Lost:
	case call.Fate == model.Arrives && call.Outcome == model.Done:
		a.note(call.Packet.Manifest)
	default:
		if a.unacknowledged = append(a.unacknowledged, call.Packet.Manifest); call.Fate == model.Arrives {
			a.acknowledge(ctx)
		}
	}
}

func (a *agent) note(m charter.Manifest) {
	for _, e := range m.Entries {
		if len(e.Spans) == 0 {
			a.latest[e.DocumentID] = max(a.latest[e.DocumentID], m.DocumentVersions[e.DocumentID])
		}
	}
}

// acknowledge does so for the late packets, newest first and some of them twice.
func (a *agent) acknowledge(ctx context.Context) {
	for _, m := range slices.Backward(a.unacknowledged) {
		for range 1 + a.IntN(2) {
			a.call(ctx, model.Call{Kind: model.Acknowledge, Target: m.PacketID})
		}
		a.note(m)
	}
	a.unacknowledged = nil
}

func (a *agent) read(ctx context.Context) {
	if a.chance(15) {
		id := a.anyDocument()
		a.pull(ctx, lo.Ternary(a.chance(60), a.anySpan(id), id), a.fate())
	}
	if a.resumable && a.chance(35) {
		a.refresh(ctx, lo.Ternary(a.chance(25), tightRefresh, charter.DefaultBudget), a.fate())
	}
	if a.chance(50) {
		a.acknowledge(ctx)
	}
}

func (a *agent) refresh(ctx context.Context, budget int, fate model.Fate) {
	a.receive(ctx, a.call(ctx, model.Call{Kind: model.Refresh, Budget: budget, Fate: fate}))
}

func (a *agent) pull(ctx context.Context, target string, fate model.Fate) {
	id, _, _ := strings.Cut(target, "#")
	call := a.call(ctx, model.Call{Kind: model.Pull, Target: target, Fate: fate})
	a.receive(ctx, call)
	if first := !a.pulled[id] && !lo.HasKey(a.drafts, id); first && id == target && fate == model.Arrives && call.Outcome == model.Done {
		a.drafts[id] = model.Parse(call.Packet.Text)
	}
	a.pulled[id] = true
}

func (a *agent) take(ctx context.Context, path string) bool {
	granted := a.call(ctx, model.Call{Kind: model.Claim, Target: path}).Outcome == model.Done
	if granted {
		a.claim = path
		time.Sleep(2 * briefLease)
	}
	return granted
}

// write proposes something, and follows the way out of each refusal.
func (a *agent) write(ctx context.Context, done bool) (accepted bool) {
	section := lo.Ternary(a.scoped && a.chance(95), a.section, a.IntN(len(model.Sections)))
	call, ok := a.compose(ctx, section, done, a.chance(25))
	for attempt := 0; ok; attempt++ {
		answer := a.call(ctx, call)
		if answer.Outcome == model.Done {
			a.accepted(ctx, call)
			return true
		}
		if answer.Outcome != model.Refused || attempt == patience {
			break
		}
		call.Kind = model.Submit
		switch answer.Verdict.Remedy {
		case charter.RemedyRefresh:
			a.refresh(ctx, charter.DefaultBudget, a.fate())
		case charter.RemedyRebase:
			call = a.rebase(ctx, call)
		case charter.RemedyRewrite:
			for _, id := range a.documents {
				a.pull(ctx, id, model.Arrives)
			}
			call, ok = a.compose(ctx, section, done, true)
		case charter.RemedyNarrow:
			section = a.section
			call, ok = a.compose(ctx, section, done, false)
		case charter.RemedyReclaim:
			a.reclaim(ctx)
		case charter.RemedyWait:
			time.Sleep(briefLease)
			ok = attempt == 0
		default:
			ok = false
		}
	}
	return false
}

func (a *agent) accepted(ctx context.Context, call model.Call) {
	for _, e := range call.Edits {
		a.drafts[e.Document] = e.To
	}
	if a.chance(15) {
		call.Kind = model.Submit
		a.call(ctx, call)
	}
}

func (a *agent) reclaim(ctx context.Context) {
	// A grant whose answer was lost can be lost too.
	if claims, err := a.run.Claims(ctx); err == nil && len(claims) > 0 {
		a.claim = claims[0].Scope
	}
	if a.claim != "" && (a.chance(50) || !a.take(ctx, a.claim)) {
		a.call(ctx, model.Call{Kind: model.Release, Target: a.claim})
	}
}

func (a *agent) compose(ctx context.Context, section int, done, nameBase bool) (model.Call, bool) {
	call := proposal(a.unique(), done)
	if a.chance(25) {
		call.Proposal.Touched = []string{a.source}
	}
	for _, id := range a.documents {
		if a.latest[id] == 0 {
			a.pull(ctx, id, model.Arrives)
		}
		from, drafted := a.drafts[id]
		w := charter.Write{Target: id}
		if nameBase || !drafted {
			got := a.do(ctx, model.Call{Kind: model.Get, Target: id, Base: a.latest[id]})
			if got.Outcome != model.Done || a.latest[id] == 0 {
				return call, false
			}
			from, w.Base = model.Parse(got.Text), got.Version
		}
		e := a.edit(id, from, section)
		if w.Text = e.To.Text(); a.chance(40) {
			w.Target, w.Text = span(id, section), e.To.Section(section)
		}
		call.Proposal.Writes, call.Edits = append(call.Proposal.Writes, w), append(call.Edits, e)
	}
	return call, true
}

func proposal(key string, done bool) model.Call {
	return model.Call{Kind: model.Submit, Proposal: &charter.Proposal{Key: key, Summary: key, Done: done}}
}

// rebase has the merge applied, or looks at it and submits it as its own text.
func (a *agent) rebase(ctx context.Context, refused model.Call) model.Call {
	if a.chance(65) {
		refused.Kind = model.ApplyRebase
		return refused
	}
	offer := a.call(ctx, model.Call{Kind: model.Rebase})
	a.receive(ctx, offer)
	if offer.Packet == nil || !lo.EveryBy(offer.Packet.Merged, func(m charter.Merged) bool { return m.Clean }) {
		return refused
	}
	call := proposal(a.unique(), refused.Proposal.Done)
	for _, m := range offer.Packet.Merged {
		old, _ := lo.Find(refused.Edits, func(e model.Edit) bool { return e.Document == m.DocumentID })
		e := model.Edit{Document: m.DocumentID, From: model.Parse(m.Text), To: model.Parse(m.Text)}
		// What it edited it still made from the old text, whatever the merge says.
		for s := range old.To {
			if old.From[s] != old.To[s] {
				e.From[s], e.To[s] = old.From[s], old.To[s]
			}
		}
		call.Proposal.Writes = append(call.Proposal.Writes, charter.Write{Target: m.DocumentID, Text: m.Text, Base: m.Base})
		call.Edits = append(call.Edits, e)
	}
	return call
}
