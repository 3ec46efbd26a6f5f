package lifecycle_test

import (
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/fixture"
)

func TestAParentsClaimsStopNoChildAfterItIsContinued(t *testing.T) {
	p := fixture.New(t)
	parent := p.MustStart(charter.Request{Claim: []string{"notes.md"}})
	child := p.MustStart(charter.Request{Parent: parent.ID()})
	lo.Must(parent.Continue(p.Ctx, "", "other"))
	assert.True(t, child.Write("notes.md", "A note.\n").Accepted())
	assert.Equal(t, charter.Rejected, p.MustStart(charter.Request{}).Write("notes.md", "Another.\n"))
}

func TestAChildThatTakesALapsedItemFencesItsParent(t *testing.T) {
	p := fixture.New(t)
	p.Save("work/a.md", "---\nkind: work\n---\nDig.\n")
	parent := p.MustStart(charter.Request{WorkItem: "work/a.md"})
	p.PassTime(charter.DefaultLease + time.Minute)
	p.MustStart(charter.Request{Parent: parent.ID(), WorkItem: "work/a.md"})
	assert.Equal(t, charter.Rejected, parent.Status())
}
