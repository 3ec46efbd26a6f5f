package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s sandbox) diagnosisOf(subject string, wantCode int) diagnosis {
	s.t.Helper()
	o := s.call("doctor", "--json")
	require.Equal(s.t, wantCode, o.code, o)
	findings := decoded[checkup](s.t, o.stdout).Findings
	for _, d := range findings {
		assert.Equal(s.t, d.Level == levelOK, d.Remedy == "", d)
	}
	return lo.KeyBy(findings, func(d diagnosis) string { return d.Subject })[subject]
}

func TestDoctorFindsThatHooksCannotFindCharter(t *testing.T) {
	s := seeded(t)
	s.env = append(s.env, "PATH="+filepath.Dir(lo.Must(exec.LookPath("git"))))
	assert.Equal(t, levelWarning, s.diagnosisOf("PATH", 0).Level, "nothing calls it yet")
	assert.Contains(t, s.ok("install", "cursor"), pathStep)
	assert.Equal(t, levelFault, s.diagnosisOf("PATH", exitError).Level)
}

func TestDoctorFindsAMissingHome(t *testing.T) {
	s := newSandbox(t)
	s.save("project/docs/api.md", "# API\n")
	s.env = append(s.env, storeVariable+"="+filepath.Join(s.dir, "store.db"))
	s.in("project").ok("init", "docs")
	require.NoError(t, os.RemoveAll(filepath.Join(s.dir, "project")))
	d := s.diagnosisOf("documents", exitError)
	assert.Equal(t, levelFault, d.Level)
	assert.Contains(t, d.Message, "project")
}
