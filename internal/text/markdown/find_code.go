package markdown

import (
	"regexp"
	"slices"
	"strings"
)

var repeatMarks = regexp.MustCompile(`\[\d+\]`)

// matchCode is [Doc.match] for source.
func (d *Doc) matchCode(ref string) []Key {
	var all []*declared
	tried := map[Key]bool{}
	var try func(*declared)
	try = func(decl *declared) {
		if decl != nil && !tried[decl.key] {
			tried[decl.key] = true
			try(decl.parent) // the document may lack the parent's own span
			all = append(all, decl)
		}
	}
	for _, s := range d.Spans {
		try(s.code.owner)
	}

	exact, anchored := strings.CutPrefix(ref, "/")
	key := Key(exact)
	if isPiece := d.Has(key) && !tried[key] && key != Body; isPiece || anchored && tried[key] {
		return []Key{key}
	}
	if anchored {
		return nil
	}
	for _, spell := range []func(string) string{strings.TrimSpace, fold} {
		var whole, inner []Key
		want := spell(ref)
		for _, decl := range all {
			paths := decl.paths()
			if slices.ContainsFunc(paths, func(p string) bool { return spell(p) == want }) {
				whole = append(whole, decl.key)
			} else if slices.ContainsFunc(paths, func(p string) bool { return strings.HasSuffix(spell(p), "."+want) }) {
				inner = append(inner, decl.key)
			}
		}
		if whole != nil {
			return whole
		}
		if inner != nil {
			return inner
		}
	}
	return nil
}

// paths lists the ways to name a declaration from the top of its file.
func (d *declared) paths() []string {
	path := string(d.key)
	paths := []string{path, path + repeatMark(1)}
	if strings.Contains(path, "[") {
		path = repeatMarks.ReplaceAllString(path, "")
		paths = append(paths, path)
	}
	for _, other := range d.Others {
		paths = append(paths, strings.TrimSuffix(path, d.Name)+other)
	}
	return paths
}

// declarations is [Doc.choices] for source.
func (d *Doc) declarations() string {
	spans := slices.DeleteFunc(slices.Clone(d.Spans), func(s Span) bool { return !s.declares() })
	if len(spans) == 0 {
		return "no declarations were found in the file, so name it whole"
	}
	if len(spans) > maxListed {
		slices.SortStableFunc(spans, func(a, b Span) int { return a.code.owner.depth() - b.code.owner.depth() })
	}
	return "the file has: " + list(spans, func(s Span) string { return string(s.Key) })
}
