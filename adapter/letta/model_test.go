package letta_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/samber/lo"
)

// A model speaks OpenAI's chat protocol, from a script.
type model struct {
	mu       sync.Mutex
	script   []step
	requests []request
}

// A step answers one request, and may first act as the rest of the world.
type step func() answer

type answer struct {
	text  string
	calls [][2]string // tool and arguments
	// problem, if any, is sent as an HTTP error.
	problem string
	// tokens is the size of the request, as reported.
	tokens int
	// cut ends the reply for want of tokens, and broken with no reason at all.
	cut, broken bool
}

func says(text string) step { return func() answer { return answer{text: text} } }

// calls takes pairs of tool and arguments.
func calls(pairs ...string) step {
	return func() (a answer) {
		for _, pair := range lo.Chunk(pairs, 2) {
			a.calls = append(a.calls, [2]string(pair))
		}
		return a
	}
}

func fails(problem string) step { return func() answer { return answer{problem: problem} } }

// meanwhile has something happen while the model thinks.
func meanwhile(event func(), s step) step {
	return func() answer {
		event()
		return s()
	}
}

func (m *model) play(script ...step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.requests = script, nil
}

// got returns the requests since play that the script answered.
func (m *model) got() []request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

func (m *model) next(r request) step {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(r.Tools) == 0 {
		return says(summary)
	}
	// If the adapter is back before Letta notices the loss, the old turn takes one more step. Its write must not land.
	if last := lo.LastOrEmpty(r.Messages); last.Role == "tool" && strings.Contains(string(last.Content), "Listener connection closed") {
		return calls("edit", write("log.md", "Written while nobody listened.\n", 2))
	}
	m.requests = append(m.requests, r)
	return lo.NthOr(m.script, len(m.requests)-1, says("Nothing more."))
}

const summary = "Some work was done."

func (m *model) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var r request
	switch {
	case req.URL.Path == "/v1/models":
		fmt.Fprint(w, `{"object":"list","data":[{"id":"scripted","object":"model"}]}`)
	case req.URL.Path != "/v1/chat/completions" || json.NewDecoder(req.Body).Decode(&r) != nil:
		http.NotFound(w, req)
	default:
		m.next(r)().write(w)
	}
}

func (a answer) write(w http.ResponseWriter) {
	if a.problem != "" {
		http.Error(w, `{"error":{"message":`+quote(a.problem)+`}}`, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(delta string) { fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":%s}]}\n\n", delta) }
	send(`{"content":` + quote(a.text) + `}`)
	for i, call := range a.calls {
		send(fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":"call_%s","type":"function","function":{"name":%q}}]}`, i, lo.RandomString(8, lo.LettersCharset), call[0]))
		send(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, i, quote(call[1])))
	}
	if a.broken {
		return
	}
	fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":%q}],\"usage\":{\"prompt_tokens\":%d,\"total_tokens\":%[2]d}}\n\ndata: [DONE]\n\n",
		lo.If(a.cut, "length").ElseIf(len(a.calls) > 0, "tool_calls").Else("stop"), a.tokens)
}

func quote(text string) string { return string(lo.Must(json.Marshal(text))) }

type request struct {
	Messages []message
	Tools    []struct{ Function struct{ Name string } }
}

type message struct {
	Role    string
	Content content
}

// content is sent as a string, or as a list of texts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, p := range parts {
		*c += content(p.Text)
	}
	return nil
}

func textOf(messages []message) string {
	return strings.Join(lo.Map(messages, func(m message, _ int) string { return string(m.Content) }), "\n")
}

// system is all that the model is told as the system, wherever it stands.
func (r request) system() string {
	return textOf(lo.Filter(r.Messages, func(m message, _ int) bool { return m.Role == "system" }))
}

func (r request) conversation() string { return textOf(r.Messages[1:]) }

// latest is what followed the model's last reply.
func (r request) latest() string {
	_, last, _ := lo.FindLastIndexOf(r.Messages, func(m message) bool { return m.Role == "assistant" })
	return textOf(r.Messages[max(last+1, 1):])
}

var piece = regexp.MustCompile(`(?s)</description>\n<text>\n(.*?)</text>\n</charter-\d>`)

// snapshot joins the memory files.
func (r request) snapshot() (text string) {
	for _, match := range piece.FindAllStringSubmatch(r.system(), -1) {
		text += match[1]
	}
	return text
}

var packet = regexp.MustCompile(`(?s)=== charter:[0-9a-f]{8} Only lines.*End of packet\.\n`)

func (r request) news() string { return packet.FindString(r.latest()) }

func (r request) tools() (names []string) {
	for _, tool := range r.Tools {
		names = append(names, tool.Function.Name)
	}
	return names
}
