package charter_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store/record"
)

func (p *project) impact(scope string) charter.Impact {
	p.t.Helper()
	impact, err := p.Impact(p.ctx, scope)
	require.NoError(p.t, err)
	return impact
}

func ties(disturbed []charter.AffectedRun) map[string]record.UseKind {
	return lo.SliceToMap(disturbed, func(d charter.AffectedRun) (string, record.UseKind) { return d.RunID, d.Use })
}

func TestImpactNamesWhomAChangeWouldDisturb(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := emptyProject(t, st).seeded()
		p.put("plan.md", "---\nid: plan\ndepends_on: shop.md\n---\n")
		p.put("launch.md", "---\ndepends_on: [plan, launch.md]\n---\n")
		p.subscribe(charter.Subscription{ConsumerID: "watcher", DocumentSelector: "shop.md", Include: charter.IncludeNone})
		reader, writer := p.start(request{Read: list{"shop.md#Coupons"}}), p.start(request{Read: list{"todo.md"}, Write: list{"shop.md#Cart"}})
		bystander, watcher := p.start(request{Read: list{"shop.md#Payment"}}), p.start(request{Consumer: "watcher"})
		require.NoError(t, p.start(request{Consumer: "watcher", Claim: list{"shop.md#Coupons", "shop.md#Shipping"}}).Cancel(p.ctx))
		_, err := reader.Claim(p.ctx, "shop.md#Coupons")
		require.NoError(t, err)
		updates := p.store.updates.Load()

		impact := p.impact("shop.md#cart")
		assert.Equal(t, map[string]record.UseKind{reader.ID(): record.UseRelies, writer.ID(): record.UseWrites}, ties(impact.Stopped))
		assert.Equal(t, map[string]record.UseKind{bystander.ID(): record.UseGiven, watcher.ID(): record.UseSubscribed}, ties(impact.Told))
		assert.Equal(t, list{"plan.md", "launch.md"}, impact.Dependents)
		assert.Len(t, impact.Claims, 1)
		assert.Len(t, p.impact("kind:spec").Claims, 1)
		assert.Empty(t, p.impact("shop.md#Payment").Claims)
		assert.Equal(t, updates, p.store.updates.Load(), "it only looks")

		p.wait(time.Hour)
		assert.Empty(t, p.impact("shop.md").Claims)
		_, err = p.Impact(p.ctx, "shop.md#Carts")
		assert.ErrorIs(t, err, charter.ErrInvalid)
	})
}

func ExampleCharter_Impact() {
	ctx := context.Background()
	c, discard := openExample(ctx)
	defer discard()
	lo.Must(c.Start(ctx, charter.Request{Consumer: "planner", Read: []string{"api.md#Auth"}}, toModel))

	for _, scope := range []string{"api.md#Auth", "api.md#Billing"} {
		impact := lo.Must(c.Impact(ctx, scope))
		fmt.Printf("%s would stop %d and tell %d\n", scope, len(impact.Stopped), len(impact.Told))
	}
	// Output:
	// api.md#Auth would stop 1 and tell 0
	// api.md#Billing would stop 0 and tell 1
}

const unrecognisable = "---\nstatus: void\nowner: nobody\n---\nGone.\n"

// Each scope comes with an edit that changes all that lies in it.
var sweepingEdits = map[string]func(p *project){
	"shop.md":         func(p *project) { p.put("shop.md", unrecognisable) },
	"kind:spec":       func(p *project) { p.put("shop.md", unrecognisable) },
	"shop.md#Cart":    func(p *project) { p.put("shop.md", changed("ten items", "two items", "One coupon", "No coupon")) },
	"shop.md#Coupons": func(p *project) { p.edit("shop.md", "One coupon", "No coupon") },
	"shop.md#Payment": func(p *project) { p.edit("shop.md", "cards", "cash") },
	"shop.md#@status": func(p *project) { p.edit("shop.md", "draft", "final") },
	"shop.md#@owner":  func(p *project) { p.edit("shop.md", "status: draft\n", "status: draft\nowner: sales\n") },
	"todo.md":         func(p *project) { p.put("todo.md", unrecognisable) },
	"notes/new.md":    func(p *project) { p.put("notes/new.md", "# New\n") },
	"notes/": func(p *project) {
		p.remove("notes/old.md")
		p.put("notes/new.md", "# New\n")
	},
	"src/auth/": func(p *project) {
		require.True(p.t, p.start(request{Consumer: "coder"}).propose(charter.Proposal{Touched: list{"src/auth/login.go"}}).Status.Accepted())
	},
}

func TestImpactAgreesWithTheCheckThatFollows(t *testing.T) {
	paths := list{"shop.md", "shop.md#Cart", "shop.md#Coupons", "shop.md#Shipping", "shop.md#@owner", "*.md#@status", "todo.md", "notes/", "notes/new.md", "src/**/*.go"}
	some := func(rt *rapid.T, name string, of list) list {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(of), 0, 2, rapid.ID).Draw(rt, name)
	}
	rapid.Check(t, func(rt *rapid.T) {
		p := emptyProject(t, chartertest.SQLite(t))
		p.put("shop.md", shop)
		p.put("todo.md", todo)
		p.put("notes/old.md", "# Old\n")
		p.consumer("coder", func(*charter.Consumer) {})
		if rapid.IntRange(0, 3).Draw(rt, "mandatory") == 3 {
			require.NoError(rt, p.Require(p.ctx, "todo.md"))
		}
		runs := lo.Times(4, func(i int) *agent {
			name, strict := fmt.Sprint("agent", i), rapid.IntRange(0, 3).Draw(rt, "strict") == 3
			p.consumer(name, func(c *charter.Consumer) { c.Policy.RefuseStale = strict })
			for _, selector := range some(rt, "selectors", append(list{"kind:spec"}, paths...)) {
				include := rapid.SampledFrom([]charter.Include{charter.IncludeNone, charter.IncludeSummary, charter.IncludeFull}).Draw(rt, "include")
				required := include == charter.IncludeFull && rapid.Bool().Draw(rt, "required")
				p.subscribe(charter.Subscription{ConsumerID: name, DocumentSelector: selector, Include: include, Required: required})
			}
			a := p.newAgent()
			a.caps.Mode = rapid.SampledFrom([]charter.Mode{charter.Pull, charter.TaskBoundary}).Draw(rt, "mode")
			a.start(request{Consumer: name, Read: some(rt, "read", append(list{"kind:spec"}, paths...)), Write: some(rt, "write", paths)})
			for _, target := range some(rt, "pulled", list{"shop.md#Payment", "shop.md#Cart", "todo.md"}) {
				a.pull(target)
			}
			return a
		})

		scope := rapid.SampledFrom(slices.Sorted(slices.Values(lo.Keys(sweepingEdits)))).Draw(rt, "scope")
		impact := p.impact(scope)
		foretold := lo.KeyBy(slices.Concat(impact.Stopped, impact.Told), func(d charter.AffectedRun) string { return d.RunID })
		sweepingEdits[scope](p)
		for _, a := range runs {
			require.Equal(rt, lo.CoalesceOrEmpty(foretold[a.ID()].Status, fresh), a.check())
		}
	})
}
