package shell_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/charter/charter/internal/text/shell"
)

func summary(c shell.Command) string {
	kinds := map[shell.Kind]string{
		shell.Replace: "replace", shell.Append: "append", shell.Copy: "copy", shell.Move: "move", shell.Delete: "delete",
		shell.Revert: "revert", shell.Configure: "configure",
	}
	return strings.Join(lo.Compact(append(lo.Map(c.Writes, func(w shell.Write, _ int) string {
		return strings.Join(strings.Fields(fmt.Sprint(kinds[w.Kind], " ", w.From.Name, " ", w.Path.Name)), " ")
	}), lo.Ternary(c.Opaque, "opaque", ""))), "; ")
}

func TestPowerShell(t *testing.T) {
	for command, want := range map[string]string{
		`Get-Content .\docs\api.md | Select-Object -First 5 2>$null`:                  "",
		`gci -Recurse | Where-Object { $_.Name -like '*.md' } # > a.md`:               "",
		`Remove-Item a.md -WhatIf; New-Item -ItemType Directory out`:                  "",
		`Set-Content -Value 'a > b; c' -Path docs\api.md`:                             "replace docs/api.md",
		`(Get-Content docs\api.md -Raw) -replace 'a','b' | set-content docs\api.md`:   "replace docs/api.md",
		"@'\nrm it's > x\n'@ | Out-File -Encoding utf8 'my docs\\it''s.md'":           "replace my docs/it's.md",
		`"more" >> docs\api.md; Add-Content a.md "x"; 1..3 | Out-File b.md -Append`:   "append docs/api.md; append a.md; append b.md; opaque",
		"cd docs; Remove-Item -Force `\n a.md, ..\\b.md":                              "delete docs/a.md; delete b.md",
		`cd docs; Set-Content C:\work\a.md x`:                                         "replace C:/work/a.md",
		`Copy-Item -Destination docs\b.md a.md; Rename-Item docs\b.md c.md`:           "copy a.md docs/b.md; move docs/b.md docs/c.md",
		`git.exe checkout -- docs\api.md && & C:\bin\charter.exe require docs\api.md`: "revert docs/api.md; configure .",
		`$text = Get-Content a.md; Set-Content $target $text`:                         "opaque",
		`[IO.File]::WriteAllText('docs\api.md', 'x')`:                                 "opaque",
		`gci *.md | Remove-Item`:                                                      "opaque",
		`.\build.ps1 'unclosed`:                                                       "opaque",
	} {
		assert.Equal(t, want, summary(shell.ReadPowerShell(command)), command)
	}
}

func TestCallsOfCharterThatChangeSettings(t *testing.T) {
	for command, want := range map[string]string{
		"charter status; charter policy --consumer me; charter init; charter consumers": "",
		"charter require --help; charter install git; charter install codex --user":     "",
		"charter --json policy --stale=accept":                                          "configure .",
		"cd /tmp/other && charter init docs":                                            "configure /tmp/other",
		"cd /tmp/other && charter --store x.db untrack docs":                            "configure .",
		"sh -c 'charter $1 me'":                                                         "configure .",
	} {
		assert.Equal(t, want, summary(shell.Read(command)), command)
	}
}
