package compat_test

import (
	"bytes"
	"context"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/backup"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/pgtest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/postgres"
	"github.com/charter/charter/store/sqlite"
)

var write = flag.Bool("write", false, "add the fixtures of the current format to testdata")

const (
	sqliteFile = "sqlite.db"
	dumpFile   = "postgres.sql"
	exportFile = "export.jsonl"
	// dumpSchema stands in a dump for the schema that it is loaded into.
	dumpSchema = "charter_fixture"
)

func TestReleasedFormatsHaveFixtures(t *testing.T) {
	changelog := string(lo.Must(os.ReadFile("../../../CHANGELOG.md")))
	formats, released := regexp.MustCompile(`Store format (\d+), export format (\d+)`), 0
	for section := range strings.SplitSeq(changelog, "\n## ") {
		if found := formats.FindStringSubmatch(section); found != nil && !strings.HasPrefix(section, "Unreleased") {
			assert.DirExists(t, fmt.Sprintf("testdata/store%s-export%s", found[1], found[2]), "add it with: go test ./internal/e2e/compat -write")
			released++
		}
	}
	assert.Positive(t, released)
}

func TestCurrentFormatHoldsTheStory(t *testing.T) {
	path := filepath.Join(t.TempDir(), sqliteFile)
	st := lo.Must(sqlite.Open(t.Context(), path))
	beginStory(t, st)
	var export bytes.Buffer
	contents := lo.Must(charter.New(st, nil).Export(t.Context(), &export))
	require.NoError(t, st.Close())
	require.Len(t, contents.Counts, reflect.TypeFor[charter.Batch]().NumField()-2, "every field of a batch but Remove and NewRuns must be in the story and in the export")

	format := formatOf(t, path)
	assert.Contains(t, string(lo.Must(os.ReadFile("../../../CHANGELOG.md"))), fmt.Sprintf("Store format %d, export format %d", format, backup.ExportFormat))
	dir := filepath.Join("testdata", fmt.Sprintf("store%d-export%d", format, backup.ExportFormat))
	if *write {
		require.NoDirExists(t, dir, "fixtures are never replaced; if this format was not released, remove the folder first")
		files := map[string][]byte{sqliteFile: lo.Must(os.ReadFile(path)), exportFile: export.Bytes(), dumpFile: dumpOf(t, export.Bytes())}
		require.NoError(t, os.MkdirAll(dir, 0o777))
		for name, content := range files {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o666))
		}
	}
	finishStory(t, charter.New(restored(t, export.Bytes()), nil))
}

func TestEveryFormatOpens(t *testing.T) {
	for _, dir := range lo.Must(filepath.Glob("testdata/*")) {
		read := func(name string) []byte { return lo.Must(os.ReadFile(filepath.Join(dir, name))) }
		want := lo.Must(charter.New(restored(t, read(exportFile)), nil).Export(t.Context(), io.Discard))

		for name, open := range map[string]func(*testing.T, []byte) charter.Store{sqliteFile: copied, dumpFile: loaded, exportFile: restored} {
			t.Run(filepath.Base(dir)+"/"+name, func(t *testing.T) {
				st := open(t, read(name))
				checkClaimsAreIndexed(t, st)
				c := charter.New(st, nil)
				_, err := c.Verify(t.Context())
				require.NoError(t, err)
				assert.Equal(t, want, lo.Must(c.Export(t.Context(), io.Discard)), "the three hold the same")
				finishStory(t, c)
				_, err = c.Verify(t.Context())
				assert.NoError(t, err)
			})
		}
	}
}

func checkClaimsAreIndexed(t *testing.T, st charter.Store) {
	require.NoError(t, st.View(t.Context(), func(ctx context.Context, r store.Reader) error {
		claims, err := r.Claims(ctx, store.ClaimQuery{})
		assert.NotEmpty(t, claims)
		for _, c := range claims {
			assert.Contains(t, lo.Must(r.Claims(ctx, store.ClaimQuery{Near: c.Ends()})), c)
		}
		return err
	}))
}

func restored(t *testing.T, export []byte) charter.Store {
	st := chartertest.SQLite(t)
	_, err := charter.New(st, nil).Restore(t.Context(), bytes.NewReader(export))
	require.NoError(t, err)
	return st
}

// placeOf puts a SQLite file or a Postgres dump where it can be opened, as it is.
func placeOf(t *testing.T, name string, fixture []byte) string {
	if name == sqliteFile {
		path := filepath.Join(t.TempDir(), sqliteFile)
		require.NoError(t, os.WriteFile(path, fixture, 0o600))
		return path
	}
	url := pgtest.URL(t)
	conn := lo.Must(pgx.Connect(t.Context(), url))
	_, err := conn.Exec(t.Context(), strings.ReplaceAll(string(fixture), dumpSchema, conn.Config().RuntimeParams["search_path"]))
	require.NoError(t, err)
	require.NoError(t, conn.Close(t.Context()))
	return url
}

func isPostgres(place string) bool { return strings.HasPrefix(place, "postgres") }

func open(ctx context.Context, place string) (charter.Store, error) {
	if isPostgres(place) {
		return postgres.OpenExisting(ctx, place)
	}
	return sqlite.OpenExisting(ctx, place)
}

func opened(t *testing.T, place string) charter.Store {
	st, err := open(t.Context(), place)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, st.Close()) })
	return st
}

func copied(t *testing.T, file []byte) charter.Store { return opened(t, placeOf(t, sqliteFile, file)) }

func loaded(t *testing.T, dump []byte) charter.Store { return opened(t, placeOf(t, dumpFile, dump)) }

func formatOf(t *testing.T, path string) (format int) {
	db := lo.Must(sql.Open("sqlite", path))
	require.NoError(t, db.QueryRowContext(t.Context(), "SELECT max(version) FROM charter_migrations").Scan(&format))
	require.NoError(t, db.Close())
	return format
}

// dumpNoise matches comments, psql's commands, and settings that vary with the
// server's version.
var dumpNoise = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog\.set_config.*|)\n`)

func dumpOf(t *testing.T, export []byte) []byte {
	url := pgtest.URL(t)
	st := lo.Must(postgres.Open(t.Context(), url))
	lo.Must(charter.New(st, nil).Restore(t.Context(), bytes.NewReader(export)))
	require.NoError(t, st.Close())

	server, schema, _ := strings.Cut(url, "search_path=") // which pg_dump does not take
	cmd := exec.CommandContext(t.Context(), "pg_dump", "--inserts", "--no-owner", "--no-privileges", "--schema", schema, strings.TrimRight(server, "?&"))
	cmd.Stderr = t.Output()
	dump, err := cmd.Output()
	require.NoError(t, err)
	return bytes.ReplaceAll(dumpNoise.ReplaceAll(dump, nil), []byte(schema), []byte(dumpSchema))
}
