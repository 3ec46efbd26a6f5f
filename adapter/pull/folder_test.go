package pull_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
)

// filesIn returns the content of each file below dir, by its path.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[name] = string(lo.Must(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	}))
	return files
}

func attaching(docs map[string]string) charter.Request {
	return charter.Request{Consumer: "agent", Attach: lo.Keys(docs)}
}

func TestDocumentsCannotCollideWithTheLayout(t *testing.T) {
	docs := map[string]string{"packet.txt": "a\n", "manifest.json": "b", "index.txt": "", "entries/1.text.txt": "d\n", "specs/é pi.md": api}
	folder := pull.Folder{Dir: filepath.Join(t.TempDir(), "new")}
	_, first := start(t, project(t, docs), attaching(docs), folder)

	files := filesIn(t, folder.Path(first.Manifest))
	for id, text := range docs {
		assert.Equal(t, text, files["documents/"+id])
	}
	assert.Len(t, files, len(docs)+3)
	assert.Equal(t, first.Text, files["packet.txt"])
	var manifest charter.Manifest
	require.NoError(t, json.Unmarshal([]byte(files["manifest.json"]), &manifest))
	assert.Equal(t, first.Manifest.ManifestSHA256, manifest.ManifestSHA256)
}

func TestIDsThatCannotBeFilesAreAmongTheEntries(t *testing.T) {
	docs := map[string]string{"notes": "a\n", "notes/today": "b\n", strings.Repeat("n", 300): "c\n", "sub/.Git/config": "d\n"}
	folder := pull.Folder{Dir: t.TempDir()}
	_, first := start(t, project(t, docs), attaching(docs), folder)

	files := filesIn(t, folder.Path(first.Manifest))
	found := map[string]string{}
	for line := range strings.Lines(files["index.txt"]) {
		name, description, _ := strings.Cut(line, "\t")
		found[strings.TrimSuffix(strings.TrimPrefix(description, "text of "), ", version 1\n")] = files[name]
	}
	assert.Equal(t, docs, found)
	assert.NotContains(t, files, "documents/sub/.Git/config")
}

func TestOnlyAWholeTextLiesUnderItsID(t *testing.T) {
	long := api + strings.Repeat("A line of the document.\n", 200)
	ctx, c := t.Context(), project(t, map[string]string{"api.md": long})
	folder := pull.Folder{Dir: t.TempDir(), MaxBytes: 3000}
	s, _ := start(t, c, charter.Request{Consumer: "agent", Attach: []string{"api.md"}}, folder)
	require.NotNil(t, lo.Must(s.Refresh(ctx, nil)))
	put(t, c, "api.md", long+"More.\n")
	require.NotNil(t, lo.Must(s.Refresh(ctx, nil)))
	lo.Must(s.Outline(ctx, "api.md"))
	lo.Must(s.Read(ctx, "api.md#Auth"))

	names := lo.Filter(lo.Keys(filesIn(t, filepath.Join(folder.Dir, s.ID()))), func(name string, _ int) bool { return strings.Count(name, "/") > 1 })
	assert.ElementsMatch(t, []string{
		"0001/entries/1.part.txt", "0002/entries/1.part.txt", "0003/entries/1.diff.txt", "0004/entries/1.outline.txt", "0005/entries/1.span.txt",
	}, names)
}

func TestALinkDoesNotLeadOutOfTheFolder(t *testing.T) {
	ctx, c := t.Context(), project(t, map[string]string{"api.md": api})
	s, _ := start(t, c, request, nil)
	folder, outside := pull.Folder{Dir: t.TempDir()}, t.TempDir()
	if err := os.Symlink(outside, filepath.Join(folder.Dir, s.ID())); err != nil {
		t.Skipf("no symbolic links here: %v", err)
	}

	_, err := lo.Must(pull.Resume(ctx, c, s.ID(), folder)).Read(ctx, "api.md")
	require.ErrorContains(t, err, folder.Dir)
	assert.Empty(t, filesIn(t, outside))
	assert.Empty(t, lo.Must(s.Explain(ctx)).Knows)
}

func TestAFolderRefusesWhatItCannotLayOut(t *testing.T) {
	docs := map[string]string{"api.md": api}
	s, first := start(t, project(t, docs), attaching(docs), nil)
	require.ErrorIs(t, pull.Folder{}.Deliver(t.Context(), first), charter.ErrInvalid)
	stored := lo.Must(s.Packet(t.Context(), first.Manifest.ID))
	require.ErrorIs(t, pull.Folder{Dir: t.TempDir()}.Deliver(t.Context(), stored), charter.ErrInvalid)
}
