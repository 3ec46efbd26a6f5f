package receipt

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/reliance"
	"github.com/charter/charter/internal/text/lazy"
)

// usesWord stands in place of the hash, in a line about the declarations of one file.
const usesWord = "uses"

// A use says that a commit's new lines name a declaration, and what the run saw of it.
type use struct {
	path string
	// head and text are hashes of it as the main branch had it. own is that of the
	// head that the branch has given it, if any.
	head, text, own string
}

func useOf(path string, d reliance.Declaration) use {
	return use{path: path, head: headHash(d), text: hashOf([]string{d.Text})[:4]}
}

func headHash(d reliance.Declaration) string { return hashOf([]string{d.Head})[:8] }

func (u use) fits(d reliance.Declaration) bool { return headHash(d) == u.head || headHash(d) == u.own }

func (u use) String() string {
	return url.PathEscape(u.path) + ":" + u.head + u.text + lo.Ternary(u.own == "", "", "+"+u.own)
}

var useSyntax = lazy.Regexp(`^(\S+):([0-9a-f]{8})([0-9a-f]{4})(?:\+([0-9a-f]{8}))?$`)

func parseUse(word string, _ int) (use, error) {
	parts := useSyntax().FindStringSubmatch(word)
	if parts == nil {
		return use{}, fmt.Errorf("%.60q is not a declaration and a hash", word)
	}
	path, err := url.PathUnescape(parts[1])
	return use{path, parts[2], parts[3], parts[4]}, err
}

// split returns a trailer for each declaration in t, since each is judged and replaced by itself.
func (t Trailer) split() []Trailer {
	if len(t.uses) == 0 {
		return []Trailer{t}
	}
	return lo.Map(t.uses, func(u use, _ int) Trailer {
		t.uses = []use{u}
		return t
	})
}

// joined undoes split, for the trailers that stand side by side.
func joined(trailers []Trailer) (lines []Trailer) {
	for _, t := range trailers {
		last := lo.LastOrEmpty(lines)
		if len(t.uses) > 0 && len(last.uses) > 0 && t.run == last.run && t.by == last.by && t.ack == last.ack && t.scope.String() == last.scope.String() {
			lines[len(lines)-1].uses = slices.Concat(last.uses, t.uses)
		} else {
			lines = append(lines, t)
		}
	}
	return lines
}

// usesOf returns a statement for each declaration that a run was shown, and that some names use.
func (b *branch) usesOf(relied reliance.Reliance, names reliance.Names) (statements []statement) {
	for _, code := range relied.Code {
		file, err := reliance.PathScopeOf(code.Path, "")
		used := lo.Filter(code.Shown, func(d reliance.Declaration, _ int) bool { return names.Use(code.Path, d) })
		if err != nil || len(used) == 0 {
			continue
		}
		working := b.working(code.Path)
		for _, seen := range used {
			// One that the branch adds rests on nothing at its base.
			if d := b.onTrunk(code, seen, working); d.Path != "" {
				u := useOf(d.Path, d)
				if own := working.Declaration(d.Path); own.Head == seen.Head && own.Head != d.Head && own.Head != b.fork.get(code.Path).Declaration(d.Path).Head {
					u.own = headHash(own)
				}
				statements = append(statements, statement{Trailer: Trailer{run: relied.Origin, scope: file, uses: []use{u}}, scopes: []reliance.PathScope{file}})
			}
		}
	}
	return statements
}

// onTrunk returns the state of the trunk's declaration that the run's sight of it stands for.
func (b *branch) onTrunk(code reliance.ShownCode, seen reliance.Declaration, working *reliance.ParsedText) reliance.Declaration {
	in := func(t *tree) reliance.Declaration { return t.get(code.Path).Declaration(seen.Path) }
	trunk, fork := in(b.trunk), in(b.fork)
	switch told := code.Main.Declaration(seen.Path); {
	case told.Path != "" && told.Head == trunk.Head:
		return told
	case seen.Head == fork.Head, seen.Head == working.Declaration(seen.Path).Head && seen.Head != trunk.Head:
		return fork
	}
	for past := range b.history(b.trunk) {
		if d := in(past); d.Head == seen.Head {
			return d
		}
	}
	return fork
}

// declared returns the declaration that a use stands for in a tree.
func (t *tree) declared(s statement) reliance.Declaration {
	id, u := pathOf(s.scope), s.uses[0]
	d := t.get(id).Declaration(u.path)
	if d.Path != "" {
		return d
	}
	for _, other := range t.ids() {
		if reliance.Neighbours(id, other) {
			if moved := t.get(other).Declaration(u.path); moved.Path != "" && u.fits(moved) {
				return moved
			}
		}
	}
	return d
}

// judgeUse completes the verdict on a declaration. It reports false if the receipt has lapsed.
func (p *pullRequest) judgeUse(s carried, r *Receipt) bool {
	id, u := pathOf(s.scope), s.uses[0]
	now := p.base.declared(s.statement)
	r.Scope, r.Holds = r.Scope+"#"+u.path, u.fits(now)
	if r.Holds && (headHash(now) == u.own || useOf(u.path, now).text == u.text) {
		return true
	}
	saw := now
	if saw.Path == "" {
		saw.Name, _, _ = strings.Cut(u.path[strings.LastIndexByte(u.path, '.')+1:], "[")
	}
	if !p.addedNames().Use(id, saw) {
		return false
	}
	if r.BodyChanged = r.Holds; r.Holds {
		return true
	}
	for past, end := range p.history(p.base) {
		if u.fits(past.get(id).Declaration(u.path)) {
			r.BrokenBy, r.Changes = causeOf(end), []reliance.Difference{reliance.Changed(id, u.path, past.get(id), p.base.get(id))}
			break
		}
	}
	return true
}

// addedNames returns what is used by the lines that the branch adds to its base.
func (p *pullRequest) addedNames() reliance.Names {
	if p.added == nil {
		p.added = reliance.Names{}
		head := p.commits[0].id
		for id, c := range p.changes(p.ask("", "merge-base", p.base.commit, head), head, reliance.IsSource) {
			p.added.Add(id, c)
		}
	}
	return p.added
}
