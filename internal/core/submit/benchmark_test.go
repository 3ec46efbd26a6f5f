package submit_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store"
)

var stores = []struct {
	name string
	open func(testing.TB) charter.Store
}{{"sqlite", chartertest.SQLiteFile}, {"postgres", chartertest.Postgres}}

func timed(fn func()) time.Duration {
	start := time.Now()
	fn()
	return time.Since(start)
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// BenchmarkCheck takes turns between a small project and a large one. In each,
// the run relies on every document, and ten have changed since it started.
func BenchmarkCheck(b *testing.B) {
	for _, store := range stores {
		b.Run(store.name, func(b *testing.B) {
			agents := lo.Map([]int{1_000, 100_000}, func(count, _ int) *fixture.Agent {
				p := fixture.Empty(b, store.open(b))
				p.ImportMany(count)
				p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "**"})
				a := p.MustStart(charter.Request{Read: []string{"docs/"}, Budget: 4 << 10})
				for i := range 10 {
					p.Replace(fixture.ManyID(i*97), "Some", "Other")
				}
				return a
			})
			var times [2][]time.Duration
			for b.Loop() {
				for i, a := range agents {
					times[i] = append(times[i], timed(func() {
						f, _ := a.Check(b.Context())
						require.Len(b, f.ChangedRelevantDocuments, 10)
					}))
				}
			}
			b.ReportMetric(median(times[0])/1e6, "ms@1k")
			b.ReportMetric(median(times[1])/median(times[0]), "100k/1k")
		})
	}
}

// BenchmarkSharedCommit compares 64 submits at once with the same one by one.
func BenchmarkSharedCommit(b *testing.B) {
	for _, store := range stores {
		b.Run(store.name, func(b *testing.B) {
			p := fixture.Empty(b, store.open(b))
			p.Configure("agent", nil)
			agents := lo.Times(64, func(int) *fixture.Agent { return p.MustStart(charter.Request{}) })
			round := 0
			submit := func(i int) {
				if _, err := agents[i].Submit(p.Ctx, fixture.Writing(fmt.Sprint(i, ".md"), fmt.Sprintln("Round", round))); err != nil {
					b.Error(err)
				}
			}
			var serial, shared []time.Duration
			for b.Loop() {
				round++
				serial = append(serial, timed(func() {
					for i := range agents {
						submit(i)
					}
				}))
				round++
				shared = append(shared, timed(func() {
					var wg sync.WaitGroup
					for i := range agents {
						wg.Go(func() { submit(i) })
					}
					wg.Wait()
				}))
			}
			b.ReportMetric(median(serial)/median(shared), "serial/shared")
		})
	}
}

// BenchmarkHostile times whole calls on input that is at or past the limits.
func BenchmarkHostile(b *testing.B) {
	p := fixture.Empty(b, chartertest.SQLiteFile(b))
	p.Configure("agent", nil)
	const cycle = 1000
	p.ImportAll(lo.Times(cycle, func(i int) store.Import {
		return store.Import{DocumentID: fixture.ManyID(i), Content: fmt.Appendf(nil, "---\ndepends_on: %s\n---\n", fixture.ManyID((i+1)%cycle))}
	}))
	aliases := "---\na0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		aliases += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	putting := func(text string) func(int) error {
		return func(round int) error {
			_, err := p.Put(p.Ctx, charter.Edit{DocumentID: fmt.Sprint(len(text), "/", round, ".md"), Text: text})
			return err
		}
	}
	starting := func(req charter.Request) func(int) error {
		return func(int) error { return p.NewAgent().TryStart(req) }
	}
	submitting := func(proposal charter.Proposal) func(int) error {
		a := p.MustStart(charter.Request{})
		return func(int) error { return lo.T2(a.Submit(p.Ctx, proposal)).B }
	}
	full := strings.Repeat("x", charter.MaxDocumentSize)

	for _, c := range []struct {
		name    string
		refused bool
		call    func(round int) error
	}{
		{"document too large", true, putting(full + "x")},
		{"front matter too large", true, putting("---\n" + strings.Repeat("a: b\n", 1<<18) + "---\n")},
		{"too many headings", true, putting(strings.Repeat("# h\n", 1<<20))},
		{"too many links", true, putting("---\ndepends_on: [" + strings.Repeat("a, ", 2*charter.MaxScopes) + "]\n---\n")},
		{"deep nesting", true, putting(strings.Repeat("> - ", 1<<20) + "x\n# h\n")},
		{"proposal too large", true, submitting(charter.Proposal{Writes: lo.Times(5, func(i int) charter.Write { return charter.Write{Target: fmt.Sprint(i), Text: full} })})},
		{"too many paths", true, submitting(charter.Proposal{Touched: lo.Times(charter.MaxPaths+1, fixture.ManyID)})},
		{"summary too long", true, submitting(charter.Proposal{Summary: full})},
		{"id too long", true, submitting(charter.Proposal{Touched: []string{full}})},
		{"too many scopes", true, starting(charter.Request{Read: lo.Times(charter.MaxScopes+1, fixture.ManyID)})},
		{"too many braces", true, starting(charter.Request{Read: []string{strings.Repeat("{a,b*}", 100)}})},
		{"many stars", false, starting(charter.Request{Read: []string{strings.Repeat("**/*{0,1}*", 6)}})},
		{"100,000 headings", false, putting(strings.Repeat("## Heading\n", 100_000))},
		{"YAML aliases", false, putting(aliases + "depends_on: *a59\n---\n")},
		{"cycle of depends_on", false, starting(charter.Request{Attach: []string{fixture.ManyID(0)}})},
	} {
		b.Run(c.name, func(b *testing.B) {
			for round := 0; b.Loop(); round++ {
				err := c.call(round)
				require.Equal(b, c.refused, err != nil, "%.200v", err)
			}
		})
	}
}
