package backup_test

import (
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store"
)

// jsonValue finds each field's value: a string, a flat list or a bare word.
var jsonValue = regexp.MustCompile(`":("(?:[^"\\]|\\.)*"|\[[^\]{]*\]|[\w.-]+)`)

// FuzzRestore offers its input as a file, and as one value of a real export whose
// sums it then mends. Whatever is accepted must be safe to use.
func FuzzRestore(f *testing.F) {
	sample := string(lo.Must(os.ReadFile("../../e2e/compat/testdata/store1-export1/export.jsonl")))
	values := lo.Reject(jsonValue.FindAllStringSubmatchIndex(sample, -1), func(at []int, _ int) bool { return strings.HasSuffix(sample[:at[0]], `"sum`) })
	for i, input := range []string{
		"0", "1", "-1", "9223372036854775807", "null", "true", `""`, `"menu.md#Drinks"`, `["","{"]`, `"9999-12-31T23:59:59-23:00"`,
		`{"charterExport":1}` + "\n" + `{"sum":"","project":{}}`, "\xff\xfe{\x00",
	} {
		f.Add(uint16(i*len(values)/12), input)
	}
	st := chartertest.SQLite(f)

	f.Fuzz(func(t *testing.T, pick uint16, input string) {
		at := values[int(pick)%len(values)]
		for _, file := range []string{input, resealed(input), resealed(sample[:at[2]] + input + sample[at[3]:])} {
			err := st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
				c := charter.New(withinTx{Store: st, tx: tx}, nil)
				if _, err := c.Restore(ctx, strings.NewReader(file)); err == nil {
					_, err = c.Export(ctx, io.Discard)
					require.NoError(t, err)
					useEverything(ctx, c)
				} else if !errors.Is(err, charter.ErrInvalid) {
					return err
				}
				return fixture.ErrLost
			})
			require.ErrorIs(t, err, fixture.ErrLost)
		}
	})
}

// withinTx is a store inside one transaction, which is faster to undo than a
// new store is to make.
type withinTx struct {
	charter.Store
	tx store.Tx
}

func (s withinTx) View(ctx context.Context, fn func(context.Context, store.Reader) error) error {
	return fn(ctx, s.tx)
}

func (s withinTx) Update(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	return fn(ctx, s.tx)
}

// useEverything may get errors, and must not panic.
func useEverything(ctx context.Context, c *charter.Charter) {
	sink := charter.NewTransport(charter.Capabilities{Adapter: "fuzz", Mode: charter.Pull}, func(context.Context, charter.Packet) error { return nil })
	_ = c.Track(ctx, func([]charter.Tracked) ([]charter.Tracked, error) { return nil, nil })
	docs, _ := c.Documents(ctx, charter.Listing{Deleted: true})
	for _, doc := range docs {
		_, _ = c.History(ctx, doc.ID, 0, 0)
		_, _ = c.Diff(ctx, doc.ID, 0, 0)
	}
	runs, _ := c.Runs(ctx, charter.RunQuery{})
	for _, state := range runs {
		run, err := c.Run(ctx, state.ID)
		if err != nil {
			continue
		}
		e, _ := run.Explain(ctx)
		lo.ForEach(append(e.History, e.Freshness), func(f charter.RunFreshness, _ int) { f.Report() })
		_, _ = run.Claims(ctx)
		_, _ = run.Omissions(ctx, "")
		_, _ = c.Start(ctx, charter.Request{Consumer: state.ConsumerID, Replaces: state.ID}, sink)
		_, _ = run.Rebase(ctx, sink)
		chain, _ := run.Manifests(ctx, 0, 0)
		_ = run.Acknowledge(ctx, lo.LastOrEmpty(chain).PacketID)
		_, _ = run.Refresh(ctx, sink, nil)
		_, _ = run.ApplyRebase(ctx, nil)
		_, _ = run.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: "menu.md#Drinks", Text: "## Drinks\n"}}, Touched: []string{"src/till.go"}})
		_, _ = run.Refresh(ctx, sink, &charter.RefreshOptions{Full: true})
		_ = run.Cancel(ctx)
	}
	_, _ = c.Prune(ctx, 0, nil)
}
