package agenttest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Calls of one reply were all written before the model saw the result of any.
func TestNewsDoesNotCountForTheRestOfAReply(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p *project, agent program) {
		s := p.start(agent)
		for _, file := range []string{api, plan, code} {
			s.do(s.read(p.path(file)))
		}
		edits := s.edit(p.path(plan), "Ship in May.", "Ship in June.")
		edits.also = []reply{s.edit(p.path(code), "const hours = 0", "const hours = 1")}
		before := p.text(plan) + p.text(code)

		p.change(api, "one hour", "two hours")
		assert.Contains(t, s.do(edits), "+Tokens last two hours.")
		assert.Equal(t, before, p.text(plan)+p.text(code), "the first denial does not clear the way for the second edit")

		p.change(api, "two hours", "one day")
		lookAndEdit := s.shell("true")
		lookAndEdit.also = edits.also
		assert.Contains(t, s.do(lookAndEdit), "+Tokens last one day.")
		assert.Equal(t, before, p.text(plan)+p.text(code), "nor does news after another tool")

		s.do(edits)
		assert.Contains(t, p.text(plan), "June")
		assert.Contains(t, p.text(code), "hours = 1")
		s.finish()
	})
}
