package settingsfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/charter/charter"
)

const commented = `# Ours.

track = [
    "docs/", # the manual
    # and one more
    'AGENTS.md'
]
mandatory = ["./a.md", "b.md"] # agreed in May

# The planner.
[consumers.planner]
may-write = ["plans/"]

[consumers.planner.subscriptions."./docs/"] # all of it
events = [
  "*.deleted", # rare
]
`

func TestAnEditChangesNothingElse(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*File)
		old, new string
	}{
		"append to a line": {func(f *File) { f.SetMandatory("c.md", true) }, `"b.md"]`, `"b.md", "c.md"]`},
		"another spelling": {func(f *File) { f.SetMandatory("a.md", true) }, "", ""},
		"remove the first": {func(f *File) { f.SetMandatory("a.md", false) }, `"./a.md", `, ""},
		"remove the last":  {func(f *File) { f.SetMandatory("b.md", false) }, `, "b.md"`, ""},
		"remove all":       {func(f *File) { f.Mandatory = nil }, `mandatory = ["./a.md", "b.md"] `, ""},
		"append a line":    {func(f *File) { f.Track = append(f.Track, `a "b".md`) }, "'AGENTS.md'\n", "'AGENTS.md',\n    \"a \\\"b\\\".md\",\n"},
		"remove a line":    {func(f *File) { f.Track = f.Track[:1] }, "    'AGENTS.md'\n", ""},
		"keep its comment": {func(f *File) { f.Track = f.Track[1:] }, `"docs/", `, ""},
		"a key at the top": {func(f *File) { f.Except = []string{"x"} }, "May\n", "May\nexcept = [\"x\"]\n"},
		"a key in a table": {func(f *File) { f.Consumer("planner").Stale = "refuse" }, "\"plans/\"]\n", "\"plans/\"]\nstale = \"refuse\"\n"},
		"a table":          {func(f *File) { f.Policy.Idle = "8h" }, "rare\n]\n", "rare\n]\n\n[policy]\nidle = \"8h\"\n"},
		"remove a table":   {func(f *File) { f.Unsubscribe("planner", "docs/") }, commented[strings.LastIndex(commented, "[cons"):], "# all of it\n# rare\n"},
	} {
		edited, err := Edit(commented, func(f *File) error { c.change(f); return nil })
		require.NoError(t, err, name)
		assert.Equal(t, strings.Replace(commented, c.old, c.new, 1), edited, name)
	}
}

func TestOtherLayouts(t *testing.T) {
	strict := func(f *File) error { f.Policy.Policy = Policy{"refuse", "required"}; return nil }
	edited, err := Edit(`policy.stale = 'accept' # for now`, strict)
	require.NoError(t, err)
	assert.Equal(t, "policy.stale = \"refuse\" # for now\npolicy.scopes = \"required\"\n", edited)

	_, err = Edit(`policy = {stale = "accept"}`, strict)
	assert.ErrorIs(t, err, errLayout)
}

func TestAnySeriesOfEditsWorksAndKeepsTheComments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", "# Alone", "[policy]", commented}).Draw(t, "start")
		comments := comment().FindAllString(text, -1)
		name := rapid.SampledFrom([]string{"a.md", "b.md", "docs/é x.md", "plans/"})
		names := rapid.SliceOfN(name, 0, 3)
		for range 8 {
			var err error
			text, err = Edit(text, func(f *File) error {
				consumer := rapid.SampledFrom([]string{"planner", "a.b"}).Draw(t, "consumer")
				switch rapid.IntRange(0, 5).Draw(t, "change") {
				case 0:
					f.Track = names.Draw(t, "track")
				case 1:
					f.Refs = map[string][]string{"origin/main": names.Draw(t, "refs")}
				case 2:
					f.Consumer(consumer).MayWrite = names.Draw(t, "may write")
				case 3:
					f.Subscribe(charter.Subscription{
						ConsumerID: consumer, DocumentSelector: name.Draw(t, "selector"), Required: rapid.Bool().Draw(t, "required"), EventTypes: names.Draw(t, "events"),
					})
				case 4:
					f.Unsubscribe(consumer, rapid.OneOf(name, rapid.Just("docs/")).Draw(t, "selector"))
				default:
					f.Policy.Stale = rapid.SampledFrom([]string{"", "refuse"}).Draw(t, "stale")
				}
				return nil
			})
			require.NoError(t, err)
			require.Subset(t, comment().FindAllString(text, -1), comments)
		}
	})
}

func TestAMistakeNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\ntrack = [\"docs\"\nmandatory = []":                    "line 3: ",
		"\nstore = \"postgres://db/x\"":                          "line 2: store is no setting",
		"[policy]\ntrack = []":                                   "line 2: policy.track is no setting",
		"\ntrack = \"docs\"":                                     "line 2: track has the wrong kind of value",
		"track = []\ntrack = []":                                 "line 2: ",
		"track = [\n\"docs\",\n\"../secrets\"]":                  "line 3: \"../secrets\" is no path inside the checkout",
		"\ntrack = [\"/etc/hosts\"]":                             "line 2: \"/etc/hosts\" is no path inside",
		"[refs]\nmain = [\".git/config\"]":                       "line 2: .git/config is git's",
		"[policy]\n\nidle = \"2 hours\"":                         "line 3: idle is",
		"[consumers.a]\nstale = \"yes\"":                         "line 2: stale is",
		"\n[consumers.a.subscriptions.docs]\ninclude = \"some\"": "line 2: \"some\" is not a kind of inclusion",
	} {
		_, err := Parse(text)
		require.ErrorIs(t, err, charter.ErrInvalid, text)
		assert.ErrorContains(t, err, want)
	}
}
