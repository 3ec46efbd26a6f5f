package model

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

func hash(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

func sealed(m charter.Manifest) bool {
	seal := m.ManifestSHA256
	m.ManifestSHA256 = ""
	return hash(lo.Must(json.Marshal(m))) == seal
}

func stepOf(m charter.Manifest) store.StepKey {
	return store.StepKey{RunID: m.RequestID, Step: m.Step}
}

// checkChains checks the hashes that bind a stored manifest to its packet and its parent.
func (w *world) checkChains() {
	for _, chain := range w.manifests {
		parent := ""
		for i, m := range chain {
			ok := m.Step == i+1 && m.ParentSHA256 == parent && sealed(m) && m.PacketSHA256 == hash([]byte(w.packetOf(m)))
			w.require(ok, Chain, "manifest %s does not fit its hashes", m.ID)
			parent = m.ManifestSHA256
		}
	}
}

var (
	quotingTitle = regexp.MustCompile(`^(document|diff|outline) `)
	eventLine    = regexp.MustCompile(`(?m)^event (\d+): `)
)

// quotes returns the bodies of the blocks that quote a document.
func quotes(p *charter.Packet) (bodies []string) {
	if p.Manifest.Via == charter.ViaPull {
		return []string{p.Text}
	}
	marker, _, _ := strings.Cut(p.Text, "Only lines")
	for block := range strings.SplitSeq(p.Text, marker) {
		if title, body, _ := strings.Cut(block, "\n"); quotingTitle.MatchString(title) {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// givesText reports whether an entry completes a text or a diff.
func givesText(e charter.Entry) bool {
	return (e.Form == charter.FormText || e.Form == charter.FormDiff) && (e.Part == nil || e.Part.End == e.Part.Size)
}

// checkReceipt sets the bytes that a transport got against their manifest, and both against the store.
func (r *run) checkReceipt(p *charter.Packet) {
	m := p.Manifest
	stored := lo.NthOrEmpty(r.manifests[m.RequestID], m.Step-1)
	r.require(sealed(m) && m.ManifestSHA256 == stored.ManifestSHA256 && p.Text == r.packetOf(stored), Chain, "packet %s or its manifest is not the one on record", m.PacketID)
	r.require(len(p.Text) == m.PacketBytes && (m.Budget == 0 || len(p.Text) <= m.Budget), Contents, "packet %s has %d bytes", m.PacketID, len(p.Text))

	told := lo.Map(eventLine.FindAllStringSubmatch(p.Text, -1), func(match []string, _ int) int64 { return lo.Must(strconv.ParseInt(match[1], 10, 64)) })
	r.require(lo.ElementsMatch(lo.Uniq(told), m.EventIDs), Contents, "packet %s tells events %v, and lists %v", m.PacketID, told, m.EventIDs)

	bodies, given := quotes(p), map[string]int{}
	entries := lo.Filter(m.Entries, func(e charter.Entry, _ int) bool { return e.Form != charter.FormNotice })
	if !r.require(len(bodies) == len(entries), Contents, "packet %s quotes %d documents, and lists %d", m.PacketID, len(bodies), len(entries)) {
		return
	}
	for i, e := range entries {
		current := e.Part != nil || e.Version == r.versionAt(e.DocumentID, m.Seq)
		r.require(current && r.faithful(e, bodies[i]), Contents, "packet %s, cut at event %d, gives %+v as %q", m.PacketID, m.Seq, e, bodies[i])
		if givesText(e) {
			given[e.DocumentID] = e.Version
		}
	}
	r.require(maps.Equal(given, m.DocumentVersions), Contents, "packet %s gives %v, and lists %v", m.PacketID, given, m.DocumentVersions)
	for _, o := range m.Omissions {
		version, isGiven := given[o.DocumentID] // A path that was only touched is at version 0.
		r.require(o.Reason != "" && (!isGiven || version != o.Version), Omissions, "packet %s wrongly lists %+v as left out", m.PacketID, o)
	}
}

// faithful reports whether body is what an entry says that it is.
func (r *run) faithful(e charter.Entry, body string) bool {
	tokens := r.tokens(e.DocumentID, e.Version)
	switch e.Form {
	case charter.FormOutline:
		return Parse(body) == Tokens{}
	case charter.FormDiff:
		return e.Part != nil || r.recall(r.seen, e.DocumentID).overlay(body, "+") == tokens
	}
	want := ""
	for s := range tokens {
		if named(e.Spans...).has(s) {
			want += tokens.Section(s)
		}
	}
	if e.Part != nil {
		want = lo.Substring(want, e.Part.Start, uint(e.Part.End-e.Part.Start))
	}
	return body == want
}

// accountsFor reports whether a manifest gives a document's text, or says why not.
func accountsFor(m charter.Manifest, id string) bool {
	return m.DocumentVersions[id] > 0 || slices.ContainsFunc(m.Omissions, func(o charter.Omission) bool { return o.DocumentID == id })
}

func mentions(m charter.Manifest, id string) bool {
	return accountsFor(m, id) || slices.ContainsFunc(m.Entries, func(e charter.Entry) bool { return e.DocumentID == id })
}

// checkFirstPacket checks that all that was asked for is given, or listed as left out.
func (r *run) checkFirstPacket(req *charter.Request, m charter.Manifest) {
	for id := range (region{}).add(slices.Concat(req.Attach, req.Read, req.Write, r.selectors, r.Store.Project.Mandatory)...) {
		r.require(len(r.versions[id]) == 0 || accountsFor(m, id), Omissions, "packet %s is silent about %s", m.PacketID, id)
	}
	for _, id := range r.Store.Project.Mandatory {
		r.require(m.DocumentVersions[id] > 0, Omissions, "packet %s lacks the mandatory %s", m.PacketID, id)
	}
}

// packetOf puts a stored packet together from its own lines and the versions that it quotes.
func (w *world) packetOf(m charter.Manifest) string {
	p := w.packets[stepOf(m)]
	for i, at := range slices.Backward(p.Quotes) {
		if e := lo.NthOrEmpty(m.Entries, i); at >= 0 {
			p.Text = p.Text[:at] + w.texts[lo.NthOrEmpty(w.versions[e.DocumentID], e.Version-1).SHA256] + p.Text[at:]
		}
	}
	return p.Text
}
