package receipt

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
)

// resolveBase fails unless the name stands for one commit. Git would quietly
// prefer a forgotten tag or local branch that is called origin/main.
func (r *repo) resolveBase(base string) string {
	commit := r.resolve(base)
	if commit == "" {
		r.fail(r.missingBase(base))
		return ""
	}
	refs, err := git.RefsNamed(r.ctx, r.dir, base)
	r.fail(err)
	if len(refs) > 1 && slices.ContainsFunc(refs, func(ref string) bool { return r.resolve(ref) != commit }) {
		r.fail(errorf(charter.ErrInvalid, "the base %s may be %s; give the full name", base, strings.Join(refs, " or ")))
	}
	return commit
}

func (r *repo) missingBase(base string) error {
	what, ok := r.fetchArguments(base)
	if !ok {
		return errorf(charter.ErrNotFound, "%.200q names no commit here; give a branch such as origin/main, after: git fetch origin", base)
	}
	return errorf(charter.ErrNotFound, "the base %s is not in this clone; get it with: git fetch %s", base, what)
}

// shallowError gives one command that also brings the base, which such a clone mostly lacks.
func (r *repo) shallowError(base string) error {
	command := "git fetch --unshallow"
	if what, ok := r.fetchArguments(base); ok && r.resolve(base) == "" {
		command += " " + what
	}
	return errorf(charter.ErrInvalid, "this clone is shallow, so commits and their receipts may be missing; get them with: %s", command)
}

// fetchArguments returns the remote and the refspec that bring a base, if its name is plain.
func (r *repo) fetchArguments(base string) (string, bool) {
	const unsafe = " \t\n'\"\\$`;&|<>(){}[]*?!#~^:"
	if base == "" || base[0] == '-' || strings.ContainsAny(base, unsafe) {
		return "", false
	}
	remotes := strings.Fields(r.run("remote"))
	remote := lo.Ternary(slices.Contains(remotes, "origin"), "origin", lo.FirstOr(remotes, "origin"))
	name := strings.TrimPrefix(strings.TrimPrefix(base, "refs/remotes/"), "refs/heads/")
	if first, branch, ok := strings.Cut(name, "/"); ok && (first == remote || slices.Contains(remotes, first)) {
		return first + " " + branch + ":refs/remotes/" + name, true
	}
	return remote + " " + lo.Ternary(git.IsHash(name), name, name+":"+name), true
}
