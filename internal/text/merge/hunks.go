package merge

// A Hunk replaces the lines [OldStart, OldEnd) of one text with the lines
// [NewStart, NewEnd) of another. Lines count from 0, as [strings.Lines] cuts them.
type Hunk struct{ OldStart, OldEnd, NewStart, NewEnd int }

// Hunks returns the edits from old to updated in order, never two side by side.
func Hunks(old, updated string) []Hunk {
	if old == updated {
		return nil
	}
	var lines alphabet
	before, after := lines.encode(old), lines.encode(updated)
	var hunks []Hunk
	for _, e := range new(differ).edits(before, after, len(lines.lines)) {
		hunks = append(hunks, Hunk{e.old.start, e.old.end, e.new.start, e.new.end})
	}
	return hunks
}
