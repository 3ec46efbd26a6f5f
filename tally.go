package charter

import "github.com/samber/lo"

// A Tally counts each document of a manifest once, by how much of it was given.
type Tally struct {
	Whole, InPart, Outlined int
	// LeftOut is the number that the packet itself gives.
	LeftOut int
}

// Tally counts the documents. A link that leads nowhere is an omission, but none of them.
func (m Manifest) Tally() Tally {
	inPart := givenInPart(m.Entries)
	return Tally{
		Whole:    len(lo.OmitByKeys(m.DocumentVersions, lo.Keys(inPart))),
		InPart:   len(inPart),
		Outlined: lo.CountBy(m.Omissions, func(o Omission) bool { return o.Outlined }),
		LeftOut: lo.CountBy(m.Omissions, func(o Omission) bool { return o.leftOut(inPart) }) +
			lo.SumBy(m.OmissionGroups, func(g OmissionGroup) int { return g.Count }),
	}
}

func givenInPart(entries []Entry) map[string]bool {
	ids := map[string]bool{}
	for _, e := range entries {
		if e.Form == FormText && (len(e.Spans) > 0 || !e.complete()) {
			ids[e.DocumentID] = true
		}
	}
	return ids
}

// leftOut reports whether it is of a document of which the packet holds nothing.
func (o Omission) leftOut(inPart map[string]bool) bool {
	return !o.Outlined && !inPart[o.DocumentID] && o.Reason != reasonMissing
}
