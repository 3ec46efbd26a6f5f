//go:build unix

package taskboundary_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/taskboundary"
)

func TestSilenceReplacesNoText(t *testing.T) {
	for out, script := range map[string]string{"api.md": "true", "api.md#Auth": "echo"} {
		t.Run(out, func(t *testing.T) {
			p := newProject(t)
			before := p.text("api.md")
			p.task.Out, p.task.Retries = out, 1
			_, err := p.run(t.Context(), script)
			require.ErrorIs(t, err, charter.ErrInvalid)
			assert.Regexp(t, "printed nothing.*CHARTER_OUT", err)
			assert.NotErrorAs(t, err, new(*taskboundary.OutputError))
			assert.Equal(t, before, p.text("api.md"))
			assert.Len(t, p.runs(), 1)
		})
	}
}

func TestSilentProgramsFilesAreKept(t *testing.T) {
	p := newProject(t)
	p.task.Out = "plan.md"
	_, err := p.run(t.Context(), `echo Precious > "$CHARTER_OUT/new.md"`)
	kept, ok := errors.AsType[*taskboundary.OutputError](err)
	require.True(t, ok, err)
	t.Cleanup(func() { _ = os.RemoveAll(kept.Dir) })
	assert.FileExists(t, filepath.Join(kept.Dir, "out", "new.md"))
}

func TestDocumentMayBeEmptyOnPurpose(t *testing.T) {
	for out, script := range map[string]string{"plan.md": `: > "$CHARTER_OUT/plan.md"`, "new.md": "true"} {
		t.Run(out, func(t *testing.T) {
			p := newProject(t)
			p.task.Out = out
			f, err := p.run(t.Context(), script)
			require.NoError(t, err)
			assert.Contains(t, f.Written, out)
			assert.Empty(t, p.text(out))
		})
	}
}
