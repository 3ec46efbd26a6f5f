package hook_test

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/charter/charter/store/record"
)

func TestAnAgentKeepsItsItemOnANewBranchAndDoesNotCompleteItByLeaving(t *testing.T) {
	p := newProject(t)
	p.save("docs/tasks/dig.md", "---\nstatus: To Do\n---\nDig a hole.\n")
	state := func() record.WorkState { return lo.Must(p.Queue(t.Context())).Items[0].State }
	a := p.agent("one")
	a.step()
	lo.Must(a.run().TakeItem(t.Context(), "docs/tasks/dig.md"))

	p.git("switch", "-c", "dig")
	a.step()
	assert.Equal(t, "dig", a.explain().Run.Branch)
	assert.Equal(t, "docs/tasks/dig.md", a.explain().Run.WorkItemID)
	assert.Equal(t, record.WorkClaimed, state())

	a.read("docs/tasks/dig.md")
	a.fire("SessionEnd", object{})
	assert.Equal(t, record.WorkReady, state())
}
