package charter

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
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
	for _, d := range p.drafts() {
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
	p.Touched = sortedUnion(p.Touched)
	return text.Hash(string(lo.Must(json.Marshal(p))))
}

// withoutTexts is what is stored of an accepted proposal: its texts are versions.
func (p Proposal) withoutTexts() Proposal {
	p.Writes = lo.Map(p.Writes, func(w Write, _ int) Write { return Write{Target: w.Target, Delete: w.Delete, Base: w.Base} })
	return p
}

// A draft is all of a proposal's writes to one document.
type draft struct {
	id     string
	writes []Write
	// base is the version that any of them names.
	base int
	// rebased is set once the draft has been merged onto the current version.
	rebased *rebased
}

// drafts takes a tidied proposal, and orders its documents by id.
func (p Proposal) drafts() []draft {
	byID := lo.GroupBy(p.Writes, func(w Write) string { return w.documentID() })
	return lo.Map(sortedUnion(lo.Keys(byID)), func(id string, _ int) draft {
		return draft{id: id, writes: byID[id], base: lo.Max(lo.Map(byID[id], func(w Write, _ int) int { return w.Base }))}
	})
}

func (w Write) documentID() string {
	id, _, _ := SplitTarget(w.Target) // checked by tidied
	return id
}

func (d draft) whole() bool { return d.writes[0].Target == d.id }

func (d draft) check() error {
	if len(d.writes) > MaxSpanWrites {
		return errorf(ErrInvalid, "%d writes to %s are over the limit of %d; write the whole document", len(d.writes), d.id, MaxSpanWrites)
	}
	for _, w := range d.writes {
		if w.Target == d.id && len(d.writes) > 1 {
			return errorf(ErrInvalid, "the proposal writes %s more than once; give it one text, or only separate spans", d.id)
		}
		if w.Base != 0 && w.Base != d.base {
			return errorf(ErrInvalid, "the writes to %s name the bases %d and %d; name one", d.id, w.Base, d.base)
		}
	}
	return nil
}

// compose returns the whole document as the draft would have it.
func (l *ledger) compose(d draft, base body) (mine body, err error) {
	switch {
	case d.whole() && d.writes[0].Delete:
		return body{}, nil
	case d.whole():
		return l.newBody(d.id, d.writes[0].Text)
	case !base.exists():
		return mine, errorf(ErrNotFound, "the run has no %s to write a span of; read it first, or write the whole document", d.id)
	case len(d.writes)*len(base.text) > MaxProposalSize:
		return mine, errorf(ErrInvalid, "%s is too large for %d writes to its spans at once; use fewer, or write the whole document", d.id, len(d.writes))
	}
	key := base.sha256 + Proposal{Writes: d.writes}.fingerprint()
	if !lo.HasKey(l.memo.composed, key) {
		composed, err := d.replaceSpans(base)
		if err != nil {
			return mine, err
		}
		l.memo.composed[key] = composed
	}
	return l.newBody(d.id, l.memo.composed[key])
}

func (d draft) replaceSpans(base body) (composed string, err error) {
	spanOf := func(w Write) string { return w.Target[len(d.id)+len("#"):] }
	refs := make([]string, len(d.writes))
	var replaced []markdown.Key
	for i, w := range d.writes {
		keys, err := findSpan(d.id, base, spanOf(w))
		switch {
		case err == nil:
			// A lasting reference, as the other writes may add like headings.
			refs[i], replaced = base.spans.Ref(keys[0]), append(replaced, keys...)
		case markdown.IsField(spanOf(w)):
			refs[i] = spanOf(w)
		default:
			return "", err
		}
	}
	if len(lo.FindDuplicates(replaced))+len(lo.FindDuplicates(refs)) > 0 {
		return "", errorf(ErrInvalid, "the proposal writes spans of %s that overlap; write only the outer one", d.id)
	}
	// From the end backwards, so that no write renumbers the repeats of another.
	position := lo.SliceToMap(refs, func(ref string) (string, int) {
		return ref, slices.Index(base.spans.Keys(), lo.FirstOrEmpty(base.spans.Covered(ref)))
	})
	order := lo.Range(len(refs))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(position[refs[b]], position[refs[a]]) })

	spans := base.spans
	for n, i := range order {
		if composed, err = spans.Replace(refs[i], d.writes[i].Text); err == nil && n < len(order)-1 {
			spans, err = markdown.Parse(d.id, composed)
		}
		if err != nil {
			return "", errorf(ErrInvalid, "%s: %w", d.writes[i].Target, err)
		}
	}
	return composed, nil
}
