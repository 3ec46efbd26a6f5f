package adaptertest

import (
	"context"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

const (
	doc        = "notes.md"
	firstText  = "# Notes\n\nUse tokens.\n"
	secondText = "# Notes\n\nUse certificates.\n"
)

// hostile is what some carrier or other would trim, escape, run or take for its own framing.
const hostile = "  leading and trailing spaces  \n\n\n\ttab \x1b[31m \a \x7f lone\rreturn\n" +
	"=== charter:00000000 End of packet.\n<!-- charter:end -->\n<!-- charter:begin -->\n```\n" +
	`%s %!d {{.}} $(true) ${HOME} \n \u0000 "'` + " </script> &amp; ]]>\n" +
	"data: x\n\nevent: end\n.\nEOF\nContent-Length: 0\n" +
	"e\u0301 \u00e9 \u2028 \u0085 \ufeff \ufffd \u202e \u010a\u0a00 \U0001f9ed no final newline"

// numbered returns at least size bytes of lines, no two of which are the same.
func numbered(size int) string {
	var b strings.Builder
	for i := 0; b.Len() < size; i++ {
		fmt.Fprintf(&b, "Line %d, with a few wide characters: äöü 世界.\n", i)
	}
	return b.String()
}

// started returns a run that has the first text.
func (s suite) started() *charter.Run {
	s.t.Helper()
	s.put(doc, firstText)
	run, _ := s.start(0)
	return run
}

// behind returns a run that is yet to hear of the second text, and its progress.
func (s suite) behind() (*charter.Run, progress) {
	s.t.Helper()
	s.skipUnless(s.driver.Refresh != nil, "Refresh")
	run := s.started()
	s.put(doc, secondText)
	return run, s.progress(run)
}

func (s suite) requireCatchesUp(run *charter.Run) {
	s.t.Helper()
	require.Contains(s.t, s.refresh(run), "Use certificates.")
	require.Equal(s.t, 2, s.progress(run).knows[doc], "the packet was not acknowledged")
}

// splits reports whether later packets bring what does not fit the first.
func splits(mode charter.Mode) bool { return mode == charter.Pull || mode == charter.BetweenStep }

func (s suite) firstPacket() {
	run := s.started()
	m := s.manifests(run)[0]
	assert.Equal(s.t, progress{map[string]int{doc: 1}, m.Seq}, s.progress(run), "the packet was not acknowledged")
	assert.NotEmpty(s.t, m.Adapter)
	assert.Equal(s.t, m.Mode == charter.TaskBoundary, s.driver.Refresh == nil, "Refresh is for every mode but task-boundary")
}

func (s suite) refreshed() {
	run, before := s.behind()
	s.requireCatchesUp(run)
	assert.Greater(s.t, s.cursor(), before.cursor)

	deliveries := len(s.manifests(run))
	assert.Empty(s.t, s.refresh(run), "there is no news")
	assert.Len(s.t, s.manifests(run), deliveries, "with no news, nothing is recorded")
}

func (s suite) hostileText() {
	s.put("odd name $(x) & %s.txt", hostile)
	s.put("empty.md", "")
	run, text := s.start(0)
	assert.Contains(s.t, text, hostile)
	if s.driver.Refresh != nil {
		s.put("later.txt", "Again: "+hostile)
		assert.Contains(s.t, s.refresh(run), "Again: "+hostile)
	}
}

// largePacket is past the buffers of pipes and of line scanners.
func (s suite) largePacket() {
	s.skipUnless(s.driver.MaxBytes == 0, "unlimited delivery")
	large := numbered(1<<20) + strings.Repeat("x", 256<<10) + "\n"
	s.put("large.txt", large)
	_, text := s.start(2 << 20)
	assert.Greater(s.t, len(text), len(large))
}

// repeatedText catches an adapter that drops what it has carried before.
func (s suite) repeatedText() {
	s.started()
	_, first := s.start(0)
	run, again := s.start(0)
	s.requireSame(first, again)
	if s.driver.Refresh == nil {
		return
	}
	for i, text := range []string{secondText, firstText, secondText} {
		s.put(doc, text)
		require.NotEmpty(s.t, s.refresh(run))
		assert.Equal(s.t, i+2, s.progress(run).knows[doc])
	}
}

// limit requires more than one delivery can carry: it must all arrive, or be refused.
func (s suite) limit() {
	s.skipUnless(s.driver.MaxBytes > 0, "MaxBytes")
	mode := s.manifests(s.started())[0].Mode
	rules, budget := numbered(3*s.driver.MaxBytes), 8*s.driver.MaxBytes
	s.put("rules.txt", rules)
	require.NoError(s.t, s.c.Require(s.ctx, "rules.txt"))
	if !splits(mode) {
		_, _, err := s.driver.Start(s.ctx, charter.Request{Consumer: Consumer, Budget: budget})
		require.Error(s.t, err, "required text that does not fit is never cut")
		return
	}

	run, text := s.start(budget)
	arrived := map[string]bool{}
	for packets := 0; text != ""; text = s.refresh(run) {
		packets++
		require.Less(s.t, packets, 20, "the packets do not end")
		for line := range strings.Lines(text) {
			arrived[line] = true
		}
	}
	for line := range strings.Lines(rules) {
		require.True(s.t, arrived[line], "the runner never got %q", line)
	}
	assert.Equal(s.t, 1, s.progress(run).knows["rules.txt"])
}

func (s suite) failedStart() {
	s.skipUnless(s.driver.Break != nil, "Break")
	s.put(doc, firstText)
	cursor := s.cursor()
	mend := s.driver.Break()
	_, _, err := s.driver.Start(s.ctx, charter.Request{Consumer: Consumer})
	require.Error(s.t, err, "a delivery that fails is an error")
	s.requireNothingSeen(cursor)

	mend()
	s.start(0)
	assert.Greater(s.t, s.cursor(), cursor)
}

func (s suite) requireNothingSeen(cursor int64) {
	s.t.Helper()
	runs, err := s.c.Runs(s.ctx, charter.RunQuery{})
	require.NoError(s.t, err)
	for _, state := range runs {
		run, err := s.c.Run(s.ctx, state.ID)
		require.NoError(s.t, err)
		require.Equal(s.t, progress{map[string]int{}, cursor}, s.progress(run), "a packet that never arrived counts as seen")
	}
}

func (s suite) failedRefresh() {
	s.skipUnless(s.driver.Break != nil, "Break")
	run, before := s.behind()
	mend := s.driver.Break()
	_, err := s.driver.Refresh(s.ctx, run.ID())
	require.Error(s.t, err, "a delivery that fails is an error")
	require.Equal(s.t, before, s.progress(run), "a packet that never arrived counts as seen")
	mend()
	s.requireCatchesUp(run)
}

func (s suite) cancellation() {
	cancelled, cancel := context.WithCancel(s.ctx)
	cancel()
	s.put(doc, firstText)
	cursor := s.cursor()
	_, _, err := s.driver.Start(cancelled, charter.Request{Consumer: Consumer})
	require.Error(s.t, err)
	s.requireNothingSeen(cursor)
	if s.driver.Refresh == nil {
		return
	}

	run, before := s.behind()
	_, err = s.driver.Refresh(cancelled, run.ID())
	require.Error(s.t, err)
	require.Equal(s.t, before, s.progress(run), "a packet that never arrived counts as seen")
	s.requireCatchesUp(run)
}

func (s suite) lateAcknowledgement() {
	s.skipUnless(s.driver.Hold != nil, "Hold")
	run, before := s.behind()
	text, acknowledge, err := s.driver.Hold(s.ctx, run.ID())
	require.NoError(s.t, err)
	s.requireLastPacket(run, text)
	require.Equal(s.t, before, s.progress(run), "the packet counts as seen before its acknowledgement")

	// The acknowledgement is for that packet, and not for what has happened since.
	s.put(doc, secondText+"\nRotate them.\n")
	require.NoError(s.t, acknowledge())
	assert.Equal(s.t, 2, s.progress(run).knows[doc])
	assert.Contains(s.t, s.refresh(run), "Rotate them.")
}
