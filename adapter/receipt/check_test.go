package receipt_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/receipt"
	"github.com/charter/charter/internal/core/reliance"
)

const successor = "---\nsupersedes: api\n---\n# The new API\n"

func replacing(old, now string) func(checkout) {
	return func(w checkout) { w.replace(api, old, now) }
}

func saving(name, text string) func(checkout) { return func(w checkout) { w.save(name, text) } }

// The store's own verdict on each run is the second opinion.
func TestWhatBreaksAReceipt(t *testing.T) {
	t.Parallel()
	const field, fields, folder, future = "docs/api.md#@status", "docs/*.md#@status", "docs/", "docs/adr/*.md"
	scopes := []string{api, auth, field, fields, folder, future}
	for name, test := range map[string]struct {
		change func(checkout)
		breaks []string
	}{
		"the section":     {replacing(hour, "two hours"), []string{api, auth, folder}},
		"a subsection":    {replacing("Read and write", "Read"), []string{api, auth, folder}},
		"a new one":       {replacing("## Billing", "### Keys\n\n## Billing"), []string{api, auth, folder}},
		"another section": {replacing("monthly", "weekly"), []string{api, folder}},
		"a field":         {replacing("accepted", "final"), []string{api, field, fields, folder}},
		"a new heading":   {replacing("## Auth", "## Signing in"), []string{api, auth, folder}},
		"the title":       {replacing("# API", "# Interface"), []string{api, folder}},
		"blank lines":     {replacing("## Billing", "\n\n## Billing"), nil},
		"line ends":       {saving(api, "\ufeff"+strings.ReplaceAll(apiText, "\n", "\r\n")), nil},
		"a deletion":      {func(w checkout) { w.git("rm", "-q", api) }, []string{api, auth, field, fields, folder}},
		"a move":          {func(w checkout) { w.git("mv", api, "docs/v1.md") }, []string{api, auth, field, fields, folder}},
		"no longer text":  {saving(api, "caf\xe9"), []string{api, auth, field, fields, folder}},
		"a successor":     {saving("docs/v2.md", successor), []string{api, auth, field, fields, folder}},
		"a new match":     {saving("docs/adr/1.md", "# One\n"), []string{folder, future}},
		"an image":        {saving("docs/adr/1.png", "\x00"), nil},
		"code":            {saving("src/main.go", "package other\n"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, atRef, nil)
			runs := map[string]*charter.Run{}
			var trailers []string
			for _, scope := range scopes {
				runs[scope] = p.start(scope)
				trailers = append(trailers, p.receipt(runs[scope]))
			}
			p.topic.commit(strings.Join(trailers, "\n"))
			require.Len(t, p.topic.check().Receipts, len(scopes))

			test.change(p.main)
			p.main.commit()
			assert.ElementsMatch(t, test.breaks, p.topic.broken())
			p.topic.git("rebase", "-q", "main")
			assert.ElementsMatch(t, test.breaks, p.topic.broken())
			for scope, run := range runs {
				if _, err := run.Check(t.Context()); name != "no longer text" {
					assert.Equal(t, err != nil, len(p.brokenFor(run)) > 0, "%s: %v", scope, err)
				}
			}

			p.topic.commit(lines(p.topic.check().Acks))
			assert.Empty(t, p.topic.broken())
		})
	}
}

func (p project) brokenFor(run *charter.Run) (broken []receipt.Receipt) {
	for _, r := range p.topic.check().Broken() {
		if r.RunID == run.ID() {
			broken = append(broken, r)
		}
	}
	return broken
}

func TestReportSaysWhoChangedWhat(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	run := p.rely(auth)
	p.main.change(api, "monthly", "weekly")
	p.main.replace(api, hour, "two hours")
	p.main.git("commit", "-qam", "Lengthen tokens")
	cause := p.main.git("rev-parse", "HEAD")
	p.main.save("notes/v2.md", successor)
	p.main.commit()
	p.topic.git("rebase", "-q", "main")

	broken := p.topic.check().Broken()
	require.Len(t, broken, 1)
	assert.Equal(t, run.ID(), broken[0].RunID)
	assert.Equal(t, &receipt.Cause{Commit: cause, Author: "Editor", Subject: "Lengthen tokens"}, broken[0].BrokenBy)
	d := broken[0].Changes[0]
	assert.Equal(t, []string{"Auth"}, d.Spans)
	assert.Equal(t, []string{"notes/v2.md"}, d.SupersededBy)
	assert.Equal(t, 7, d.Line)
	assert.Contains(t, d.Diff, "-Tokens last one hour.\n+Tokens last two hours.\n")
	assert.NotContains(t, d.Diff, "weekly")
}

func TestRewritingTheBranchHidesNothing(t *testing.T) {
	t.Parallel()
	for name, rewrite := range map[string]func(checkout){
		"rebase":            func(w checkout) { w.git("rebase", "-q", "main") },
		"amend":             func(w checkout) { w.git("commit", "-q", "--amend", "--no-edit", "--allow-empty") },
		"merge of the base": func(w checkout) { w.git("merge", "-q", "--no-edit", "main") },
		"merge of none":     func(w checkout) { w.git("merge", "-q", "--no-edit", "-s", "ours", "main") },
		"merge into it": func(w checkout) {
			w.git("checkout", "-q", "--detach", "main")
			w.git("merge", "--no-edit", "--no-ff", "topic")
		},
		"squash": func(w checkout) {
			w.git("checkout", "-q", "--detach", "main")
			w.git("merge", "--squash", "topic")
			w.git("commit", "--no-edit")
		},
		"squash by hand, which undoes the change": func(w checkout) {
			messages := w.git("log", "--reverse", "--format=* %B", "main..")
			w.git("reset", "--soft", "main")
			w.git("commit", "-m", "Work", "-m", messages, "-m", "Last words.")
		},
		"copy of the change": func(w checkout) {
			w.git("checkout", "main", "--", api)
			w.git("commit", "-C", "HEAD^")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, atRef, nil)
			run := p.rely(auth, "docs/plan.md")
			p.main.change("docs/plan.md", "Nothing", "Little")
			p.refresh(run)
			p.topic.save("src/new.go", "package main\n")
			p.topic.commit(p.receipt(run))
			p.topic.commit()
			p.main.change(api, hour, "two hours")

			rewrite(p.topic)
			assert.Equal(t, []string{auth}, p.topic.broken())
		})
	}
}

func TestOnlyTheSameRunOrAPersonReplacesAReceipt(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	first := p.rely(auth)
	p.main.change(api, hour, "two hours")
	p.rely(auth)
	p.topic.commit(p.receipt(first))
	require.Len(t, p.brokenFor(first), 1, "neither another run nor a repeat counts")

	p.refresh(first)
	p.topic.git("checkout", "-q", "-b", "side", "main")
	p.topic.commit(p.receipt(first))
	p.topic.git("merge", "-q", "--no-edit", "topic")
	require.Len(t, p.brokenFor(first), 1, "a commit beside it is not a later one")

	heir, err := first.Continue(t.Context(), p.topic.dir, "side")
	require.NoError(t, err)
	p.topic.commit(p.receipt(heir))
	assert.Empty(t, p.topic.broken())

	p.main.change(api, "two hours", hour)
	assert.Len(t, p.brokenFor(first), 1, "it no longer relies on what it saw first")
	p.topic.commit(lines(p.topic.check().Acks))
	assert.Empty(t, p.topic.broken())
	p.main.change(api, hour, "a day")
	assert.Len(t, p.topic.broken(), 2, "an acknowledgement is of one change")
}

func TestReceiptNamesNothingThatGitIgnores(t *testing.T) {
	t.Parallel()
	for name, track := range map[string]home{"folder": inTopic, "ref": atRef} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, track, map[string]string{".gitignore": "private/\n*.local.md\n"})
			p.topic.save("docs/private/merger.md", "# Plan\n")
			p.topic.save("docs/merger.local.md", "# Plan\n")
			for _, scope := range []string{"docs/merger.local.md", "docs/private/merger.md", "docs/private", "docs/private/", "docs/private/merger*.md"} {
				trailers := p.receipt(p.start(scope, auth))
				assert.Contains(t, trailers, auth)
				assert.NotRegexp(t, "merger|private", trailers)
			}
		})
	}
}

func TestWhatAReceiptHolds(t *testing.T) {
	t.Parallel()
	p := newProject(t, inMain, map[string]string{
		"docs/one.md": "---\nkind: decision\n---\n# One\n", "docs/two.md": "---\nkind: decision\n---\n# Two\n",
		"docs/schema.yaml": "a: 1\n", "docs/local.md": "# Mine\n", ".gitignore": "local.md\n", "README.md": "# Read me\n", "src/README.md": "# Code\n",
	})
	require.NoError(t, inMain(p, "docs/schema.yaml", "docs/local.md"))
	p.topic.save(".gitignore", "local.md\n")
	_, err := p.c.Put(t.Context(), charter.Edit{DocumentID: "notes/kept.md", Text: successor})
	require.NoError(t, err)
	scopesOf := func(read ...string) (scopes []string) {
		for line := range strings.Lines(p.receipt(p.start(read...))) {
			scopes = append(scopes, strings.Fields(line)[3])
		}
		return scopes
	}

	assert.Equal(t, []string{"docs/one.md", "docs/two.md"}, scopesOf("kind:decision"))
	assert.Empty(t, scopesOf("src/**", "src/main.go", "notes/", "notes/kept.md", "docs/local.md", "docs/*.png"))
	assert.ElementsMatch(t, []string{"docs", "docs/schema.yaml"}, scopesOf("docs", auth))

	run := p.rely("**", auth)
	assert.Empty(t, p.topic.broken(), "git has neither the ignored file nor the store's successor")
	p.main.change("README.md", "Read me", "Read this")
	p.main.change("docs/schema.yaml", "1", "2")
	assert.ElementsMatch(t, []string{"**", "docs/schema.yaml"}, p.topic.broken())

	require.NoError(t, run.Cancel(t.Context()))
	require.NoError(t, p.c.Require(t.Context(), "docs/plan.md"))
	pulling := p.start("src/**")
	_, err = pulling.Pull(t.Context(), charter.Lookup{Target: "docs/api.md#Billing"}, discard())
	require.NoError(t, err)
	assert.Regexp(t, `^.* docs/api.md#\S*Billing\n.* docs/plan.md$`, p.receipt(pulling))
}

func TestFreshReceiptHidesNoChangeToUntrackedMarkdown(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	run := p.rely(auth, "**/plan.md")
	*p.main.clock = time.Now()
	p.main.save("notes/v2.md", successor)
	p.main.save("notes/plan.md", planText)
	p.main.commit()
	p.topic.git("rebase", "-q", "main")
	p.refresh(run)
	p.topic.commit(p.receipt(run))
	assert.ElementsMatch(t, []string{auth, "**/plan.md"}, p.topic.broken())
}

func TestOddNamesAndSettings(t *testing.T) {
	t.Parallel()
	names := []string{"docs/a b.md", "docs/日本語.md", "docs/-x.md", "docs/cafe\u0301.md", "docs/{a} (ack).md"}
	const text, heading = "# T\n\n## Step 1: \"Größe\" (ack)\n\nOld.\n", `#Step 1: "Größe" (ack)`
	files, scopes := map[string]string{".gitattributes": "*.md diff=loud\n"}, []string{}
	for _, name := range names {
		files[name] = text
		x, err := reliance.PathScopeOf(name, heading[1:])
		require.NoError(t, err)
		scopes = append(scopes, x.String())
	}
	p := newProject(t, atRef, files)
	for key, value := range map[string]string{
		"core.quotePath": "true", "diff.loud.textconv": "false", "diff.external": "false", "diff.renames": "copies", "log.showSignature": "true",
		"i18n.logOutputEncoding": "UTF-16", "color.ui": "always", "format.pretty": "oneline", "trailer.separators": "=",
	} {
		p.main.git("config", key, value)
	}
	p.rely(scopes...)
	require.Len(t, p.topic.check().Receipts, len(names))
	for i, name := range names {
		assert.ElementsMatch(t, scopes[:i], p.topic.broken())
		p.main.change(name, "Old", "New")
	}
	report, err := receipt.Check(t.Context(), filepath.Join(p.topic.dir, "src"), "main")
	require.NoError(t, err)
	assert.Len(t, report.Broken(), len(names))
	assert.NotNil(t, report.Broken()[0].BrokenBy)
}

func TestLinkIsReadThrough(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	if err := os.Symlink("api.md", filepath.Join(p.main.dir, "docs/link.md")); err != nil {
		t.Skip("this system makes no symbolic links:", err)
	}
	p.main.commit()
	p.rely("docs/link.md#Auth")
	assert.Empty(t, p.topic.broken())
	p.main.change(api, hour, "two hours")
	assert.Len(t, p.topic.broken(), 1)
}

func TestMalformedTrailerIsNoPass(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	good := p.receipt(p.start(auth))
	prefix := strings.TrimSuffix(good, auth)
	for _, bad := range []string{
		receipt.Key + ":", strings.TrimSpace(prefix), good[:30] + good[31:], prefix + "../api.md", prefix + "kind:decision",
		prefix + `"docs/a`, prefix + "docs/a b.md", good + " (3 files: none)", strings.ToLower(receipt.Key) + " : yes",
	} {
		p.topic.git("reset", "-q", "--hard", "main")
		p.topic.commit(good, bad)
		_, err := receipt.Check(t.Context(), p.topic.dir, "main")
		require.ErrorIs(t, err, charter.ErrInvalid, bad)
		assert.ErrorContains(t, err, p.topic.git("rev-parse", "--short", "HEAD"))
	}
	p.topic.git("reset", "-q", "--hard", "main")
	p.topic.commit(strings.TrimSuffix(good, "i.md#Auth"))
	assert.Len(t, p.topic.broken(), 1, "a scope that was cut short")
}

func TestCloneThatLacksSomethingIsToldHowToFetchIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	p.rely(auth)
	p.topic.commit()
	p.main.change(api, hour, "two hours")
	p.main.git("config", "uploadpack.allowFilter", "true")
	for name, flags := range map[string][]string{
		"shallow": {"--depth=1"}, "single": {"--single-branch"}, "partial": {"--filter=blob:none"}, "whole": nil,
	} {
		p.main.git(append([]string{"clone", "-q", "--no-local", "-b", "topic", ".", "../" + name}, flags...)...)
		clone := p.main.at(name)
		report, err := receipt.Check(t.Context(), clone.dir, "origin/main")
		require.Equal(t, name != "whole", err != nil, name)
		if err != nil {
			_, command, ok := strings.Cut(err.Error(), "with: git ")
			require.True(t, ok, "%s: %v", name, err)
			clone.git(strings.Fields(command)...)
			report, err = receipt.Check(t.Context(), clone.dir, "origin/main")
		}
		require.NoError(t, err, "%s: one command is enough", name)
		assert.Len(t, report.Broken(), 1, name)
	}

	for _, base := range []string{"", "--all", "--output=x", "^main", "main..topic", "HEAD:docs"} {
		_, err := receipt.Check(t.Context(), p.topic.dir, base)
		assert.ErrorIs(t, err, charter.ErrNotFound, base)
	}
	_, err := receipt.Check(t.Context(), newRepository(t).dir, "main")
	assert.ErrorContains(t, err, "no commit yet")
	_, err = receipt.Check(t.Context(), t.TempDir(), "main")
	assert.ErrorContains(t, err, "in a clone")
}

func TestNothingStandsInForTheBase(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	p.rely(auth)
	p.main.change(api, hour, "two hours")
	p.main.git("replace", "main:"+api, "topic:"+api)
	assert.Equal(t, []string{auth}, p.topic.broken())

	p.main.git("update-ref", "refs/remotes/origin/main", "main")
	p.main.git("branch", "origin/main", "main^")
	_, err := receipt.Check(t.Context(), p.topic.dir, "origin/main")
	assert.ErrorContains(t, err, "refs/heads/origin/main or refs/remotes/origin/main")
}

func TestRunReplacesItsReceiptForADocumentThatLeftAKind(t *testing.T) {
	t.Parallel()
	const decision = "---\nkind: decision\n---\n# Decision\n"
	p := newProject(t, atRef, map[string]string{"docs/one.md": decision, "docs/two.md": decision})
	run := p.rely("kind:decision")
	p.main.git("rm", "-q", "docs/one.md")
	p.main.change("docs/two.md", "kind: decision", "kind: note")
	require.Len(t, p.topic.broken(), 2)
	p.refresh(run)
	p.topic.commit(p.receipt(run))
	assert.Empty(t, p.topic.broken())
}

func TestBareRepositoryAndItsWorktrees(t *testing.T) {
	t.Parallel()
	p := newProject(t, atRef, nil)
	p.rely(auth)
	p.main.change(api, hour, "two hours")
	p.main.git("clone", "-q", "--bare", "-b", "topic", ".", "../bare.git")
	p.main.at("bare.git").git("worktree", "add", "-q", "--detach", "../linked", "topic")
	assert.Equal(t, []string{auth}, p.main.at("bare.git").broken())
	assert.Equal(t, []string{auth}, p.main.at("linked").broken())
}

func TestForcePushedTrunk(t *testing.T) {
	t.Parallel()
	for _, track := range []home{atRef, inMain, inTopic} {
		p := newProject(t, track, nil)
		p.main.change(api, hour, "two hours")
		p.topic.git("merge", "-q", "main")
		p.rely(auth)

		p.main.git("commit", "-q", "--amend", "-m", "Reworded")
		assert.Empty(t, p.topic.broken())
		p.main.git("reset", "-q", "--hard", "HEAD^")
		assert.Equal(t, []string{auth}, p.topic.broken())
		assert.Nil(t, p.topic.check().Broken()[0].BrokenBy)
	}
}
