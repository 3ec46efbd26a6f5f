package httpapi_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store/sqlite"
)

type board struct {
	Stamp string
	Runs  []struct {
		Run       charter.RunState
		Steps     int
		Freshness charter.RunFreshness
		Refusal   *charter.RunFreshness
	}
}

func (c client) boardAfter(last board) board {
	c.t.Helper()
	return ok[board](c.call("GET /board?unless="+last.Stamp, ""))
}

func TestTheBoardTellsOfManifestsAndFreshness(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		f := serve(t, st, &httpapi.Options{Heartbeat: patience})
		planner, coder := f.consumer("planner"), f.consumer("coder")
		f.put("spec.md", "one\n", 0)
		b := f.admin.boardAfter(board{})
		assert.Empty(t, b.Runs)

		r := planner.begin(`{"attach": ["spec.md"]}`)
		b = f.admin.boardAfter(b)
		require.Len(t, b.Runs, 1)
		assert.Equal(t, r.first.RequestID, b.Runs[0].Run.ID)
		assert.Equal(t, 1, b.Runs[0].Steps)
		assert.Equal(t, charter.Fresh, b.Runs[0].Freshness.Status)
		assert.Zero(t, b.Runs[0].Run.Progress)
		assert.Len(t, planner.boardAfter(board{}).Runs, 1)
		assert.Empty(t, coder.boardAfter(board{}).Runs)

		f.put("spec.md", "two\n", 1)
		b = f.admin.boardAfter(b)
		assert.Equal(t, charter.RefreshRequired, b.Runs[0].Freshness.Status)
		assert.Nil(t, b.Runs[0].Refusal)

		r.write("plan.md", "plan\n").refusal()
		b = f.admin.boardAfter(b)
		assert.NotNil(t, b.Runs[0].Refusal)

		r.acknowledge(ok[delivery](r.call("POST /refresh", "")))
		b = f.admin.boardAfter(b)
		assert.Equal(t, 2, b.Runs[0].Steps)
		assert.Equal(t, charter.Fresh, b.Runs[0].Freshness.Status)

		r.call("POST /cancel", "").expect(http.StatusNoContent)
		assert.Empty(t, f.admin.boardAfter(b).Runs)
	})
}

// direct serves requests without a network, which a synctest bubble cannot wait on.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d.ServeHTTP(w, r)
	return w.Result(), nil
}

func TestTheBoardWaitsForAChangeAHeartbeatOrTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		st, err := sqlite.Open(t.Context(), ":memory:")
		require.NoError(t, err)
		defer func() { assert.NoError(t, st.Close()) }()
		c := charter.New(st, nil)
		api := httpapi.New(c, nil)
		_, secret, err := c.CreateToken(t.Context(), charter.Token{Role: charter.TokenAdmin})
		require.NoError(t, err)
		admin := client{t: t, http: &http.Client{Transport: direct{api}}, base: "http://charter.test", secret: secret}
		admin.call("PATCH /consumers/planner", `{}`).expect(http.StatusOK)

		b := admin.boardAfter(board{})
		wait := func() time.Duration {
			began := time.Now()
			b = admin.boardAfter(b)
			return time.Since(began)
		}
		assert.Equal(t, 5*time.Second, wait())

		time.AfterFunc(1100*time.Millisecond, func() { admin.start(`{"consumer": "planner"}`) })
		assert.Equal(t, 1200*time.Millisecond, wait())
		assert.Len(t, b.Runs, 1)

		time.AfterFunc(time.Second, api.Close)
		assert.Equal(t, time.Second, wait())
	})
}
