package agenttest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// deniesAStaleEdit plays a session in which the API changes after it was read.
func (p *project) deniesAStaleEdit(s *session) {
	p.t.Helper()
	require.Contains(p.t, s.do(s.shell("cat "+p.path(api))), "one hour") // From a subfolder, the read tool would ask the user.
	s.do(s.read(p.path(code)))
	p.change(api, "one hour", "two hours")
	assert.Contains(p.t, s.do(s.edit(p.path(code), "const hours = 0", "const hours = 1")), "+Tokens last two hours.")
	assert.Contains(p.t, p.text(code), "hours = 0", "the edit is denied")
	s.do(s.edit(p.path(code), "const hours = 0", "const hours = 2"))
	assert.Contains(p.t, p.text(code), "hours = 2", "the retry passes")
	s.finish()
}

func TestAFreshCloneDeniesAStaleEdit(t *testing.T) {
	forEachProgram(t, func(t *testing.T, origin *project, agent program) {
		p := *origin
		p.dir = t.TempDir()
		p.run("git", "clone", "--quiet", origin.dir, ".")
		require.NoDirExists(t, p.path(".git/charter"))

		s := p.start(agent)
		assert.Contains(t, s.context(), "Never log a secret.", "the mandatory document reaches the model")
		assert.Contains(t, s.context(), "Charter created its store")
		p.deniesAStaleEdit(s)
	})
}

func TestTheUsersOwnHooksWorkInASubfolder(t *testing.T) {
	if !enter(t) {
		return
	}
	root := setUp(t)
	root.charter("install", "claude-code", "--user")
	p := *root
	p.dir = root.path("src")
	root.deniesAStaleEdit(p.start(claudeCode{}))
}
