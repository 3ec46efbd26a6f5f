package charter_test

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
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

func (p *project) export() string {
	p.t.Helper()
	var file strings.Builder
	_, err := p.Export(p.ctx, &file)
	require.NoError(p.t, err)
	return file.String()
}

func (p *project) restore(file string) error {
	_, err := p.Restore(p.ctx, strings.NewReader(file))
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
			from, to := emptyProject(t, stores[0](t)).seeded(), emptyProject(t, stores[1](t))
			_, secret := lo.Must2(from.CreateToken(from.ctx, charter.Token{Role: charter.TokenReader}))
			a := from.start(request{Read: list{"todo.md"}, Write: list{"shop.md#Cart"}, Claim: list{"shop.md#Cart"}})
			from.edit("shop.md", "Monday", "Friday")
			keyed := charter.Proposal{Key: "k", Writes: []charter.Write{{Target: "shop.md", Text: changed("ten", "nine")}}}
			first := a.propose(keyed)
			from.edit("todo.md", "Nothing", "Everything")
			require.Equal(t, refresh, a.write("shop.md", changed("ten", "eight")))
			a.outcome = charter.ErrAcknowledgeLater
			pending := a.refreshWith(charter.RefreshOptions{})

			file := from.export()
			require.NoError(t, to.restore(file))
			assert.Equal(t, file, to.export())
			assert.Equal(t, file, resealed(file))

			a = &agent{Run: lo.Must(to.Run(to.ctx, a.ID())), p: to, caps: a.caps}
			_, err := to.Authenticate(to.ctx, secret)
			assert.NoError(t, err)
			assert.ErrorContains(t, to.newAgent().tryStart(request{Claim: list{"shop.md"}}), a.ID())
			assert.Equal(t, first, a.propose(keyed))
			assert.Equal(t, refresh, a.check(), "a pending packet is unseen")
			assert.Equal(t, pending.Text, lo.Must(a.Packet(to.ctx, pending.Manifest.ID)).Text)
			require.NoError(t, a.Acknowledge(to.ctx, pending.Manifest.PacketID))
			assert.True(t, a.applyRebase().Accepted())
			assert.Equal(t, changed("ten", "eight", "Monday", "Friday"), to.text("shop.md"))
		})
	}
}

func TestAnExportOfManyBatches(t *testing.T) {
	from := newProject(t)
	for i := range 3 {
		from.put(fmt.Sprintf("big%d.txt", i), strings.Repeat(fmt.Sprint(i, "\x01é 🛒 <\"\\u0041>\n"), 60_000))
	}
	file := from.export()
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		to := emptyProject(t, st)
		empty := to.export()
		assert.ErrorContains(t, to.restore(file[:len(file)-10]), "cut short")
		assert.Equal(t, empty, to.export(), "the batches before the error are undone")
		require.NoError(t, to.restore(file))
		assert.Equal(t, sha256.Sum256([]byte(file)), sha256.Sum256([]byte(to.export())))
	})
}

func TestAnExportAsPeopleMoveIt(t *testing.T) {
	from := newProject(t)
	from.put("café.md", "Crème brûlée 🍮\n")
	file := from.export()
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
			to := emptyProject(t, chartertest.SQLite(t))
			require.NoError(t, to.restore(moved))
			assert.Equal(t, file, to.export())
		})
	}
}

func TestRestoreRefusesABadFile(t *testing.T) {
	from := newProject(t)
	from.start(request{Read: list{"todo.md"}, Write: list{"todo.md"}}).write("shop.md", "Closed.\n")
	file := from.export()
	lines := slices.Collect(strings.Lines(file))
	pick := func(parts ...[]string) string { return strings.Join(slices.Concat(parts...), "") }
	forged := func(from, to string) string { return resealed(strings.Replace(file, from, to, 1)) }

	to := emptyProject(t, chartertest.SQLite(t))
	empty := to.export()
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
		{"a time with an offset", forged(`Z","actor"`, `-23:00","actor"`), "line 5 of the export holds a bad event (its CreatedAt is not in UTC)"},
		{"a NUL", forged(`"owner"`, `"\u0000"`), "NUL"},
		{"a wrong hash", forged("ten items", "six items"), "does not match its hash"},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := to.restore(c.file)
			assert.ErrorIs(t, err, charter.ErrInvalid)
			assert.ErrorContains(t, err, c.want)
			assert.Equal(t, empty, to.export())
		})
	}

	_, err := to.Restore(to.ctx, io.MultiReader(strings.NewReader(file[:500]), iotest.ErrReader(errLost)))
	assert.ErrorIs(t, err, errLost)
}

// endlessLine never gives a line's end.
type endlessLine struct{}

var filler = bytes.Repeat([]byte("x"), 64<<10)

func (endlessLine) Read(p []byte) (int, error) { return copy(p, filler), nil }

func TestRestoreRefusesAnEndlessLine(t *testing.T) {
	p := emptyProject(t, chartertest.SQLite(t))
	_, err := p.Restore(p.ctx, io.MultiReader(strings.NewReader(`{"charterExport":1}`+"\n"), endlessLine{}))
	assert.ErrorIs(t, err, charter.ErrInvalid)
	assert.ErrorContains(t, err, "line 2 of the export is over the limit")
}

func TestRestoreNeedsAnEmptyStore(t *testing.T) {
	file := newProject(t).export()
	for name, fill := range map[string]func(*project){
		"a document": func(p *project) { p.put("a.md", "A\n") },
		"a consumer": func(p *project) { p.consumer("planner", nil) },
		"a token":    func(p *project) { _, _ = lo.Must2(p.CreateToken(p.ctx, charter.Token{Role: charter.TokenAdmin})) },
		"a policy":   func(p *project) { lo.Must0(p.SetPolicy(p.ctx, func(p *charter.Policy) { p.RefuseStale = true })) },
	} {
		p := emptyProject(t, chartertest.SQLite(t))
		fill(p)
		before := p.export()
		assert.ErrorContains(t, p.restore(file), "not empty", name)
		assert.Equal(t, before, p.export(), name)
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
		p := emptyProject(t, st).seeded()
		p.put("long.txt", strings.Repeat("More than a buffer holds.\n", 5000))
		before := p.export()
		w := &interruptedWriter{first: func() error {
			p.edit("todo.md", "Nothing", "Something")
			return nil
		}}
		lo.Must(p.Export(p.ctx, w))
		assert.Equal(t, before, w.String())

		_, err := p.Export(p.ctx, &interruptedWriter{first: func() error { return errLost }})
		assert.ErrorIs(t, err, errLost)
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
	assert.ErrorContains(t, emptyProject(t, chartertest.SQLite(t)).restore(file.String()), "cut short")
	assert.Contains(t, file.String(), "Rotten.", "what could be read is there to salvage")
}

// A reconnectingStore runs each view twice, as after a lost connection.
type reconnectingStore struct{ charter.Store }

func (s reconnectingStore) View(ctx context.Context, fn func(context.Context, store.Reader) error) error {
	return errors.Join(s.Store.View(ctx, fn), s.Store.View(ctx, fn))
}

func TestExportDoesNotStartOver(t *testing.T) {
	p := newProject(t)
	_, err := charter.New(reconnectingStore{p.store}, nil).Export(p.ctx, io.Discard)
	assert.ErrorIs(t, err, charter.ErrUnavailable)
}

func TestRestoredLeasesKeepTheirEnd(t *testing.T) {
	from, to := newProject(t), emptyProject(t, chartertest.SQLite(t))
	from.start(request{Claim: list{"shop.md"}, Lease: time.Hour})
	require.NoError(t, to.restore(from.export()))
	assert.Equal(t, lo.Must(from.Claims(from.ctx)), lo.Must(to.Claims(to.ctx)))
	to.wait(time.Hour)
	assert.Empty(t, lo.Must(to.Claims(to.ctx)))
}
