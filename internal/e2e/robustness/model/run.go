package model

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// A run is what one runner knows and relies on, worked out from its calls.
type run struct {
	*world
	id        string
	resumable bool
	start     int64
	selectors []string
	writable  region

	// declared are its read scopes and the mandatory documents, and acquired what
	// it relies on for having been given it. doubtful are pulls with no answer.
	declared, acquired, doubtful region
	// told counts notices too, seen only text, and considered no rebase.
	told, seen, considered picture
	// toldOfTouches is the event up to which it knows who touched a path.
	toldOfTouches map[string]int64
	sent          map[string]charter.Manifest // by packet

	claim string
	// unjudged are its stored verdicts that no call has accounted for yet.
	unjudged []charter.Verdict
	spent    map[string]charter.RunFreshness
	// last is its latest verdict.
	last charter.Verdict
}

// A picture has the latest version that a run had of each section. Where it had
// none, the version at its start stands in.
type picture map[string][len(Sections)]int

func (p picture) learn(id string, sections sectionSet, version int) {
	versions := p[id]
	for s := range versions {
		if sections.has(s) {
			versions[s] = max(versions[s], version)
		}
	}
	p[id] = versions
}

func (r *run) recall(p picture, id string) (t Tokens) {
	for s, version := range p[id] {
		t[s] = r.tokens(id, max(version, r.versionAt(id, r.start)))[s]
	}
	return t
}

// behind reports whether some of the sections had changed by seq, beyond p, or
// another run had touched the path.
func (r *run) behind(p picture, path string, sections sectionSet, seq int64) bool {
	if sections == 0 {
		return false
	}
	if touch := lastUpTo(r.touches[path], seq); touch.RunID != r.id && touch.Seq > max(r.start, r.toldOfTouches[path]) {
		return true
	}
	current := r.versionAt(path, seq)
	changed := sections & differing(r.recall(p, path), r.tokens(path, current))
	for s, version := range p[path] {
		if changed.has(s) && version < current {
			return true
		}
	}
	return false
}

// broken returns the paths in which an assumption had changed by seq.
func (r *run) broken(seq int64) []string {
	return lo.Filter(lo.UniqKeys(r.declared, r.acquired), func(path string, _ int) bool {
		return r.behind(r.considered, path, r.declared[path], seq) || r.behind(r.seen, path, r.acquired[path], seq)
	})
}

// follow replays one run's calls, of which the first is its start.
func (w *world) follow(calls []*Call) {
	req, first := calls[0].Request, calls[0].Packet.Manifest
	r := &run{
		world: w, id: first.RequestID, resumable: calls[0].Mode != charter.TaskBoundary, start: first.Seq,
		selectors: lo.Map(w.subscribed[req.Consumer], func(s charter.Subscription, _ int) string { return s.DocumentSelector }),
		writable:  region{}.add(req.Write...),
		declared:  region{}.add(req.Read...).add(w.Store.Project.Mandatory...), acquired: region{}, doubtful: region{},
		told: picture{}, seen: picture{}, considered: picture{}, toldOfTouches: map[string]int64{}, sent: map[string]charter.Manifest{},
		unjudged: w.verdicts[first.RequestID], spent: map[string]charter.RunFreshness{},
	}
	if len(req.Read) == 0 {
		r.acquired.add(lo.Keys(first.DocumentVersions)...)
	}
	r.checkFirstPacket(req, first)
	for _, c := range calls {
		r.step(c)
	}
	w.require(len(r.unjudged) == 0, Once, "run %s has %d verdicts that nobody asked for", r.id, len(r.unjudged))
}

func (r *run) step(c *Call) {
	switch {
	case c.Kind == Pull:
		lo.Ternary(c.Packet != nil, r.acquired, r.doubtful).add(c.Target)
	case c.Kind == Refresh && (c.Packet != nil || c.Outcome == Done):
		r.checkRefresh(c.ID, lo.FromPtr(c.Packet).Manifest)
	case c.Kind == Acknowledge && c.Outcome == Done:
		r.receive(r.sent[c.Target])
	case c.Kind == Claim:
		r.claim = c.Target
	case c.Kind == Release:
		r.claim = ""
	case c.Proposal != nil && c.Verdict != nil:
		r.checkProposal(c)
	}
	if p := c.Packet; p != nil {
		r.checkReceipt(p)
		if r.sent[p.Manifest.PacketID] = p.Manifest; c.Fate == Arrives && c.Outcome == Done {
			r.receive(p.Manifest)
		}
	}
}

// receive takes in a packet that was acknowledged.
func (r *run) receive(m charter.Manifest) {
	r.require(r.arrivals[stepOf(m)], Kept, "the acknowledgement of packet %s is gone", m.PacketID)
	for _, e := range m.Entries {
		id, sections := e.DocumentID, named(e.Spans...)
		if e.Form == charter.FormNotice {
			r.toldOfTouches[id] = max(r.toldOfTouches[id], m.Seq)
			r.told.learn(id, sections, e.Version)
		} else if givesText(e) {
			r.see(id, sections, e.Version, m.Via != charter.ViaRebase)
		}
	}
}

func (r *run) see(id string, sections sectionSet, version int, considered bool) {
	r.told.learn(id, sections, version)
	r.seen.learn(id, sections, version)
	if considered {
		r.considered.learn(id, sections, version)
	}
}

// checkRefresh checks that a refresh brings, or says that it owes, all that
// stops the run and all that it subscribes to. With no news m is empty, and
// answers for what had happened by the run's last verdict.
func (r *run) checkRefresh(call string, m charter.Manifest) {
	seq := max(m.Seq, r.last.Seq, r.start)
	blocking := r.broken(seq)
	if !r.last.Freshness.Status.Accepted() {
		blocking = slices.Concat(blocking, lo.Filter(r.last.Proposal.Touched, func(path string, _ int) bool { return r.behind(r.seen, path, whole, seq) }))
	}
	for _, path := range blocking {
		brought := accountsFor(m, path) || len(r.versions[path]) == 0 && mentions(m, path)
		r.require(brought, WayOut, "refresh %s of run %s does not bring %s, which stops it", call, r.id, path)
	}
	for _, id := range r.selectors {
		r.require(!r.behind(r.told, id, whole, seq) || mentions(m, id), Subscriber, "refresh %s of run %s does not tell of %s", call, r.id, id)
	}
}
