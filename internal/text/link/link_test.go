package link_test

import (
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/charter/charter/internal/text/link"
	"github.com/charter/charter/internal/text/markdown"
)

type links = []string

func meta(text string) markdown.Meta { return lo.Must(markdown.Parse("a.md", text)).Meta }

func TestReadAsPeopleWrite(t *testing.T) {
	const section = "# 2. Tables\n\n## Status\n\n"
	for text, want := range map[string]link.Statements{
		"---\nSupersedes: a.md#Auth\nDepends-On: [b]\nblocked_by: c\ndependencies: []\n---\n":   {Supersedes: links{"a.md"}, DependsOn: links{"b", "c"}},
		"---\nreplaces: ADR-1, ADR-2 (files)\nsuperseded-by: none\n---\n":                       {Supersedes: links{"ADR-1", "ADR-2"}},
		"---\nsupersedes: [[a b]]\ndepends_on:\n- '[[c#H|see]]'\n- [[d]]\n- {e: f}\n---\n":      {Supersedes: links{"[[a b]]"}, DependsOn: links{"[[c]]", "[[d]]", "{...}"}},
		"---\nsupersedes: '[One](a%20b.md#c \"t\")'\ndepends_on: task-1 - Dig, plant.md\n---\n": {Supersedes: links{"./a b.md"}, DependsOn: links{"task-1 - Dig, plant.md"}},
		"---\nstatus: [Superseded by ADR-0002]\n---\n":                                          {Status: "Superseded by ADR-0002", SupersededBy: links{"ADR-0002"}},
		"+++\n# A comment\nStatus = 'draft'\nreplaces = ['a.md', 7]\n+++\n# T\n":                {Status: "draft", Supersedes: links{"a.md", "7"}},

		section + "Accepted\n\nSupercedes [1. Files](0001.md)\n\nAmends [3](3.md)\n": {Status: "Accepted", Supersedes: links{"./0001.md"}},
		section + "Accepted. Supersedes ADR-1 and ADR 2, which chose ADR-3.\n":       {Status: "Accepted", Supersedes: links{"ADR-1", "ADR 2"}},
		section + "Accepted\n**Supersedes**:\n- [[a]]\n- `b.md`\n":                   {Status: "Accepted", Supersedes: links{"[[a]]", "b.md"}},
		section + "Superseded by\n[3. Rows](../3.md).\n":                             {Status: "Superseded by", SupersededBy: links{"../3.md"}},
		section + "Superseded by 2 later plans.\n":                                   {Status: "Superseded by 2 later plans", SupersededBy: links{"2 later plans"}},
		section + "<!-- Superseded by ADR-9 -->\nAccepted\n":                         {Status: "Accepted"},
		section + "Accepted. Its tables are\nsuperseded by ADR-9, not it.\n":         {Status: "Accepted"},
		section + "Accepted\n\n## Context\n\nSupersedes ADR-1.\n":                    {Status: "Accepted"},
		section + "Proposed | Accepted | Superseded by ADR-9\n":                      {Status: "Proposed | Accepted | Superseded by ADR-9"},

		"# T\n\n* Status: superseded by [ADR-5](5.md)\n":        {Status: "superseded by ADR-5", SupersededBy: links{"./5.md"}},
		"# T\n\n**Status:** Accepted (supersedes ADR-1)\n":      {Status: "Accepted (supersedes ADR-1)", Supersedes: links{"ADR-1"}},
		"# T\n\n| Status | ~~Accepted~~ Deprecated |\n":         {Status: "Deprecated"},
		"# T\n\n## Status: Rejected\n":                          {Status: "Rejected"},
		"T\n=\n\nStatus\n------\n\nRejected\n":                  {Status: "Rejected"},
		"# T\n\n| Status | Meaning |\n|---|---|\n":              {},
		"# T\n\n```\nstatus: rejected\n```\n":                   {},
		"# T\n\n## Option\n\nStatus: no\n\n### Status\n\nNo\n":  {},
		"---\ntitle: a: b\nstatus: done\nreplaces: a.md\n---\n": {},
	} {
		assert.Equal(t, want, link.Read(meta(text)), text)
	}
}

func TestFrontMatterFaultsHaveTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"---\nid: a\ntitle: ADR 2: Tables\n---\n": "line 3: mapping values",
		"---\n\nid: a\nid: b\n---\n":              `line 4: the field "id" is repeated`,
		"---\nid: a\n# Title\n":                   "line 1: no --- closes it",
		"\n---\nid: a\n---\n":                     "line 2: it must start on the first line",
		"---\nstatus:done\n---\n":                 "line 2: it is not a list of fields",
		"---\rid: a\r---\r":                       "line 1: its lines end in a carriage return",
		"+++\na = 1\nb = \n+++\n":                 "line 3: ",
	} {
		assert.True(t, strings.HasPrefix(meta(text).Fault, want), "%q: %s", text, meta(text).Fault)
	}
	for _, text := range []string{"---\nProse between rules.\n---\n", "---\n# Title\n", "---\n---\n", "---\n# status: draft\n---\n"} {
		assert.Empty(t, meta(text).Fault, text)
	}
}

func TestWhatAStatusMeans(t *testing.T) {
	for status, want := range map[string]string{
		"⚠️ SUPERSEDED - see b": "superseded", "Partly superseded": "partly superseded", "Deprecated since 2.0": "deprecated",
		"Proposed -> Rejected": "rejected", "This RFC was withdrawn": "withdrawn",
		"Rejected requests get a 400": "", "Not deprecated": "", "Accepted (supersedes ADR-1)": "", "": "",
	} {
		assert.Equal(t, want, link.Retired(status), status)
	}
	for status, want := range map[string]link.Force{
		"": link.Binding, "Deprecated": link.Binding, "Proposed → Accepted": link.Binding, "Draft v2": link.Proposed, "proposed": link.Proposed, "Withdrawn": link.Void,
	} {
		assert.Equal(t, want, link.ForceOf(status), status)
	}
}

func TestWhatALinkNames(t *testing.T) {
	x := link.NewIndex([]link.Doc{
		{ID: "api.md"}, {ID: "adr/api.md"}, {ID: "adr/0005-files.md", Name: "Storage"}, {ID: "adr/storage.md"}, {ID: "adr/12-twelve.md"},
		{ID: "adr/0007-a.md"}, {ID: "adr/0007-b.md"}, {ID: "adr/ADR-008-x.md"}, {ID: "notes/deep/Idea.md"}, {ID: "other/0009-far.md"},
		{ID: "x/twin.md", Name: "twin"}, {ID: "y/twin.md", Name: "twin"}, {ID: "adr/2024-01-02-notes.md"},
		{ID: "b/completed/back-4.01 - Dig.md"}, {ID: "b/drafts/draft-8 - Plant.md", Name: "DRAFT-8"},
	})
	for _, c := range [][3]string{
		{"adr/n.md", "api.md", "api.md"}, {"adr/n.md", "./api.md", "adr/api.md"}, {"adr/n.md", "../api", "api.md"}, {"adr/n.md", "/api.md", "api.md"},
		{"adr/n.md", "storage", "adr/0005-files.md"}, {"adr/n.md", "0005-FILES", "adr/0005-files.md"}, {"n.md", "adr/storage", "adr/storage.md"},
		{"adr/n.md", "ADR-5", "adr/0005-files.md"}, {"adr/n.md", "RFC-0005", "adr/0005-files.md"}, {"adr/n.md", "8", "adr/ADR-008-x.md"},
		{"adr/n.md", "ADR-7", "adr/0007-a.md adr/0007-b.md"},
		{"adr/n.md", "REQ-8", ""}, {"adr/n.md", "JIRA-12", ""}, {"adr/n.md", "ADR-9", ""}, {"adr/n.md", "2024", ""}, {"adr/n.md", "../../api.md", ""},
		{"adr/n.md", "[[idea]]", "notes/deep/Idea.md"}, {"adr/n.md", "[[deep/Idea]]", "notes/deep/Idea.md"}, {"adr/n.md", "[[eep/Idea]]", ""}, {"adr/n.md", "Idea.md", ""},
		{"adr/n.md", "twin", "x/twin.md y/twin.md"}, {"y/n.md", "twin", "y/twin.md"}, {"y/twin.md", "twin", "x/twin.md"},
		{"b/tasks/n.md", "task-4.1", "b/completed/back-4.01 - Dig.md"}, {"b/drafts/n.md", "task-8", ""},
	} {
		found := lo.Map(x.Other(c[0], c[1]), func(d link.Doc, _ int) string { return d.ID })
		assert.Equal(t, c[2], strings.Join(found, " "), "%s in %s", c[1], c[0])
	}
}
