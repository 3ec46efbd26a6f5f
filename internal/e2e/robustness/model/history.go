package model

import (
	"fmt"
	"strings"

	"github.com/charter/charter"
)

// A History is what clients saw, and what the store held afterwards.
type History struct {
	// Calls hold each run's calls in the order in which it made them.
	Calls []*Call
	Store charter.Batch
	// Damage is what Verify found.
	Damage []string
	// Files are the contents of the tracked folder, if there is one, by document id.
	Files map[string]string
}

// Kind names a method of the API.
type Kind string

// The kinds of call.
const (
	Start       Kind = "start"
	Refresh     Kind = "refresh"
	Pull        Kind = "pull"
	Rebase      Kind = "rebase"
	Acknowledge Kind = "acknowledge"
	Submit      Kind = "submit"
	ApplyRebase Kind = "apply rebase"
	Claim       Kind = "claim"
	Release     Kind = "release"
	Cancel      Kind = "cancel"
	Get         Kind = "get"
	Put         Kind = "put"
	Watch       Kind = "watch"
)

// Outcome is what a caller learned.
type Outcome string

// The outcomes.
const (
	Unknown Outcome = "" // its process was killed, or its commit got no answer
	Done    Outcome = "done"
	Refused Outcome = "refused"
	Failed  Outcome = "failed" // with an error that a fault explains
	Wrong   Outcome = "wrong"  // with one that none does
)

// Fate is what the transport does with a packet.
type Fate string

// The fates.
const (
	Arrives Fate = ""
	Late    Fate = "late" // it counts from an Acknowledge call, if one follows
	Lost    Fate = "lost"
)

// A Call is one operation. One that is safe to repeat lasts until a try gets an answer.
type Call struct {
	ID   string
	Kind Kind
	Run  string `json:",omitempty"`
	// Begin and End are on a clock that all processes share.
	Begin, End int64
	Tries      int

	Request  *charter.Request  `json:",omitempty"`
	Mode     charter.Mode      `json:",omitempty"`
	Budget   int               `json:",omitempty"`
	Fate     Fate              `json:",omitempty"`
	Target   string            `json:",omitempty"` // a document, a span, a scope or a packet
	Base     int               `json:",omitempty"` // of a put, or the version to get
	After    int64             `json:",omitempty"` // of a watch
	Proposal *charter.Proposal `json:",omitempty"`
	Edits    []Edit            `json:",omitempty"`

	Outcome Outcome               `json:",omitempty"`
	Error   string                `json:",omitempty"`
	Packet  *charter.Packet       `json:",omitempty"` // as the transport got it
	Verdict *charter.RunFreshness `json:",omitempty"`
	Version int                   `json:",omitempty"`
	Text    string                `json:",omitempty"`
	Events  []charter.Event       `json:",omitempty"`
}

// Summary is unique to a put or a proposal, and so names the writer of a version.
func (c *Call) Summary() string {
	if c.Proposal != nil {
		return c.Proposal.Summary
	}
	return c.ID
}

// An Edit is the truth about a write: what its author worked from, and made of it.
type Edit struct {
	Document string
	From, To Tokens
}

// Sections are the headings of every document.
const Sections = "ABCD"

// Tokens are a document's content, one word to a section. No token is written
// twice, so each stands for one change, and content never changes back.
type Tokens [len(Sections)]string

// Section returns the text of one section.
func (t Tokens) Section(s int) string {
	return fmt.Sprintf("## %c\n%[1]c=%s\nThis line stays.\n", Sections[s], t[s])
}

// Text returns the document.
func (t Tokens) Text() (text string) {
	for s := range t {
		text += t.Section(s)
	}
	return text
}

// Parse returns the tokens in a text.
func Parse(text string) Tokens { return Tokens{}.overlay(text, "") }

// overlay takes the tokens of the lines that start with prefix.
func (t Tokens) overlay(text, prefix string) Tokens {
	for line := range strings.SplitSeq(text, "\n") {
		if rest, ok := strings.CutPrefix(line, prefix); ok && len(rest) > 2 && rest[1] == '=' {
			if s := strings.IndexByte(Sections, rest[0]); s >= 0 {
				t[s] = rest[2:]
			}
		}
	}
	return t
}

// A sectionSet has a bit for each section.
type sectionSet uint8

const whole sectionSet = 1<<len(Sections) - 1

func (set sectionSet) has(s int) bool { return set&(1<<s) != 0 }

func differing(a, b Tokens) (set sectionSet) {
	for s := range a {
		if a[s] != b[s] {
			set |= 1 << s
		}
	}
	return set
}

// named returns the sections with these headings, or all if there is none.
func named(headings ...string) (set sectionSet) {
	if strings.Join(headings, "") == "" {
		return whole
	}
	for _, heading := range headings {
		if s := strings.Index(Sections, heading); s >= 0 {
			set |= 1 << s
		}
	}
	return set
}

// A region is what some scopes cover. Each is a path, or a path and a section.
type region map[string]sectionSet

func (r region) add(scopes ...string) region {
	for _, scope := range scopes {
		path, heading, _ := strings.Cut(scope, "#")
		r[path] |= named(heading)
	}
	return r
}
