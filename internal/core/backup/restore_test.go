package backup_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

func export(p *fixture.Project) string {
	p.T.Helper()
	var file strings.Builder
	_, err := p.Export(p.Ctx, &file)
	require.NoError(p.T, err)
	return file.String()
}

func restore(p *fixture.Project, file string) error {
	_, err := p.Restore(p.Ctx, strings.NewReader(file))
	return err
}

// resealed gives an edited export right sums and a right trailer. It is written
// from docs/operations.md, so it checks that too.
func resealed(file string) string {
	header, rest, _ := strings.Cut(file, "\n")
	out, hash, counts := header+"\n", sha256.New(), map[string]int{}
	seal := func(entry string) {
		hash.Write([]byte(entry))
		out += fmt.Sprintf(`{"sum":"%x",%s`+"\n", hash.Sum(nil)[:8], entry)
	}
	for line := range strings.SplitSeq(rest, "\n") {
		if _, entry, ok := strings.Cut(line, ","); ok && !strings.HasPrefix(entry, `"end"`) {
			kind, _, _ := strings.Cut(entry, ":")
			counts[kind]++
			seal(entry)
		}
	}
	members := lo.MapToSlice(counts, func(kind string, n int) string { return fmt.Sprint(kind, ":", n) })
	slices.Sort(members)
	seal(fmt.Sprintf(`"end":{"counts":{%s},"sha256":"%x"}}`, strings.Join(members, ","), hash.Sum(nil)))
	return out
}

func TestAnOpenRunGoesOnInAnotherStore(t *testing.T) {
	for name, stores := range map[string][2]func(testing.TB) charter.Store{
		"sqlite to sqlite":   {chartertest.SQLite, chartertest.SQLite},
		"sqlite to postgres": {chartertest.SQLite, chartertest.Postgres},
		"postgres to sqlite": {chartertest.Postgres, chartertest.SQLite},
	} {
		t.Run(name, func(t *testing.T) {
			from, to := fixture.Empty(t, stores[0](t)).Seeded(), fixture.Empty(t, stores[1](t))
			_, secret := lo.Must2(from.CreateToken(from.Ctx, charter.Token{Role: charter.TokenReader}))
			a := from.MustStart(charter.Request{Read: []string{"todo.md"}, Write: []string{"shop.md#Cart"}, Claim: []string{"shop.md#Cart"}})
			from.Replace("shop.md", "Monday", "Friday")
			keyed := charter.Proposal{Key: "k", Writes: []charter.Write{{Target: "shop.md", Text: fixture.Changed("ten", "nine")}}}
			first := a.Propose(keyed)
			from.Replace("todo.md", "Nothing", "Everything")
			require.Equal(t, charter.RefreshRequired, a.Write("shop.md", fixture.Changed("ten", "eight")))
			a.Outcome = charter.ErrAcknowledgeLater
			pending := a.RefreshWith(charter.RefreshOptions{})

			file := export(from)
			require.NoError(t, restore(to, file))
			assert.Equal(t, file, export(to))
			assert.Equal(t, file, resealed(file))

			a = &fixture.Agent{Run: lo.Must(to.Run(to.Ctx, a.ID())), Project: to, Caps: a.Caps}
			_, err := to.Authenticate(to.Ctx, secret)
			assert.NoError(t, err)
			assert.ErrorContains(t, to.NewAgent().TryStart(charter.Request{Claim: []string{"shop.md"}}), a.ID())
			assert.Equal(t, first, a.Propose(keyed))
			assert.Equal(t, charter.RefreshRequired, a.Status(), "a pending packet is unseen")
			assert.Equal(t, pending.Text, lo.Must(a.Packet(to.Ctx, pending.Manifest.ID)).Text)
			require.NoError(t, a.Acknowledge(to.Ctx, pending.Manifest.PacketID))
			assert.True(t, a.MustApplyRebase().Accepted())
			assert.Equal(t, fixture.Changed("ten", "eight", "Monday", "Friday"), to.Text("shop.md"))
		})
	}
}

func TestAnExportOfManyBatches(t *testing.T) {
	from := fixture.New(t)
	for i := range 3 {
		from.Save(fmt.Sprintf("big%d.txt", i), strings.Repeat(fmt.Sprint(i, "\x01é 🛒 <\"\\u0041>\n"), 60_000))
	}
	file := export(from)
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		to := fixture.Empty(t, st)
		empty := export(to)
		assert.ErrorContains(t, restore(to, file[:len(file)-10]), "cut short")
		assert.Equal(t, empty, export(to), "the batches before the error are undone")
		require.NoError(t, restore(to, file))
		assert.Equal(t, sha256.Sum256([]byte(file)), sha256.Sum256([]byte(export(to))))
	})
}

func TestAnExportAsPeopleMoveIt(t *testing.T) {
	from := fixture.New(t)
	from.Save("café.md", "Crème brûlée 🍮\n")
	file := export(from)
	crlf := strings.ReplaceAll(file, "\n", "\r\n")
	utf16 := func(order unicode.Endianness, s string) string {
		return lo.Must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s))
	}
	for name, moved := range map[string]string{
		"CRLF":                crlf,
		"byte-order mark":     "\ufeff" + file,
		"no final newline":    strings.TrimSuffix(file, "\n"),
		"blank lines":         file + "\r\n\n",
		"UTF-16, big end":     utf16(unicode.BigEndian, file),
		"PowerShell redirect": utf16(unicode.LittleEndian, lo.Must(charmap.CodePage437.NewDecoder().String(crlf))),
	} {
		t.Run(name, func(t *testing.T) {
			to := fixture.Empty(t, chartertest.SQLite(t))
			require.NoError(t, restore(to, moved))
			assert.Equal(t, file, export(to))
		})
	}
}

func TestRestoreRefusesABadFile(t *testing.T) {
	from := fixture.New(t)
	a := from.MustStart(charter.Request{Read: []string{"todo.md"}, Write: []string{"todo.md"}})
	a.MustPull("todo.md")
	a.Write("shop.md", "Closed.\n")
	file := export(from)
	lines := slices.Collect(strings.Lines(file))
	pick := func(parts ...[]string) string { return strings.Join(slices.Concat(parts...), "") }
	forged := func(from, to string) string { return resealed(strings.Replace(file, from, to, 1)) }

	to := fixture.Empty(t, chartertest.SQLite(t))
	empty := export(to)
	for _, c := range []struct{ name, file, want string }{
		{"empty", "", "the export is empty"},
		{"another kind of file", "SQLite format 3\x00" + strings.Repeat("\x00", 5000), "line 1 is not the header"},
		{"newer", strings.Replace(file, `:2}`, `:3,"more":true}`, 1), "line 1 of the export gives format 3, from a newer Charter"},
		{"cut at a line's end", pick(lines[:5]), "line 6 of the export is missing"},
		{"cut within a line", pick(lines[:5]) + lines[5][:40], "line 6 of the export is incomplete"},
		{"edited", strings.Replace(file, "owner", "other", 1), "line 5 of the export does not match its sum"},
		{"reordered", pick(lines[:2], lines[3:4], lines[2:3], lines[4:]), "line 3 of the export does not match its sum"},
		{"a line lost", pick(lines[:6], lines[7:]), "line 7 of the export does not match its sum"},
		{"two in one", file + file, fmt.Sprintf("line %d of the export follows the trailer", len(lines)+1)},

		// The rest have right sums, as if another program had written them.
		{"a repeat", resealed(pick(lines[:3], lines[2:])), "line 4 of the export holds a text that is repeated"},
		{"unknown kind", forged(`"consumer":`, `"customer":`), `unknown kind "customer"`},
		{"unknown field", forged(`"actor":`, `"actress":`), `line 5 of the export holds a bad event (json: unknown field "actress")`},
		{"bad phase", forged(`"phase":"open"`, `"phase":"ajar"`), "not a phase"},
		{"bad scope", forged(`"read":["todo.md"]`, `"read":["{"]`), "holds a bad run"},
		{"bad target", forged(`"target":"shop.md"`, `"target":"./shop.md"`), "holds a bad verdict"},
		{"bad part", forged(`"via":"start","version":1`, `"via":"start","version":1,"part":{"end":-1}`), "out of range"},
		{"a quote past the end", forged(`"quotes":[`, `"quotes":[9999,`), "does not match its manifest"},
		{"a given version that there is not", forged(`"todo.md":1},"runner"`, `"todo.md":7},"runner"`), "cannot have"},
		{"a time with an offset", forged(`Z","actor"`, `-23:00","actor"`), "line 5 of the export holds a bad event (its CreatedAt is not in UTC)"},
		{"a NUL", forged(`"owner"`, `"\u0000"`), "NUL"},
		{"a wrong hash", forged("ten items", "six items"), "does not match its hash"},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := restore(to, c.file)
			assert.ErrorIs(t, err, charter.ErrInvalid)
			assert.ErrorContains(t, err, c.want)
			assert.Equal(t, empty, export(to))
		})
	}

	_, err := to.Restore(to.Ctx, io.MultiReader(strings.NewReader(file[:500]), iotest.ErrReader(fixture.ErrLost)))
	assert.ErrorIs(t, err, fixture.ErrLost)
}

// endlessLine never gives a line's end.
type endlessLine struct{}

var filler = bytes.Repeat([]byte("x"), 64<<10)

func (endlessLine) Read(p []byte) (int, error) { return copy(p, filler), nil }

func TestRestoreRefusesAnEndlessLine(t *testing.T) {
	p := fixture.Empty(t, chartertest.SQLite(t))
	_, err := p.Restore(p.Ctx, io.MultiReader(strings.NewReader(`{"charterExport":1}`+"\n"), endlessLine{}))
	assert.ErrorIs(t, err, charter.ErrInvalid)
	assert.ErrorContains(t, err, "line 2 of the export is over the limit")
}

func TestRestoreNeedsAnEmptyStore(t *testing.T) {
	file := export(fixture.New(t))
	for name, fill := range map[string]func(*fixture.Project){
		"a document": func(p *fixture.Project) { p.Save("a.md", "A\n") },
		"a consumer": func(p *fixture.Project) { p.Configure("planner", nil) },
		"a token": func(p *fixture.Project) {
			_, _ = lo.Must2(p.CreateToken(p.Ctx, charter.Token{Role: charter.TokenAdmin}))
		},
		"a policy": func(p *fixture.Project) {
			lo.Must0(p.SetPolicy(p.Ctx, func(p *charter.Policy) { p.RefuseStale = true }))
		},
	} {
		p := fixture.Empty(t, chartertest.SQLite(t))
		fill(p)
		before := export(p)
		assert.ErrorContains(t, restore(p, file), "not empty", name)
		assert.Equal(t, before, export(p), name)
	}
}

// interruptedWriter calls first before its first write.
type interruptedWriter struct {
	bytes.Buffer
	first func() error
}

func (w *interruptedWriter) Write(p []byte) (int, error) {
	if w.Len() == 0 {
		if err := w.first(); err != nil {
			return 0, err
		}
	}
	return w.Buffer.Write(p)
}

func TestExportIsOneSnapshot(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		p := fixture.Empty(t, st).Seeded()
		p.Save("long.txt", strings.Repeat("More than a buffer holds.\n", 5000))
		before := export(p)
		w := &interruptedWriter{first: func() error {
			p.Replace("todo.md", "Nothing", "Something")
			return nil
		}}
		lo.Must(p.Export(p.Ctx, w))
		assert.Equal(t, before, w.String())

		_, err := p.Export(p.Ctx, &interruptedWriter{first: func() error { return fixture.ErrLost }})
		assert.ErrorIs(t, err, fixture.ErrLost)
	})
}

func TestADamagedStoreGivesNoBackup(t *testing.T) {
	st := chartertest.SQLite(t)
	require.NoError(t, st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
		return tx.Write(ctx, charter.Batch{Texts: []record.Text{{SHA256: "0", Body: "Rotten.\n"}}})
	}))
	var file strings.Builder
	_, err := charter.New(st, nil).Export(t.Context(), &file)
	assert.ErrorIs(t, err, charter.ErrDamaged)
	assert.ErrorContains(t, restore(fixture.Empty(t, chartertest.SQLite(t)), file.String()), "cut short")
	assert.Contains(t, file.String(), "Rotten.", "what could be read is there to salvage")
}

// A reconnectingStore runs each view twice, as after a lost connection.
type reconnectingStore struct{ charter.Store }

func (s reconnectingStore) View(ctx context.Context, fn func(context.Context, store.Reader) error) error {
	return errors.Join(s.Store.View(ctx, fn), s.Store.View(ctx, fn))
}

func TestExportDoesNotStartOver(t *testing.T) {
	p := fixture.New(t)
	_, err := charter.New(reconnectingStore{p.Store}, nil).Export(p.Ctx, io.Discard)
	assert.ErrorIs(t, err, charter.ErrUnavailable)
}

func TestRestoredLeasesKeepTheirEnd(t *testing.T) {
	from, to := fixture.New(t), fixture.Empty(t, chartertest.SQLite(t))
	from.MustStart(charter.Request{Claim: []string{"shop.md"}, Lease: time.Hour})
	require.NoError(t, restore(to, export(from)))
	assert.Equal(t, lo.Must(from.Claims(from.Ctx)), lo.Must(to.Claims(to.Ctx)))
	to.PassTime(time.Hour)
	assert.Empty(t, lo.Must(to.Claims(to.Ctx)))
}
