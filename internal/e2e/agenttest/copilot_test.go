package agenttest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCopilotHearsEverythingOnceWhicheverHooksItRuns(t *testing.T) {
	if !enter(t) {
		return
	}
	for name, hooks := range map[string][]program{"claude-code": {claudeCode{}}, "both": {claudeCode{}, copilot{}}} {
		t.Run(name, func(t *testing.T) {
			p, agent := setUp(t, hooks...), copilot{patches: len(hooks) > 1}
			s := p.start(agent)
			assert.Equal(t, 1, strings.Count(s.context(), "Never log a secret."))
			assert.Contains(t, s.do(s.charter("claim", object{"scope": "src/"})), "Claimed src/")
			s.do(s.read(p.path(api)))

			p.change(api, "one hour", "two hours")
			assert.Equal(t, 1, strings.Count(s.do(s.read(p.path(code))), "+Tokens last two hours."))
			p.change(api, "two hours", "one day")
			edit := s.edit(p.path(api), "Errors have codes.", "Errors have names.")
			assert.Equal(t, 1, strings.Count(s.do(edit), "+Tokens last one day."))
			assert.Contains(t, p.text(api), "Errors have codes.")
			assert.NotContains(t, s.do(edit), "charter:", "its own edit is no news")
			assert.Contains(t, p.text(api), "Errors have names.")

			p.change(api, "one day", "one week")
			assert.Equal(t, 1, strings.Count(s.do(reply{text: "Done."}), "+Tokens last one week."))
			s.finish()
			assert.Equal(t, 5, p.onlyRun(agent).Knows[api])
			assert.Regexp(t, `warning +claude-code .*never fired`, p.charter("doctor"))
		})
	}
}

func TestDoctorKnowsWhatSwitchesCopilotsHooksOff(t *testing.T) {
	if !enter(t) {
		return
	}
	p := setUp(t, copilot{})
	off := func(file string) {
		s := p.start(copilot{})
		assert.NotContains(t, s.context(), "Never log a secret.", file)
		s.finish()
		out, _ := p.command(nil, filepath.Join(p.bin, "charter"), "doctor").Output()
		assert.Regexp(t, `fault +copilot .*`+file, string(out))
	}
	const shared, local, own = ".github/copilot/settings.json", ".github/copilot/settings.local.json", ".github/hooks/charter.json"
	p.saveAt(p.path(shared), `{"disableAllHooks": true}`)
	off(shared)
	p.change(shared, "true", "false")
	p.saveAt(p.path(local), `{"disableAllHooks": true}`)
	off(local)
	p.change(local, "true", "false")
	p.change(own, "{", `{"disableAllHooks": true,`)
	off(own)
}
