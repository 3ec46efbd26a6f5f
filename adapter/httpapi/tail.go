package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/charter/charter"
)

const (
	// tailBytes is how much of the log's end is kept in memory.
	tailBytes = 1 << 20
	// batchEvents is the most that a stream takes, and so holds, at once.
	batchEvents = 64
)

// A tail watches the log for all streams, so that an event costs one query
// however many there are. It knows nothing of them: each takes what follows its
// own position, and one that falls behind reads the store.
type tail struct {
	c    *charter.Charter
	stop context.CancelFunc
	// users is guarded by [tails.mu].
	users int

	mu sync.Mutex
	// messages are those of the events after start, and size is their bytes.
	start    int64
	messages [][]byte
	size     int
	err      error
	changed  chan struct{}
}

// tails keeps a tail running for as long as any stream is open.
type tails struct {
	mu      sync.Mutex
	current *tail
}

// join returns the shared tail. If there is none it starts one after seq.
func (ts *tails) join(c *charter.Charter, seq int64) (t *tail, leave func()) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t = ts.current; t == nil || t.failure() != nil {
		ctx, stop := context.WithCancel(context.Background())
		t = &tail{c: c, stop: stop, start: seq, changed: make(chan struct{})}
		ts.current = t
		go t.follow(ctx, seq)
	}
	t.users++
	return t, func() {
		ts.mu.Lock()
		defer ts.mu.Unlock()
		if t.users--; t.users > 0 {
			return
		}
		t.stop()
		if ts.current == t {
			ts.current = nil
		}
	}
}

func (t *tail) follow(ctx context.Context, after int64) {
	for event, err := range t.c.Watch(ctx, after) {
		var message []byte
		if err == nil {
			message, err = messageOf(event)
		}
		if t.add(message, err); err != nil {
			return
		}
	}
}

func (t *tail) add(message []byte, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err = err; err == nil {
		t.messages, t.size = append(t.messages, message), t.size+len(message)
	}
	for t.size > tailBytes {
		t.start, t.size = t.start+1, t.size-len(t.messages[0])
		t.messages[0], t.messages = nil, t.messages[1:]
	}
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *tail) failure() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

// A batch is the messages of consecutive events.
type batch struct {
	text   []byte
	events int64
	// more is closed once it is worth asking again.
	more <-chan struct{}
}

var atOnce = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

func batchOf(messages [][]byte) batch {
	return batch{bytes.Join(messages, nil), int64(len(messages)), atOnce}
}

// after returns the next events after seq, which may be none. It waits for none.
func (t *tail) after(ctx context.Context, seq int64) (batch, error) {
	if b, held, err := t.held(seq); held {
		return b, err
	}
	events, err := t.c.Events(ctx, seq, batchEvents)
	if err != nil || len(events) == 0 {
		return batch{}, err
	}
	messages := make([][]byte, len(events))
	for i, event := range events {
		if messages[i], err = messageOf(event); err != nil {
			return batch{}, err
		}
	}
	return batchOf(messages), nil
}

// held answers from memory, unless seq is too far behind.
func (t *tail) held(seq int64) (b batch, ok bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch from, count := seq-t.start, int64(len(t.messages)); {
	case from < 0:
		return batch{}, false, nil
	case from < count:
		return batchOf(t.messages[from:min(from+batchEvents, count)]), true, nil
	}
	return batch{more: t.changed}, true, t.err
}

func messageOf(event charter.Event) ([]byte, error) {
	data, err := json.Marshal(event) // On one line, whatever the event holds.
	return fmt.Appendf(nil, "id: %d\ndata: %s\n\n", event.Seq, data), err
}
