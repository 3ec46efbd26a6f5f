//go:build unix

package checkout

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

var (
	seeds = flag.Uint64("seeds", 2, "how many crowds to run")
	turns = flag.Int("turns", 300, "how many turns each crowd takes")
)

// A crowd is agents and a person who take turns at random, between any two moments of a
// call. Each edit adds a line that is never written twice, so it is plain who had seen what.
type crowd struct {
	*project
	random  *rand.Rand
	members []*member
	lines   int
	counts  map[string]int
}

type member struct {
	*agent
	// copies are the files as it last read them, and saw is all that it has read or written.
	copies map[string]string
	saw    string
	// pending is a call that has yet to be reported, and erased what that has replaced unseen.
	pending *call
	made    bool
	file    string
	erased  []string
}

var crowdFiles = []string{"docs/list.md", "list.txt", "list.py"}

func TestNoEditIsLostInSilence(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := &crowd{project: newProject(t), random: rand.New(rand.NewPCG(seed, 0)), counts: map[string]int{}}
			for _, name := range crowdFiles {
				c.save(name, strings.Join(lo.Times(8, func(int) string { return c.newLine() }), ""))
			}
			c.sh(c.root, "git add -A && git commit -qm Lists")
			c.members = lo.Times(3, func(int) *member { return c.newMember() })
			for range *turns {
				c.turn()
			}
			t.Log(c.counts)
			for _, situation := range []string{"landed", "denied", "saved", "killed"} {
				assert.Positive(t, c.counts[situation], situation)
			}
		})
	}
}

func (c *crowd) newMember() *member { return &member{agent: c.agent(), copies: map[string]string{}} }

func (c *crowd) newLine() string {
	c.lines++
	return fmt.Sprintf("v%d_ = 0\n", c.lines)
}

// change adds a line before another, or in its place.
func (c *crowd) change(text string) (from, to string) {
	all := slices.Collect(strings.Lines(text))
	from = all[c.random.IntN(len(all))]
	return from, c.newLine() + lo.Ternary(c.random.IntN(3) == 0, "", from)
}

func (c *crowd) turn() {
	i, name := c.random.IntN(len(c.members)), crowdFiles[c.random.IntN(len(crowdFiles))]
	switch m, luck := c.members[i], c.random.IntN(30); {
	case luck < 2:
		from, to := c.change(c.text(name))
		// A save that a script's own change follows or goes before cannot be told from that.
		if !slices.ContainsFunc(c.members, func(m *member) bool {
			return m.pending != nil && m.file == name && (m.made || m.pending.payload["tool_name"] != "Write")
		}) {
			c.replace(name, from, to)
			c.counts["saved"]++
		}
	case luck == 2 && len(m.erased) == 0:
		c.kill(i)
	case m.pending != nil && !m.made:
		c.make(m)
	case m.pending != nil:
		c.report(m)
	case m.copies[name] == "" || luck < 10:
		m.copies[name], m.saw = c.text(name), m.saw+c.text(name)
		m.shell("cat " + name)
	default:
		c.begin(m, name)
	}
}

// kill leaves a call unreported. Its run is ended by hand, so that nobody waits for its reservation.
func (c *crowd) kill(i int) {
	require.NoError(c.t, c.RunOf(c.members[i].state()).Cancel(c.t.Context()))
	c.members[i] = c.newMember()
	c.counts["killed"]++
}

func (c *crowd) begin(m *member, name string) {
	if slices.ContainsFunc(c.members, func(other *member) bool { return other.pending != nil && other.file == name && !other.isScripting() }) {
		return // The hook would wait for that.
	}
	from, to := c.change(m.copies[name])
	whole := strings.Replace(m.copies[name], from, to, 1)
	calls := []call{m.writeCall(name, whole), m.shellCall("cat > " + name + " <<'END'\n" + whole + "END"), m.shellCall(script(name, whole))}
	if strings.Contains(c.text(name), from) {
		calls = append(calls, m.editCall(name, from, to), m.shellCall(fmt.Sprintf("echo '%s' >> %s", strings.TrimSpace(c.newLine()), name)))
	}
	next := calls[c.random.IntN(len(calls))]
	if next.ask().denied {
		c.counts["denied"]++
		return
	}
	m.pending, m.made, m.file, m.saw = &next, false, name, m.saw+to
	if next.payload["tool_name"] != "Write" { // Only that tool says what it found.
		c.make(m)
	}
}

func (m *member) isScripting() bool {
	command, _ := m.pending.payload["tool_input"].(fields)["command"].(string)
	return strings.HasPrefix(command, "awk")
}

func (c *crowd) make(m *member) {
	before := c.text(m.file)
	m.pending.make()
	after := c.text(m.file)
	m.made, m.saw = true, m.saw+strings.Join(lo.Without(slices.Collect(strings.Lines(after)), slices.Collect(strings.Lines(before))...), "")
	m.erased = lo.Filter(slices.Collect(strings.Lines(before)), func(line string, _ int) bool {
		return !strings.Contains(after, line) && !strings.Contains(m.saw, line)
	})
	c.counts["landed"]++
}

// report checks the promise: what was replaced unseen is kept, and the run is told.
func (c *crowd) report(m *member) {
	told := m.pending.report().text
	events, err := c.Events(c.t.Context(), 0, 0)
	require.NoError(c.t, err)
	for _, line := range m.erased {
		kept := slices.ContainsFunc(events, func(e charter.Event) bool {
			return e.Type == charter.EventUndone && e.RunID == m.state().ID && strings.Contains(lo.Must(c.Kept(c.t.Context(), e.KeptAs)), line)
		})
		require.True(c.t, kept, "%v erased %q from %s, and was told: %s", m.pending.payload["tool_input"], line, m.file, told)
		if !strings.Contains(c.text(m.file), line) {
			require.Contains(c.t, m.heard, "undid")
		}
		c.counts["undone"]++
	}
	m.pending, m.erased = nil, nil
}
