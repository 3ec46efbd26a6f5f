package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// An object is JSON in a shape that some other party has chosen.
type object = map[string]any

func encoded(value any) string { return string(lo.Must(json.Marshal(value))) }

// A reply is one turn of the model: a call of a tool or, without one, a text.
type reply struct {
	tool      string
	arguments object
	text      string
	// tokens is the size of the context, as the model reports it.
	tokens int
	// also are further calls in the same turn.
	also []reply
}

func (r reply) parts() []reply { return append([]reply{r}, r.also...) }

// A request is what a program sent to its model.
type request struct {
	path string
	body string
	// texts are all the strings in the body.
	texts []string
}

func (r request) mentions(words string) bool {
	return slices.ContainsFunc(r.texts, func(text string) bool { return strings.Contains(text, words) })
}

func stringsIn(value any) []string {
	switch v := value.(type) {
	case string:
		return []string{v}
	case []any:
		return lo.FlatMap(v, func(item any, _ int) []string { return stringsIn(item) })
	case object:
		return lo.FlatMap(slices.Sorted(maps.Keys(v)), func(key string, _ int) []string { return stringsIn(v[key]) })
	}
	return nil
}

// A model hands the agent's requests to a test, and waits for its replies.
type model struct {
	program  program
	requests chan request
	replies  chan reply
}

const summary = "The work so far went well."

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	var decoded any
	if err != nil || json.Unmarshal(body, &decoded) != nil {
		http.NotFound(w, r)
		return
	}
	req := request{path: r.URL.Path, body: string(body), texts: stringsIn(decoded)}
	switch m.program.purpose(req) {
	case nextStep:
		select {
		case m.requests <- req:
		case <-r.Context().Done():
			return
		}
		select {
		case answer := <-m.replies:
			m.program.answer(w, req, answer)
		case <-r.Context().Done():
		}
	case compaction:
		m.program.answer(w, req, reply{text: summary})
	default:
		http.NotFound(w, r)
	}
}

// stream sends server-sent events, each named for its type if it has one.
func stream(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encoded(event))
	}
}
