package managed

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/toolcall"
)

// A budget is the most bytes in one prompt. Its shares are such that the next
// prompt always fits, once all earlier steps are dropped.
type budget struct {
	total int
	// fixed is taken by the instructions and the tools.
	fixed int
}

// ownWords is kept for the recap, and for the note that ends a step.
const ownWords = maxRecap + 512

// leastResults is room for a result's note, and as much of a document.
const leastResults = 2 * toolcall.NoteRoom

func (b budget) snapshot() int { return b.total / 2 }
func (b budget) news() int     { return b.total / 8 }
func (b budget) results() int  { return b.total - b.snapshot() - b.news() - b.fixed - ownWords }

func (b budget) check() error {
	if b.results() >= leastResults {
		return nil
	}
	least := (b.fixed+ownWords+leastResults)*8/3 + 1
	return fmt.Errorf("%w: a budget of %d bytes leaves the model no room to work; give at least %d", charter.ErrBudget, b.total, least)
}

// An exchange is one step, as the conversation holds it.
type exchange struct {
	// news and snapshot went to the model ahead of its reply. snapshot is the
	// part that is not resident, and only one exchange has it.
	news, snapshot string
	// reply is nil if it is yet to come, or was not kept.
	reply   *Reply
	results []Result
	notes   []string
	// quoted and inResults name the documents with text in news and reply, and in results.
	quoted, inResults []string
}

// A window is all that the model is shown. Its methods return a changed copy, so
// that a step which fails leaves it as it was.
type window struct {
	// head is the prompt without its turns.
	head    Prompt
	opening string
	// shown names the documents with text in the snapshot.
	shown     []string
	exchanges []exchange
	// surplus is by how much the server's count has exceeded the words, since the
	// snapshot. It cannot shrink while the conversation only grows.
	surplus int
}

func (w window) prompt() Prompt {
	p, turn := w.head, Turn{Texts: []string{w.opening}}
	for _, e := range w.exchanges {
		turn.Texts = append(turn.Texts, lo.Compact([]string{e.news, e.snapshot})...)
		if turn.Reply = e.reply; e.reply != nil {
			p.Turns, turn = append(p.Turns, turn), Turn{Results: e.results}
		}
		turn.Texts = append(turn.Texts, e.notes...)
	}
	p.Turns = append(p.Turns, turn)
	return p
}

func (w window) size() int { return w.prompt().Size() }

// with begins an exchange.
func (w window) with(news charter.Packet) window {
	w.exchanges = append(slices.Clip(w.exchanges), exchange{news: news.Text, quoted: toolcall.Quoted(news)})
	return w
}

func (w window) last() *exchange { return &w.exchanges[len(w.exchanges)-1] }

// hasText reports whether the model had text of a document for its last reply, or wrote some in it.
func (w window) hasText(id string) bool {
	quoted := func(e exchange) bool { return slices.Contains(e.quoted, id) }
	inResults := func(e exchange) bool { return slices.Contains(e.inResults, id) }
	return slices.Contains(w.shown, id) || slices.ContainsFunc(w.exchanges, quoted) || slices.ContainsFunc(w.exchanges[:len(w.exchanges)-1], inResults)
}

// showing replaces the last snapshot. What is not resident goes at the end, so
// that of two texts of a document the later is always the newer.
func (w window) showing(snapshot charter.Packet, resident, rest string) window {
	w.head.Resident, w.shown, w.surplus = resident, toolcall.Quoted(snapshot), 0
	w.exchanges = lo.Map(w.exchanges, func(e exchange, _ int) exchange {
		if e.snapshot = ""; e.reply != nil {
			e.reply = &Reply{Text: e.reply.Text, Calls: e.reply.Calls, Reasoning: e.reply.Reasoning}
		}
		return e
	})
	w.last().snapshot = rest
	return w
}

// compacted drops the oldest exchanges until half of the conversation's room is
// free, so that a good many steps hit the cache before the next time. It keeps
// the results that the model has yet to see.
func (w window) compacted(b budget) (_ window, dropped int) {
	snapshot := b.fixed + len(w.head.Resident) + len(w.last().snapshot)
	for ; len(w.exchanges) > 2 && w.size() > (b.total+snapshot)/2; dropped++ {
		w.exchanges = w.exchanges[1:]
	}
	if w.size() <= b.total {
		return w, dropped
	}
	before := w.exchanges[0]
	results := lo.Map(before.results, func(r Result, _ int) string { return r.Text })
	if len(results) > 0 {
		results = slices.Insert(results, 0, "Your last reply is too long to show. These are the results of its calls.")
	}
	w.exchanges = []exchange{{notes: append(results, before.notes...), inResults: before.inResults}, *w.last()}
	return w, dropped + 1
}
