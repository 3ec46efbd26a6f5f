package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPruneAsksOnATerminal(t *testing.T) {
	s := seeded(t)
	run := s.start()
	s.ok("cancel", run)
	answer := func(keys string) string {
		term := s.onTerminal("prune", "--older-than", "0")
		assert.Contains(t, term.await("[y/N]"), short(run))
		term.press(keys)
		return term.finish().stdout
	}
	assert.Contains(t, answer("\n"), "Nothing was removed")
	assert.NotContains(t, answer(ctrlC), "Removed")
	s.ok("explain", run)
	assert.Contains(t, answer("y\n"), "Removed 1 ended run")
	assert.Equal(t, exitError, s.call("explain", run).code)
}

func TestImportDoesNotWaitAtATerminal(t *testing.T) {
	assert.Equal(t, exitUsage, newSandbox(t).onTerminal("import").finish().code)
}
