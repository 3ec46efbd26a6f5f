package httpapi_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store/record"
)

func TestImpact(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	f.put("api.md", "# API\n\n## Auth\n\n## Limits\n", 0)
	run := f.consumer("planner").begin(`{"read": ["api.md#Auth"]}`)

	assert.Equal(t, []charter.AffectedRun{{RunID: run.first.RequestID, ConsumerID: "planner", Status: charter.RefreshRequired, Use: record.UseRelies}},
		ok[charter.Impact](f.admin.call("GET /impact/api.md%23Auth", "")).Stopped)
	assert.Len(t, ok[charter.Impact](f.admin.call("GET /impact/api.md%23Limits", "")).Told, 1)
	f.admin.call("GET /impact/api.md%23Oauth", "").expect(http.StatusUnprocessableEntity)
}

func TestADeclarationIsATarget(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	f.put("auth.py", "def renew(): pass\n\ndef close(): pass\n", 0)
	r := f.consumer("coder").begin(`{"read": ["auth.py#renew"]}`)
	assert.Len(t, ok[charter.Impact](f.admin.call("GET /impact/auth.py%23renew", "")).Stopped, 1)
	assert.Empty(t, ok[charter.Impact](f.admin.call("GET /impact/auth.py%23close", "")).Stopped)
	r.call("POST /pull", `{"target": "auth.py#renew"}`).expect(http.StatusOK)
	r.write("auth.py#renew", "def renew(hours): pass").expect(http.StatusOK)
	assert.Equal(t, "def renew(hours): pass\n\n", ok[charter.Excerpt](f.admin.call("GET /documents/auth.py%23renew", "")).Text)
}
