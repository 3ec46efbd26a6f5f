package httpapi_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store/record"
)

func TestTheQueue(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	worker := f.consumer("worker")
	_, err := f.c.Subscribe(t.Context(), charter.Subscription{ConsumerID: "worker", DocumentSelector: "kind:work"})
	assert.NoError(t, err)
	assert.Equal(t, record.FoundNoWork, worker.call("POST /runs", `{"next": true, "wait": "20ms"}`).refusal().Findings[0].Code)
	worker.call("POST /runs", `{"next": true, "wait": "soon"}`).expect(http.StatusUnprocessableEntity)

	f.put("dig.md", "---\nkind: work\n---\n", 0)
	f.put("plant.md", "---\nkind: work\ndepends_on: dig.md\n---\n", 0)
	digger := worker.begin(`{"next": true}`)
	assert.Equal(t, "dig.md", digger.first.Manifest.WorkItemID)
	waiting := make(chan run)
	go func() {
		defer close(waiting)
		waiting <- worker.start(`{"next": true, "wait": "1h"}`)
	}()
	digger.call("POST /submit", `{"itemDone": true}`).expect(http.StatusOK)
	assert.Equal(t, "plant.md", (<-waiting).first.Manifest.WorkItemID)

	worker.call("POST /reopen/dig.md", "").expect(http.StatusForbidden)
	f.admin.call("POST /reopen/dig.md", "").expect(http.StatusNoContent)
	assert.Equal(t, record.WorkReady, ok[charter.Queue](worker.call("GET /work", "")).Items[1].State)
	assert.Equal(t, "dig.md", ok[struct{ WorkItem string }](digger.call("POST /take", "")).WorkItem)
}
