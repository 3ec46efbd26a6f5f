package managed

import (
	"fmt"
	"slices"
	"unicode"

	"github.com/samber/lo"
)

// A server may count fewer tokens than expected by this share of them, and
// always by this many, since each has its own way to wrap tools and messages.
const (
	slackShare  = 8
	slackTokens = 1024
)

// checkCount fails if the server counted too few tokens to have taken the whole
// prompt. Some drop what does not fit their model, and give no other sign of it.
//
// It expects a token for each word, and a count that grows with the conversation until
// the next snapshot. A word of Markdown takes about one and a half tokens, so a first
// request can lose about 40% of its text before that shows, or more in other languages.
// A server that leaves cached tokens out of its count looks as if it had cut the prompt.
func (w *window) checkCount(counted int) error {
	if counted == 0 {
		return nil
	}
	p := w.prompt()
	words := p.words()
	if least := words + w.surplus; counted < least-max(least/slackShare, slackTokens) {
		return fmt.Errorf("%w: it counted %d tokens of at least %d, so the model has not seen all of it, and nothing in the reply was done; "+
			"give the server a larger context (for Ollama, with OLLAMA_CONTEXT_LENGTH), or the agent a smaller budget", ErrPromptCut, counted, least)
	}
	// Servers count reasoning in one request and leave it out of the next.
	if !slices.ContainsFunc(p.Turns, func(t Turn) bool { return t.Reply != nil && len(t.Reply.Verbatim)+len(t.Reply.Reasoning) > 0 }) {
		w.surplus = max(w.surplus, counted-words)
	}
	return nil
}

// words is a floor for the prompt's tokens. Its bytes give none, as one token
// may hold a long run of spaces or dashes.
func (p Prompt) words() int {
	texts := []string{p.Instructions, p.Resident}
	for _, d := range p.Tools {
		texts = append(texts, d.Description, string(d.Schema))
	}
	for _, turn := range p.Turns {
		reply := lo.FromPtr(turn.Reply)
		texts = append(append(texts, turn.Texts...), reply.Text)
		for _, r := range turn.Results {
			texts = append(texts, r.Text)
		}
		for _, c := range reply.Calls {
			texts = append(texts, c.Arguments)
		}
	}
	return lo.SumBy(texts, countWords)
}

// countWords starts a new word after 12 letters, or 3 of Chinese or Japanese,
// since not every script has spaces.
func countWords(text string) (words int) {
	const longest = 12
	room := 0
	for _, r := range text {
		if !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) {
			room = 0
			continue
		}
		if room <= 0 {
			words, room = words+1, longest
		}
		room -= lo.Ternary(r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana), longest/3, 1)
	}
	return words
}
