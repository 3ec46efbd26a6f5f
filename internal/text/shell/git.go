package shell

import (
	"strings"

	"github.com/samber/lo"
)

// gitReaders are the commands of git that leave the files of a worktree as they are.
const gitReaders = `add annotate blame branch cat-file check-attr check-ignore cherry commit config count-objects describe diff
	diff-files diff-index diff-tree fetch for-each-ref grep hash-object help log ls-files ls-remote ls-tree merge-base name-rev notes
	push range-diff reflog remote rev-list rev-parse shortlog show show-branch show-ref status symbolic-ref tag version whatchanged`

func (r *reader) git(args []value) {
	global := usage{valued: "C c git-dir work-tree", ordered: true}.parse(args)
	for _, dir := range global.values("C") {
		r.enter(dir)
	}
	if global.has("git-dir work-tree") {
		r.enter(value{})
	}
	command, args := shift(global.operands)
	a := usage{valued: lo.Ternary(among(command.text, "checkout switch"), "b B c C orphan", "s m e source message exclude")}.parse(args)
	if among(command.text, gitReaders) && !a.has("output") {
		return
	}
	if a.has("p patch pathspec-from-file") {
		r.Opaque = true
		return
	}
	switch command.text {
	case "mv":
		if !a.has("n dry-run") {
			r.transfer(Move, args)
		}
	case "rm":
		if !a.has("cached n dry-run") {
			a.operands = lo.Map(a.operands, func(v value, _ int) value { return pathspec(v) })
			r.remove(a)
		}
	case "checkout", "switch":
		r.checkout(a, command.text == "checkout")
	case "restore":
		staged := a.has("S staged")
		if !staged || a.has("W worktree") {
			r.revert(Write{Tracked: true, Ref: r.ref(a.values("s source"), lo.Ternary(staged, "HEAD", ""))}, a.operands)
		}
	case "reset":
		if r.Opaque = r.Opaque || a.has("merge keep"); a.has("hard") {
			r.revert(Write{Tracked: true, Ref: r.ref(a.operands, "HEAD")}, nil)
		}
	case "stash":
		r.stash(a)
	case "clean":
		if !a.has("n dry-run") {
			w := Write{Untracked: !a.has("X"), Ignored: a.has("x X"), Recursive: a.has("d") || len(a.operands) > 0}
			r.revert(w, lo.CoalesceSliceOrEmpty(a.operands, []value{known(".")}))
		}
	case "worktree":
		r.Opaque = r.Opaque || lo.FirstOrEmpty(a.operands).text != "list"
	default:
		r.Opaque = true
	}
}

// checkout takes a word that may be a branch or a path for both: the command is
// opaque, and reverts that path, of which a branch's name matches nothing.
func (r *reader) checkout(a arguments, takesPaths bool) {
	first, rest := shift(a.operands)
	switch {
	case takesPaths && a.dashes >= 0 && a.dashes < len(a.operands):
		r.revert(Write{Tracked: true, Ref: r.ref(a.operands[:a.dashes], "")}, a.operands[a.dashes:])
	case takesPaths && len(rest) > 0 && isRevision(first.text):
		r.revert(Write{Tracked: true, Ref: first.text}, rest)
	case takesPaths && (first.text == "." || strings.HasPrefix(first.text, "./")):
		r.revert(Write{Tracked: true}, a.operands)
	case a.has("f force discard-changes") && len(rest) == 0:
		r.revert(Write{Tracked: true, Ref: r.ref(a.operands, "HEAD")}, nil)
	case len(a.operands) > 0:
		r.Opaque = true
		if takesPaths && a.dashes < 0 && !a.has("b B orphan detach") && first.text != "-" {
			r.revert(Write{Tracked: true}, a.operands)
		}
	}
}

// isRevision reports whether a word is hardly a path.
func isRevision(word string) bool {
	return word == "HEAD" || strings.HasPrefix(word, "origin/") || strings.ContainsAny(word, "~^") && !isRooted(word) ||
		strings.Contains(word, "@{") || len(word) >= 7 && strings.Trim(word, "0123456789abcdef") == ""
}

func (r *reader) stash(a arguments) {
	action, paths := "push", a.operands
	if a.dashes != 0 && len(paths) > 0 {
		action, paths = paths[0].text, paths[1:]
	}
	w := Write{Ref: lo.Ternary(a.has("k keep-index"), "", "HEAD"), Tracked: true, Untracked: a.has("u include-untracked a all"), Ignored: a.has("a all")}
	switch action {
	case "push":
		r.revert(w, paths)
	case "save":
		r.revert(w, nil)
	case "list", "show", "drop", "clear", "create":
	default:
		r.Opaque = true
	}
}

// ref returns the first of these words, if there is one.
func (r *reader) ref(words []value, otherwise string) string {
	ref := lo.FirstOr(words, known(otherwise))
	r.Opaque = r.Opaque || !ref.known
	return ref.text
}

// revert notes a revert of each pathspec, or of the whole tree if there is none.
func (r *reader) revert(w Write, specs []value) {
	w.Kind = Revert
	if len(specs) == 0 {
		specs = []value{known(":/")}
	}
	for _, spec := range specs {
		if w.WholeTree = spec.text == ":/"; w.WholeTree {
			spec = known(".")
		}
		r.write(w, pathspec(spec))
	}
}

// pathspec reads a word as git does, which matches a pattern even if it was quoted.
func pathspec(v value) value {
	switch {
	case strings.HasPrefix(v.text, ":"):
		return value{}
	case strings.ContainsAny(v.text, "*?"):
		v.glob, v.pattern = true, escape(v.text, "{}")
	}
	return v
}
