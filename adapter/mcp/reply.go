package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/toolcall"
	"github.com/charter/charter/adapter/tools"
)

// maxUnfinished is how many replies with parts to come a connection keeps.
const maxUnfinished = 8

// A reply is the whole answer to a call. Its packet counts as seen once all of
// its text has gone out.
type reply struct {
	tools.Result
	// number names a reply that goes in parts, of which sent bytes have gone.
	number, sent int
}

func say(format string, args ...any) *reply {
	return &reply{Result: tools.Result{Text: fmt.Sprintf(format, args...)}}
}

// A page is as much of a reply as one result holds.
type page struct {
	text    string
	verdict *charter.RunFreshness
	failed  bool
	// Once it has gone out, packets are acknowledged and sent is called.
	packets []charter.Manifest
	sent    func()
}

func (c *connection) packetRoom() int { return c.opts.MaxResultBytes - 2*toolcall.NoteRoom }

// nextPage returns the part of r that is due, in at most room bytes. onward
// says how to ask for the part after it.
func (c *connection) nextPage(r *reply, room int, onward func(number int) string) page {
	p := page{text: r.Text, verdict: r.Verdict, failed: r.Failed}
	start, end := r.sent, len(r.Text)
	if r.number > 0 || end > room {
		if r.number == 0 {
			c.replies++
			r.number, r.Verdict, r.Failed = c.replies, nil, false
			c.unfinished = append(lo.Subset(c.unfinished, 1-maxUnfinished, maxUnfinished), r)
		}
		end = start + len(head(r.Text[start:], room-toolcall.NoteRoom/2))
		next := "This is the last part."
		if end < len(r.Text) {
			next = "It counts as read only when you have had all of it: " + onward(r.number) + "."
		}
		p.text = fmt.Sprintf("[Bytes %d to %d of a reply of %d. %s]\n%s", start, end, len(r.Text), next, r.Text[start:end])
		p.sent = func() {
			if r.sent = end; end == len(r.Text) {
				c.unfinished = lo.Without(c.unfinished, r)
			}
		}
	}
	if r.Packet != nil && end == len(r.Text) {
		p.packets = []charter.Manifest{r.Packet.Manifest}
	}
	return p
}

// head returns at most room bytes of text, up to a line's end unless that would
// waste half of them.
func head(text string, room int) string {
	if len(text) <= room {
		return text
	}
	text = text[:max(room, 0)]
	if end := strings.LastIndexByte(text, '\n'); end > room/2 {
		return text[:end+1]
	}
	return strings.ToValidUTF8(text, "") // Only the last rune can be broken.
}

type moreArgs struct {
	Reply int `json:"reply" jsonschema:"The number that the previous part gave."`
}

func (c *call) more(_ context.Context, args moreArgs) (*reply, error) {
	return c.unfinishedReply(args.Reply)
}

func (c *connection) unfinishedReply(number int) (*reply, error) {
	i := slices.IndexFunc(c.unfinished, func(r *reply) bool { return r.number == number })
	if i < 0 {
		return nil, fmt.Errorf("reply %d has no more parts, or is no longer kept; if you lack some of it, repeat the call that gave it", number)
	}
	return c.unfinished[i], nil
}

// toolPage is nextPage, after the run's first packet if the model lacks that.
func (c *connection) toolPage(r *reply) page {
	onward := func(number int) string { return "call " + toolcall.Spell(toolMore, moreArgs{number}) }
	if c.opening == nil {
		return c.nextPage(r, c.opts.MaxResultBytes, onward)
	}
	opening := fmt.Sprintf("Run %s has started. This is its context; read it before you go on.\n%s", c.run.ID(), c.opening.Text)
	if r.Text != "" {
		opening += "\nThe result of your call follows.\n"
	}
	p := c.nextPage(r, c.opts.MaxResultBytes-len(opening), onward)
	p.text, p.packets = opening+p.text, slices.Insert(p.packets, 0, c.opening.Manifest)
	return p
}

// structuredVerdict repeats the text, since some clients show the model nothing
// but the structured content of a result that has any.
type structuredVerdict struct {
	Text      string               `json:"text"`
	Freshness charter.RunFreshness `json:"freshness"`
	// Abridged says that Freshness lacks what would have made the result too long.
	Abridged bool `json:"abridged,omitempty"`
}

func (p page) toolResult(maxBytes int) *sdk.CallToolResult {
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: p.text}}, IsError: p.failed}
	if p.verdict != nil {
		f, abridged := abridge(*p.verdict, maxBytes/4)
		result.StructuredContent = structuredVerdict{p.text, f, abridged}
	}
	return result
}

// abridge drops a verdict's diffs and events, and then its lists, until its
// JSON fits room.
func abridge(f charter.RunFreshness, room int) (_ charter.RunFreshness, abridged bool) {
	fits := func() bool {
		encoded, err := json.Marshal(f)
		return err == nil && len(encoded) <= room
	}
	if fits() {
		return f, false
	}
	f.ChangedRelevantDocuments = lo.Map(f.ChangedRelevantDocuments, func(c charter.Change, _ int) charter.Change {
		c.Diff, c.Events = "", nil
		return c
	})
	if !fits() {
		f.CurrentDocumentVersions, f.Written = map[string]int{}, nil
	}
	for keep := max(len(f.Findings), len(f.ChangedRelevantDocuments)); keep > 0 && !fits(); {
		keep /= 2
		f.Findings, f.ChangedRelevantDocuments = lo.Slice(f.Findings, 0, keep), lo.Slice(f.ChangedRelevantDocuments, 0, keep)
	}
	return f, true
}
