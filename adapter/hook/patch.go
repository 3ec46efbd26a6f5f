package hook

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/guard"
)

// patchEdits reads a patch in the format of Codex's apply_patch.
func patchEdits(patch string) []guard.Edit {
	edits := lo.Map(patchSections(patch), func(s patchSection, _ int) guard.Edit {
		switch s.verb {
		case "Add":
			added := lo.Map(s.lines, func(line string, _ int) string { return strings.TrimPrefix(line, "+") + "\n" })
			return guard.Write(s.path, strings.Join(added, ""))
		case "Delete":
			return guard.Edit{Path: s.path, Delete: true}
		}
		e := guard.Edit{Path: s.path, Apply: func(text string) (string, bool) { return applyHunks(text, s.lines) }}
		if s.moveTo != "" {
			e.Path, e.From = s.moveTo, s.path
		}
		return e
	})
	// A patch that cannot be read is an edit all the same.
	return lo.CoalesceSliceOrEmpty(edits, []guard.Edit{{}})
}

type patchSection struct {
	verb, path, moveTo string
	lines              []string
}

func patchSections(patch string) (sections []patchSection) {
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, "\r\n")
		last := len(sections) - 1
		// Inside an update a line that starts with a space is context, whatever follows.
		marker := lo.Ternary(last >= 0 && sections[last].verb == "Update", strings.TrimRight(line, " \t"), strings.TrimSpace(line))
		heading, path, _ := strings.Cut(marker, ": ")
		switch heading {
		case "*** End Patch":
			return sections
		case "*** Add File", "*** Delete File", "*** Update File":
			sections = append(sections, patchSection{verb: strings.Fields(heading)[1], path: strings.TrimSpace(path)})
		case "*** Move to":
			if last >= 0 {
				sections[last].moveTo = strings.TrimSpace(path)
			}
		default:
			if last >= 0 {
				sections[last].lines = append(sections[last].lines, line)
			}
		}
	}
	return sections
}

// A hunk replaces the lines old, which come after the line anchor.
type hunk struct {
	anchor   string
	old, new []string
	atEnd    bool
}

func hunksOf(lines []string) (hunks []hunk) {
	for _, line := range lines {
		anchor, opens := strings.CutPrefix(line, "@@")
		if opens || len(hunks) == 0 {
			hunks = append(hunks, hunk{anchor: lo.Ternary(opens, strings.TrimSpace(anchor), "")})
		}
		switch h := &hunks[len(hunks)-1]; {
		case opens:
		case line == "*** End of File":
			h.atEnd = true
		case strings.HasPrefix(line, "+"):
			h.new = append(h.new, line[1:])
		case strings.HasPrefix(line, "-"):
			h.old = append(h.old, line[1:])
		default:
			h.old, h.new = append(h.old, strings.TrimPrefix(line, " ")), append(h.new, strings.TrimPrefix(line, " "))
		}
	}
	return hunks
}

func applyHunks(text string, patch []string) (string, bool) {
	var done, appended []string
	rest := lo.Ternary(text == "", nil, strings.Split(strings.TrimSuffix(text, "\n"), "\n"))
	for _, h := range hunksOf(patch) {
		if h.anchor != "" {
			at := seek(rest, []string{h.anchor})
			if at < 0 {
				return "", false
			}
			done, rest = append(done, rest[:at+1]...), rest[at+1:]
		}
		if len(h.old) == 0 {
			appended = append(appended, h.new...)
			continue
		}
		from := lo.Ternary(h.atEnd, max(len(rest)-len(h.old), 0), 0)
		at := seek(rest[from:], h.old)
		if at < 0 {
			return "", false
		}
		done, rest = append(append(done, rest[:from+at]...), h.new...), rest[from+at+len(h.old):]
	}
	lines := slices.Concat(done, rest, appended)
	return strings.Join(lines, "\n") + lo.Ternary(len(lines) == 0, "", "\n"), true
}

// seek finds lines as they stand or, failing that, less the white space around them.
func seek(lines, wanted []string) int {
	for _, tidy := range []func(string) string{func(s string) string { return s }, strings.TrimSpace} {
		for at := 0; at+len(wanted) <= len(lines); at++ {
			if slices.EqualFunc(lines[at:at+len(wanted)], wanted, func(a, b string) bool { return tidy(a) == tidy(b) }) {
				return at
			}
		}
	}
	return -1
}
