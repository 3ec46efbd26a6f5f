package charter

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text"
)

// A Proposal is what a run asks to have applied: all of it, or none.
type Proposal struct {
	Writes []Write `json:"writes,omitempty"`
	// Touched are paths that the run changed outside Charter, such as source files.
	Touched []string `json:"touched,omitempty"`
	// Done also completes the run, with Summary as its report.
	Done    bool   `json:"done,omitempty"`
	Summary string `json:"summary,omitempty"`
	// ManifestID names the manifest that the proposal was made under. Later
	// deliveries then count as unseen.
	ManifestID string `json:"manifestId,omitempty"`
	// Key makes a retry safe: once the proposal is accepted, a repeat returns
	// the first verdict and applies nothing.
	Key string `json:"key,omitempty"`

	// OnAccept runs inside the transaction that accepts the proposal, and never
	// on a key's replay. Its error undoes the proposal. The store packages'
	// Tx functions get the transaction from ctx, so that a host can commit its
	// own rows with the verdict. It holds the write lock, so it must not call
	// Charter, and it may run again if that transaction is rolled back.
	OnAccept func(ctx context.Context, accepted RunFreshness) error `json:"-"`
}

// A Write replaces or deletes a document, or one span of it.
type Write struct {
	// Target is ID, or ID#SPAN for a heading with its body and subsections, or
	// for a front-matter field.
	Target string `json:"target"`
	// Text may be as a file was saved: see [Decode].
	Text   string `json:"text,omitempty"`
	Delete bool   `json:"delete,omitempty"`
	// Base is the version that Text was made from. Left 0, it is the run's own
	// last accepted text, or else the version that the run first had. Being
	// told of a change does not move it.
	Base int `json:"base,omitempty"`
}

// A Verdict is the stored outcome of one proposal.
type Verdict struct {
	RunID  string `json:"requestId"`
	Number int    `json:"number"`
	// Seq is the event that announced it.
	Seq       int64        `json:"seq"`
	Freshness RunFreshness `json:"freshness"`
	// Proposal is kept with its texts if it was refused.
	Proposal       Proposal `json:"proposal"`
	ProposalSHA256 string   `json:"proposalSha256"`
	// Key is set if the verdict spent it.
	Key string `json:"key,omitempty"`
}

// tidied checks p, and returns it with clean ids and decoded texts.
func (p Proposal) tidied() (Proposal, error) {
	err := cmp.Or(
		checkCount("writes", len(p.Writes), MaxPaths), checkCount("touched paths", len(p.Touched), MaxPaths),
		checkSummary(p.Summary), checkName("the key", p.Key), checkName("the manifest", p.ManifestID),
	)
	if err != nil {
		return p, err
	}
	if p.Touched, err = cleanIDs(p.Touched); err != nil {
		return p, err
	}
	p.Writes = slices.Clone(p.Writes)
	size := 0
	for i := range p.Writes {
		w := &p.Writes[i]
		id, span, err := SplitTarget(w.Target)
		if err := cmp.Or(err, checkWrite(id, w.Text, w.Delete, w.Base)); err != nil {
			return p, err
		}
		if w.Text, err = decode(w.Target, w.Text); err != nil {
			return p, err
		}
		if size += len(w.Text); size > MaxProposalSize {
			return p, errorf(ErrInvalid, "the proposal is over the limit of %d MiB; submit it in several", MaxProposalSize>>20)
		}
		w.Target = id + lo.Ternary(span == "", "", "#"+span)
	}
	for _, d := range p.amendments() {
		if err := d.check(); err != nil {
			return p, err
		}
	}
	return p, nil
}

// fingerprint is the same for a retry, whichever manifest that names.
func (p Proposal) fingerprint() string {
	p.ManifestID = ""
	p.Writes = slices.SortedStableFunc(slices.Values(p.Writes), func(a, b Write) int { return cmp.Compare(a.Target, b.Target) })
	for i, w := range p.Writes {
		p.Writes[i].Text = text.Hash(w.Text) // which is quicker than to encode it
	}
	p.Touched = sortedUnion(p.Touched)
	return text.Hash(string(lo.Must(json.Marshal(p))))
}

// withoutTexts is what is stored of an accepted proposal: its texts are versions.
func (p Proposal) withoutTexts() Proposal {
	p.Writes = lo.Map(p.Writes, func(w Write, _ int) Write { return Write{Target: w.Target, Delete: w.Delete, Base: w.Base} })
	return p
}
