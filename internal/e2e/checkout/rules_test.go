//go:build unix

package checkout

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

func TestProseStopsAnyEditOnlyInTheSpansThatWereRead(t *testing.T) {
	for _, name := range []string{"docs/api.md", "NOTES.md"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			a := p.agent()
			p.silent(a.shell("grep -n token " + name))
			p.replace(name, "monthly", "weekly")
			p.passes(a.work())
			p.replace(name, "one hour", "two hours")
			p.denies(a.work(), "A token lasts two hours.")
			p.passes(a.work())

			a.shell("cat " + name)
			p.replace(name, "[ ]", "[x]")
			p.passes(a.work(), "[x] Send receipts")
		})
	}
}

func TestCodeStopsOnlyAnEditThatLiesInItOrUsesIt(t *testing.T) {
	p := newProject(t)
	a := p.agent()
	a.shell("cat auth.go app.go")
	p.replace("auth.go", `"renewed"`, `"fresh"`)
	p.passes(a.edit("auth.go", `"revoked"`, `"gone"`), `"fresh"`)
	p.replace("auth.go", `"fresh"`, `"new"`)
	p.denies(a.edit("auth.go", "return token", "return token + token"), `"new"`)
	p.replace("auth.go", "Revoke(token string)", "Revoke(token string, now bool)")
	p.denies(a.edit("app.go", `println("running")`, `Revoke("x")`), "now bool")
	p.silent(a.edit("app.go", `println("running")`, `Revoke("x", true)`))
}

func TestAStopIsSentBackOnceForANewHead(t *testing.T) {
	p := newProject(t)
	a := p.agent()
	a.shell("cat auth.go app.go")
	p.silent(a.edit("app.go", `println("running")`, `Revoke("x")`))
	p.replace("auth.go", "Revoke(token string)", "Revoke(token string, now bool)")
	p.passes(a.shell("true"), "now bool")
	p.denies(a.stop(), "app.go", "auth.go#Revoke")
	p.passes(a.stop())
}

func TestAWholeWriteNeedsAReadAndNoDiff(t *testing.T) {
	p := newProject(t)
	a, b, c := p.agent(), p.agent(), p.agent()
	a.shell("cat auth.go")
	b.shell("cat auth.go")
	p.silent(b.edit("auth.go", `"revoked"`, `"gone"`))
	mine := strings.Replace(auth, "renewed", "fresh", 1)
	p.denies(a.write("auth.go", mine), `"gone"`)
	p.denies(a.write("auth.go", mine))
	p.denies(c.write("auth.go", mine), "never read")
	a.shell("grep -n gone auth.go")
	p.passes(a.write("auth.go", mine))
}

func TestWhatAScriptUndidIsKeptUntilItsRunIsPruned(t *testing.T) {
	p := newProject(t)
	a := p.agent()
	a.shell("cat auth.go")
	p.replace("auth.go", `"revoked"`, `"gone"`)
	theirs, old := p.text("auth.go"), script("auth.go", strings.ReplaceAll(strings.Replace(auth, "renewed", "fresh", 1), "\t", `\t`))
	p.denies(a.shell(old), `"gone"`)
	p.passes(a.shell(old), "undid", `"gone"`)

	run := p.RunOf(a.state())
	losses := lo.Must(run.Explain(t.Context())).Losses
	require.Len(t, losses, 1)
	p.denies(a.stop(), "auth.go")
	prune := func() { lo.Must(p.Prune(t.Context(), 0, func(charter.Pruning) bool { return true })) }
	prune()
	assert.Equal(t, theirs, lo.Must(p.Kept(t.Context(), losses[0].KeptAs)))
	p.passes(a.edit("auth.go", `"revoked"`, `"gone"`))
	assert.Empty(t, lo.Must(run.Explain(t.Context())).Losses)

	a.send("SessionEnd", nil)
	prune()
	var export bytes.Buffer
	lo.Must(p.Export(t.Context(), &export))
	assert.NotContains(t, export.String(), "func Renew")
}

func TestAnEditThatIsSeenByOthersFirstIsStillItsOwn(t *testing.T) {
	p := newProject(t)
	a, b := p.agent(), p.agent()
	a.shell("cat docs/api.md")
	slow := a.shellCall("sed -i.bak s/monthly/weekly/ docs/api.md")
	p.passes(slow.ask())
	slow.make()
	b.shell("cat app.go")
	p.passes(slow.report(), "weekly")
	p.passes(a.work())
}

func TestManyChangesDenyThreeTimesAtMost(t *testing.T) {
	p := newProject(t)
	a := p.agent()
	write := func(word string) {
		for i := range 30 {
			p.save(fmt.Sprintf("notes/%d.md", i), strings.Join(lo.Times(40, func(n int) string { return fmt.Sprintf("%s rule %d of note %d\n", word, n, i) }), ""))
		}
	}
	write("Old")
	for i := range 3 {
		a.shell(fmt.Sprintf("cat notes/%s[0-9].md", lo.Ternary(i == 0, "", fmt.Sprint(i))))
	}
	write("New")
	for range 3 {
		p.denies(a.work())
	}
	p.passes(a.work())
	for i := range 30 {
		assert.Contains(t, a.heard, fmt.Sprintf("notes/%d.md", i))
	}
}

func TestRelianceFollowsARenameInGit(t *testing.T) {
	p := newProject(t)
	a := p.agent()
	a.shell("cat NOTES.md")
	p.sh(p.root, "git mv NOTES.md README.md")
	p.passes(a.work(), "NOTES.md was renamed to README.md")
	p.replace("README.md", "one hour", "two hours")
	p.denies(a.work(), "two hours")
}

func TestTheMainBranchBindsAndADraftOnlyTells(t *testing.T) {
	p := newProject(t)
	a, b := p.agentOnBranch("feature"), p.agentOnBranch("other")
	a.shell("cat auth.go app.go")
	b.shell("cat auth.go")
	b.edit("auth.go", "Revoke(token string)", "Revoke(token string, now bool)")
	p.passes(a.shell("true"), "draft: auth.go in Revoke", "other")
	p.passes(a.edit("app.go", `println("running")`, `Revoke("x")`), "was: func Revoke(token string)", "now bool")
	p.silent(a.shell("true"))

	p.replace("auth.go", "Renew(token string)", "Renew(token string, days int)")
	p.sh(p.root, "git commit -qam Days")
	p.denies(a.edit("app.go", `Revoke("x")`, `Renew("x")`), "days int", "merge or rebase")
	p.passes(a.edit("app.go", `Revoke("x")`, `Renew("x", 1)`))
}

func TestAHomeOnAnotherBranchGivesWayToTheMainBranch(t *testing.T) {
	p := newProject(t)
	a := p.agentOnBranch("feature")
	a.shell("cat docs/api.md")
	p.sh(p.root, "git worktree add -q --detach ../spare && git switch -qc experiment")
	p.replace("docs/api.md", "one hour", "a minute")
	p.passes(a.work())
	p.sh(p.root+"/../spare", "git switch -q main && sed -i.bak s/monthly/weekly/ docs/api.md && git commit -qam Weekly")
	p.denies(a.work(), "weekly", "merge or rebase")
}

func TestImpactKnowsWorkingFiles(t *testing.T) {
	p := newProject(t)
	p.agent().shell("grep -n revoked auth.go; cat NOTES.md")
	for scope, want := range map[string][2]int{"auth.go#Revoke": {0, 1}, "auth.go#Renew": {0, 0}, "NOTES.md#Auth": {1, 0}, "*.go": {0, 1}} {
		impact := lo.Must(p.Impact(t.Context(), scope))
		assert.Equal(t, want, [2]int{len(impact.Stopped), len(impact.Told)}, scope)
	}
}

func TestAClaimOfADeclarationInAWorkingFile(t *testing.T) {
	p := newProject(t)
	a, b := p.agent(), p.agent()
	lo.Must(p.RunOf(a.state()).Claim(t.Context(), "auth.go#Renew"))
	b.shell("cat auth.go")
	p.denies(b.edit("auth.go", "renewed", "fresh"), "claim")
	p.passes(b.edit("auth.go", `"revoked"`, `"gone"`))
}

func TestAParentAnswersForItsSubagent(t *testing.T) {
	p := newProject(t)
	parent := p.agent()
	parent.shell("grep -n monthly NOTES.md")
	sub := parent.subagent()
	p.denies(sub.write("docs/api.md", "# API\n"), "never read")
	sub.shell("cat NOTES.md auth.go app.go")
	p.passes(sub.edit("NOTES.md", "monthly", "weekly"))
	p.passes(sub.edit("app.go", `println("running")`, `Revoke("x")`))
	p.passes(sub.stop())

	p.passes(parent.shell("true"), "weekly")
	p.replace("auth.go", "Revoke(token string)", "Revoke(token string, now bool)")
	p.denies(parent.stop(), "app.go", "auth.go#Revoke")
	p.replace("NOTES.md", "one hour", "two hours")
	p.denies(parent.work(), "two hours")

	second := parent.subagent()
	p.replace("NOTES.md", "two hours", "a day")
	p.denies(second.work(), "a day")
}

func TestASilentSessionEndsAndComesBackWithAllThatItHad(t *testing.T) {
	p := newProject(t)
	a := p.agent()
	a.shell("cat NOTES.md")
	for _, scope := range []string{"auth.go", "app.go"} {
		lo.Must(p.RunOf(a.state()).Claim(t.Context(), scope))
	}
	setIdle := func(d time.Duration) {
		require.NoError(t, p.SetPolicy(t.Context(), func(policy *charter.Policy) { policy.Idle = d }))
	}
	setIdle(time.Nanosecond)
	assert.Empty(t, lo.Must(p.Runs(t.Context(), charter.RunQuery{Phase: charter.Open})))
	assert.Equal(t, charter.Abandoned, a.state().Phase)
	setIdle(0)
	lo.Must(p.RunOf(p.agent().state()).Claim(t.Context(), "app.go"))
	lo.Must(p.Verify(t.Context()))

	p.replace("NOTES.md", "one hour", "two hours")
	p.denies(a.work(), "two hours", "claim of app.go lapsed")
	require.NoError(t, p.RunOf(a.state()).Release(t.Context(), "app.go"))
	p.passes(a.work())
	p.denies(p.agent().edit("auth.go", "renewed", "fresh"), "claim")
}

func TestADenialSaysHowToGetADocumentThatTheWorktreeLacks(t *testing.T) {
	p := newProject(t)
	a := p.agentOnBranch("feature")
	a.shell("cat docs/api.md")
	p.save("docs/new api.md", "---\nsupersedes: docs/api.md\n---\n# API\n")
	p.denies(a.work(), "`charter get 'docs/new api.md'` prints it")
}

func TestAReadDoesNotCountForAWriteOfTheSameReply(t *testing.T) {
	p := newProject(t)
	p.save("config.yaml", "a: 1\n\nb: 1\n")
	a := p.agent()
	a.shell("cat config.yaml")
	p.replace("config.yaml", "b: 1", "b: 2")
	turn := func() { require.NoError(t, p.RunOf(a.state()).NoteTurn(t.Context())) }
	turn()
	a.shell("cat config.yaml")
	p.denies(a.write("config.yaml", "a: 2\n\nb: 1\n"), "would undo")
	turn()
	p.passes(a.write("config.yaml", "a: 2\n\nb: 1\n"))
}

func TestAScriptThatPutsAnOldCopyBackIsTold(t *testing.T) {
	p := newProject(t)
	a, b := p.agent(), p.agent()
	p.save("list.txt", "one\ntwo\n")
	slow := a.shellCall(script("list.txt", "one\ntwo\n"))
	p.passes(slow.ask())
	p.passes(b.edit("list.txt", "two", "three"))
	slow.make()
	p.passes(slow.report(), "undid", "three")
}

func TestWhatCannotBeReadAgainIsDeniedOnce(t *testing.T) {
	p := newProject(t)
	a := p.agent()
	for _, log := range []string{".env", "server.log"} {
		p.save(log, "started\n")
		a.shell("tail " + log)
		p.save(log, "started\nserving\n")
		p.denies(a.shell("rm "+log), "A retry can pass")
		p.save(log, "started\nserving\nstill\n")
		p.passes(a.shell("rm " + log))
	}
	a.shell("cat NOTES.md")
	p.save("NOTES.md", "")
	p.denies(a.write("NOTES.md", api))
	p.passes(a.write("NOTES.md", api))
}

func TestAFileStaysGuardedAfterAnEditThatWasNotForeseen(t *testing.T) {
	p := newProject(t)
	a := p.agent()
	for name, edit := range map[string][]string{".env": {"sed -i.bak s/A=1/A=2/ .env"}, "vars.txt": {"sed s/A=1/A=2/ vars.txt > tmp", "mv tmp vars.txt"}} {
		p.save(name, "A=1\nZ=1\n")
		a.shell("cat " + name)
		for _, command := range edit {
			a.shell(command)
		}
		p.save(name, "A=2\nZ=1\nB=1\n")
		p.denies(a.write(name, "A=3\nZ=1\n"), "would undo")
	}
}

func TestASecretThatIsIgnoredByTheSameCommandIsNotKept(t *testing.T) {
	p := newProject(t)
	a := p.agent()
	p.passes(a.shell("echo one.key >> .gitignore && echo swordfish > one.key"))
	p.passes(a.shell("echo two.key >> .git/info/exclude && echo SWORDFISH | tr A-Z a-z > two.key"))
	var export bytes.Buffer
	lo.Must(p.Export(t.Context(), &export))
	assert.NotContains(t, export.String(), "swordfish")
}

func TestARevertOfABinaryFileIsDeniedOnce(t *testing.T) {
	p := newProject(t)
	p.save("logo.png", "\x00one")
	p.sh(p.root, "git add -A && git commit -qm Logo")
	p.save("logo.png", "\x00two")
	a := p.agent()
	p.denies(a.shell("git reset -q --hard"), "logo.png")
	p.passes(a.shell("git reset -q --hard"))
}
