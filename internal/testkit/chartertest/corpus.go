package chartertest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// An Edit is what one commit of the corpus did to one file.
type Edit struct{ Path, Old, New string }

// A Fork is two edits that were made from one text.
type Fork struct{ Base, Ours, Theirs string }

// History returns the commits of the corpus in CHARTER_CORPUS, oldest first. With
// no corpus it skips the test.
func History(t testing.TB) (commits [][]Edit) {
	t.Helper()
	for _, commit := range corpusLines[struct{ Changes []Edit }](t, "history.jsonl") {
		for i, e := range commit.Changes {
			commit.Changes[i] = Edit{e.Path, blob(t, e.Old), blob(t, e.New)}
		}
		commits = append(commits, commit.Changes)
	}
	return commits
}

// Forks is like [History], for the corpus's pairs of edits.
func Forks(t testing.TB) []Fork {
	t.Helper()
	forks := corpusLines[Fork](t, "merges.jsonl")
	for i, f := range forks {
		forks[i] = Fork{blob(t, f.Base), blob(t, f.Ours), blob(t, f.Theirs)}
	}
	return forks
}

func corpusLines[Row any](t testing.TB, name string) (rows []Row) {
	for line := range bytes.Lines(corpusFile(t, name)) {
		var row Row
		require.NoError(t, json.Unmarshal(line, &row))
		rows = append(rows, row)
	}
	return rows
}

func blob(t testing.TB, name string) string { return string(corpusFile(t, "blobs/"+name)) }

func corpusFile(t testing.TB, name string) []byte {
	corpus := os.Getenv("CHARTER_CORPUS")
	if corpus == "" {
		t.Skip("set CHARTER_CORPUS to a folder of real edits; see docs/limits.md")
	}
	content, err := os.ReadFile(filepath.Join(corpus, name))
	require.NoError(t, err)
	return content
}
