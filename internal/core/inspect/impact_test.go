package inspect_test

import (
	"flag"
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
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store/record"
)

// Properties run from a fixed seed, unless -rapid.seed gives another.
func init() { lo.Must0(flag.Set("rapid.seed", "1")) }

func impactOf(p *fixture.Project, scope string) charter.Impact {
	p.T.Helper()
	impact, err := p.Impact(p.Ctx, scope)
	require.NoError(p.T, err)
	return impact
}

func ties(disturbed []charter.AffectedRun) map[string]record.UseKind {
	return lo.SliceToMap(disturbed, func(d charter.AffectedRun) (string, record.UseKind) { return d.RunID, d.Use })
}

func TestImpactNamesWhomAChangeWouldDisturb(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st).Seeded()
		p.Save("plan.md", "---\nid: plan\ndepends_on: shop.md\n---\n")
		p.Save("launch.md", "---\ndepends_on: [plan, launch.md]\n---\n")
		p.MustSubscribe(charter.Subscription{ConsumerID: "watcher", DocumentSelector: "shop.md", Include: charter.IncludeNone})
		reader, writer := p.MustStart(charter.Request{Read: []string{"shop.md#Coupons"}}), p.MustStart(charter.Request{Read: []string{"todo.md"}, Write: []string{"shop.md#Cart"}})
		bystander, watcher := p.MustStart(charter.Request{Read: []string{"shop.md#Payment"}}), p.MustStart(charter.Request{Consumer: "watcher"})
		require.NoError(t, p.MustStart(charter.Request{Consumer: "watcher", Claim: []string{"shop.md#Coupons", "shop.md#Shipping"}}).Cancel(p.Ctx))
		_, err := reader.Claim(p.Ctx, "shop.md#Coupons")
		require.NoError(t, err)
		updates := p.Store.Updates.Load()

		impact := impactOf(p, "shop.md#cart")
		assert.Equal(t, map[string]record.UseKind{reader.ID(): record.UseRelies, writer.ID(): record.UseWrites}, ties(impact.Stopped))
		assert.Equal(t, map[string]record.UseKind{bystander.ID(): record.UseGiven, watcher.ID(): record.UseSubscribed}, ties(impact.Told))
		assert.Equal(t, []string{"plan.md", "launch.md"}, impact.Dependents)
		assert.Len(t, impact.Claims, 1)
		assert.Len(t, impactOf(p, "kind:spec").Claims, 1)
		assert.Empty(t, impactOf(p, "shop.md#Payment").Claims)
		assert.Equal(t, updates, p.Store.Updates.Load(), "it only looks")

		p.PassTime(time.Hour)
		assert.Empty(t, impactOf(p, "shop.md").Claims)
		_, err = p.Impact(p.Ctx, "shop.md#Carts")
		assert.ErrorIs(t, err, charter.ErrInvalid)
	})
}

const unrecognisable = "---\nstatus: void\nowner: nobody\n---\nGone.\n"

// Each scope comes with an edit that changes all that lies in it.
var sweepingEdits = map[string]func(p *fixture.Project){
	"shop.md":   func(p *fixture.Project) { p.Save("shop.md", unrecognisable) },
	"kind:spec": func(p *fixture.Project) { p.Save("shop.md", unrecognisable) },
	"shop.md#Cart": func(p *fixture.Project) {
		p.Save("shop.md", fixture.Changed("ten items", "two items", "One coupon", "No coupon"))
	},
	"shop.md#Coupons": func(p *fixture.Project) { p.Replace("shop.md", "One coupon", "No coupon") },
	"shop.md#Payment": func(p *fixture.Project) { p.Replace("shop.md", "cards", "cash") },
	"shop.md#@status": func(p *fixture.Project) { p.Replace("shop.md", "draft", "final") },
	"shop.md#@owner":  func(p *fixture.Project) { p.Replace("shop.md", "status: draft\n", "status: draft\nowner: sales\n") },
	"todo.md":         func(p *fixture.Project) { p.Save("todo.md", unrecognisable) },
	"notes/new.md":    func(p *fixture.Project) { p.Save("notes/new.md", "# New\n") },
	"notes/": func(p *fixture.Project) {
		p.Remove("notes/old.md")
		p.Save("notes/new.md", "# New\n")
	},
	"src/auth/": func(p *fixture.Project) {
		require.True(p.T, p.MustStart(charter.Request{Consumer: "coder"}).Propose(charter.Proposal{Touched: []string{"src/auth/login.go"}}).Status.Accepted())
	},
}

func TestImpactAgreesWithTheCheckThatFollows(t *testing.T) {
	paths := []string{"shop.md", "shop.md#Cart", "shop.md#Coupons", "shop.md#Shipping", "shop.md#@owner", "*.md#@status", "todo.md", "notes/", "notes/new.md", "src/**/*.go"}
	some := func(rt *rapid.T, name string, of []string) []string {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(of), 0, 2, rapid.ID).Draw(rt, name)
	}
	rapid.Check(t, func(rt *rapid.T) {
		p := fixture.Empty(t, chartertest.SQLite(t))
		p.Save("shop.md", fixture.Shop)
		p.Save("todo.md", fixture.Todo)
		p.Save("notes/old.md", "# Old\n")
		p.Configure("coder", func(*charter.Consumer) {})
		if rapid.IntRange(0, 3).Draw(rt, "mandatory") == 3 {
			require.NoError(rt, p.Require(p.Ctx, "todo.md"))
		}
		runs := lo.Times(4, func(i int) *fixture.Agent {
			name, strict := fmt.Sprint("agent", i), rapid.IntRange(0, 3).Draw(rt, "strict") == 3
			p.Configure(name, func(c *charter.Consumer) { c.Policy.RefuseStale = strict })
			for _, selector := range some(rt, "selectors", append([]string{"kind:spec"}, paths...)) {
				include := rapid.SampledFrom([]charter.Include{charter.IncludeNone, charter.IncludeSummary, charter.IncludeFull}).Draw(rt, "include")
				required := include == charter.IncludeFull && rapid.Bool().Draw(rt, "required")
				p.MustSubscribe(charter.Subscription{ConsumerID: name, DocumentSelector: selector, Include: include, Required: required})
			}
			a := p.NewAgent()
			a.Caps.Mode = rapid.SampledFrom([]charter.Mode{charter.Pull, charter.TaskBoundary}).Draw(rt, "mode")
			a.MustStart(charter.Request{Consumer: name, Read: some(rt, "read", append([]string{"kind:spec"}, paths...)), Write: some(rt, "write", paths)})
			for _, target := range some(rt, "pulled", []string{"shop.md#Payment", "shop.md#Cart", "todo.md"}) {
				a.MustPull(target)
			}
			return a
		})

		scope := rapid.SampledFrom(slices.Sorted(slices.Values(lo.Keys(sweepingEdits)))).Draw(rt, "scope")
		impact := impactOf(p, scope)
		foretold := lo.KeyBy(slices.Concat(impact.Stopped, impact.Told), func(d charter.AffectedRun) string { return d.RunID })
		sweepingEdits[scope](p)
		for _, a := range runs {
			require.Equal(rt, lo.CoalesceOrEmpty(foretold[a.ID()].Status, charter.Fresh), a.Status())
		}
	})
}
