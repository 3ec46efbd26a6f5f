package ledger

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Fold returns what is stored of a packet: its text, less each whole version in it.
func (l *Ledger) Fold(p record.Packet) record.PacketText {
	var own strings.Builder
	rest := p.Text
	quotes := lo.Map(p.Manifest.Entries, func(e record.Entry, i int) int {
		if e.Form != record.FormText || len(e.Spans) > 0 || e.Part != nil || p.Texts[i] != l.TextAt(e.DocumentID, e.Version) {
			return record.NotQuoted
		}
		before, after, found := strings.Cut(rest, p.Texts[i])
		if !found {
			return record.NotQuoted
		}
		own.WriteString(before)
		rest = after
		return own.Len()
	})
	return record.PacketText{Text: own.String() + rest, Quotes: lo.DropRightWhile(quotes, func(at int) bool { return at == record.NotQuoted })}
}

// Unfold returns a packet's text as it was delivered. It fails if the quotes do not fit the manifest.
func (l *Ledger) Unfold(folded record.PacketText, m record.Manifest) (string, error) {
	cuts := slices.Concat([]int{0}, lo.Without(folded.Quotes, record.NotQuoted), []int{len(folded.Text)})
	if len(folded.Quotes) > len(m.Entries) || !slices.IsSorted(cuts) {
		return "", check.Damaged("packet %d of run %s does not fit its manifest", folded.Step, folded.RunID)
	}
	keys := lo.FilterMap(folded.Quotes, func(at, i int) (store.VersionKey, bool) {
		return store.VersionKey{DocumentID: m.Entries[i].DocumentID, Number: m.Entries[i].Version}, at != record.NotQuoted
	})
	l.LoadVersions(keys)
	hashes := lo.Map(keys, func(k store.VersionKey, _ int) string { return l.Version(k.DocumentID, k.Number).SHA256 })
	l.LoadTexts(hashes)

	parts := []string{folded.Text[:cuts[1]]}
	for i, sha256 := range hashes {
		parts = append(parts, l.Text(sha256), folded.Text[cuts[i+1]:cuts[i+2]])
	}
	return strings.Join(parts, ""), l.Err
}

// SavePacket stages a sealed manifest, and its packet as [Ledger.Fold] left it.
func (l *Ledger) SavePacket(m record.Manifest, folded record.PacketText) {
	folded.RunID, folded.Step = m.RequestID, m.Step
	l.appended.Manifests = append(l.appended.Manifests, m)
	l.appended.Packets = append(l.appended.Packets, folded)
}

// PacketOf returns the text of a manifest's packet, unless that was pruned.
func (l *Ledger) PacketOf(m record.Manifest) (whole string, kept bool) {
	found := fetch(l, []store.StepKey{{RunID: m.RequestID, Step: m.Step}}, l.reader.Packets)
	if len(found) == 0 {
		return "", false
	}
	whole, err := l.Unfold(found[0], m)
	if err == nil && text.Hash(whole) != m.PacketSHA256 {
		err = check.Damaged("the packet %s does not match its manifest", m.PacketID)
	}
	l.Fail(err)
	return whole, true
}
