package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStartCountsWhatIsLeftOutAsThePacketDoes(t *testing.T) {
	s := seeded(t)
	for i := range 5 {
		s.put(fmt.Sprintf("long%d.md", i), "# Long\n\n## Part\n\n"+strings.Repeat("Words.\n", 200))
	}
	s.put("linked.md", "---\ndepends_on: [missing.md]\n---\n")
	o := s.call("start", "agent", "--budget", "900", "--attach", "linked.md")
	note := regexp.MustCompile(`documents left out: (\d+)`).FindStringSubmatch(o.stdout)
	require.NotNil(t, note, o.stdout)
	assert.Contains(t, o.stderr, fmt.Sprintf(", %d outlined, %s left out)", strings.Count(o.stdout, "outline of"), note[1]))
}
