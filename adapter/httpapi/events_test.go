package httpapi_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi"
	"github.com/charter/charter/internal/testkit/chartertest"
)

// patience bounds waits that only a bug makes long.
const patience = 3 * time.Minute

// A stream is the client's end of /events/stream.
type stream struct {
	*bufio.Reader
	io.Closer
}

func (c client) follow(ctx context.Context, query string, lastEventID int64) (stream, error) {
	req := c.request("GET /events/stream"+query, nil).WithContext(ctx)
	req.Header.Set("Last-Event-ID", strconv.FormatInt(lastEventID, 10))
	resp, err := c.http.Do(req) //nolint:bodyclose // The stream closes it.
	if err != nil {
		return stream{}, err
	}
	assert.Equal(c.t, http.StatusOK, resp.StatusCode)
	return stream{bufio.NewReader(resp.Body), resp.Body}, nil
}

func (c client) mustFollow(query string, lastEventID int64) stream {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	c.t.Cleanup(cancel)
	s, err := c.follow(ctx, query, lastEventID)
	require.NoError(c.t, err)
	return s
}

// next returns the next whole message that has data.
func (s stream) next() (id int64, data string, err error) {
	for {
		line, err := s.ReadString('\n')
		if err != nil || line == "\n" && data != "" {
			return id, data, err
		}
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); field {
		case "id":
			id, _ = strconv.ParseInt(value, 10, 64) // 0 is no event's id.
		case "data":
			data = value
		}
	}
}

func (f *fixture) publish(summary string) charter.Event {
	f.t.Helper()
	return decode[charter.Event](f.admin.call("POST /events", `{"type": "ci.failed", "summary": `+quote(summary)+`}`), http.StatusCreated)
}

func TestStreamResumesAndFollows(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		f := serve(t, st, nil)
		f.publish("first")
		second, third := f.publish("second"), f.publish("third\n\nid: 99\ndata: {}\n\n")
		expect := func(s stream, events ...charter.Event) {
			for _, want := range events {
				id, data, err := s.next()
				require.NoError(t, err)
				var got charter.Event
				require.NoError(t, json.Unmarshal([]byte(data), &got))
				assert.Equal(t, want, got)
				assert.Equal(t, want.Seq, id)
			}
		}
		expect(f.admin.mustFollow("?after=1", 0), second, third)
		resumed := f.admin.mustFollow("?after=1", 2)
		expect(resumed, third, f.publish("fourth"))
	})
}

func TestAnIdleStreamBeatsUntilItsTokenIsRevoked(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), &httpapi.Options{Heartbeat: 10 * time.Millisecond})
	reader := f.client(charter.Token{Role: charter.TokenReader})
	s := reader.mustFollow("", 0)
	for beats := 0; beats < 3; {
		line, err := s.ReadString('\n')
		require.NoError(t, err)
		beats += strings.Count(line, ": heartbeat")
	}
	_, err := f.c.RevokeToken(t.Context(), reader.tokenID)
	require.NoError(t, err)
	_, _, err = s.next()
	assert.ErrorIs(t, err, io.EOF)
}

// A station is a server that can be restarted. Its sockets buffer little, so a
// client that reads nothing soon blocks its stream.
type station struct {
	*httptest.Server
	api *httpapi.Handler
	// streams counts the requests in progress, and writing those within a write.
	streams, writing atomic.Int64
}

const socketBuffer = 32 << 10

func openStation(t *testing.T, st charter.Store, opts *httpapi.Options) *station {
	t.Helper()
	s := &station{api: httpapi.New(charter.New(st, nil), opts)}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.streams.Add(1)
		defer s.streams.Add(-1)
		s.api.ServeHTTP(countingWriter{w, &s.writing}, r)
	}))
	s.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		assert.NoError(t, conn.(*net.TCPConn).SetWriteBuffer(socketBuffer))
		return ctx
	}
	s.Config.RegisterOnShutdown(s.api.Close)
	s.Start()
	t.Cleanup(s.Close)
	t.Cleanup(s.api.Close)
	return s
}

type countingWriter struct {
	http.ResponseWriter
	writing *atomic.Int64
}

func (w countingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w countingWriter) Write(p []byte) (int, error) {
	w.writing.Add(1)
	defer w.writing.Add(-1)
	return w.ResponseWriter.Write(p)
}

func (w countingWriter) FlushError() error {
	w.writing.Add(1)
	defer w.writing.Add(-1)
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// via returns the client at whichever station is current.
func (c client) via(current *atomic.Pointer[station]) client {
	c.base = "http://station"
	c.http = &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, current.Load().Listener.Addr().String())
		if err != nil {
			return nil, err
		}
		return conn, conn.(*net.TCPConn).SetReadBuffer(socketBuffer)
	}}}
	return c
}

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, 5*time.Millisecond, what)
}

func TestAClientFarBehindMissesNothing(t *testing.T) {
	const events = 40 // more than is kept in memory
	f := serve(t, chartertest.SQLite(t), nil)
	var current atomic.Pointer[station]
	current.Store(openStation(t, f.st, nil))
	s := f.admin.via(&current).mustFollow("", 0)
	for range events {
		f.publish(strings.Repeat("x", charter.MaxSummarySize))
	}
	for want := range int64(events) {
		id, _, err := s.next()
		require.NoError(t, err)
		require.Equal(t, want+1, id)
	}
}

func TestAStalledClientIsDropped(t *testing.T) {
	t.Parallel()
	f := serve(t, chartertest.SQLite(t), nil)
	for range 16 {
		f.publish(strings.Repeat("x", charter.MaxSummarySize))
	}
	var current atomic.Pointer[station]
	current.Store(openStation(t, f.st, &httpapi.Options{Timeout: 3 * time.Second}))
	s := f.admin.via(&current).mustFollow("", 0)
	await(t, "the stream ends", func() bool { return current.Load().streams.Load() == 0 })
	_, err := io.Copy(io.Discard, s)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

// A follower reads the log to its end, over as many connections as it takes.
type follower struct {
	client
	// stalled keeps it from reading until it is closed.
	stalled <-chan struct{}
	// pause follows each event, and it hangs up after each perConnection of them.
	pause         time.Duration
	perConnection int
	last          atomic.Int64
}

func (f *follower) readUpTo(ctx context.Context, end int64) error {
	for f.last.Load() < end && ctx.Err() == nil {
		s, err := f.follow(ctx, "", f.last.Load())
		if err != nil {
			time.Sleep(50 * time.Millisecond) // The server is down.
			continue
		}
		if f.stalled != nil {
			select {
			case <-f.stalled:
			case <-ctx.Done():
			}
		}
		for n := 1; f.last.Load() < end; n++ {
			id, data, err := s.next()
			if err != nil {
				break
			}
			if want := f.last.Add(1); id != want || !strings.HasPrefix(data, fmt.Sprintf(`{"seq":%d,`, want)) {
				return fmt.Errorf("got event %d (%.20s), and wanted %d", id, data, want)
			}
			if time.Sleep(f.pause); n == f.perConnection {
				break
			}
		}
		_ = s.Close()
	}
	return ctx.Err()
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first leaves what pools hold.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestTwoHundredClientsAcrossARestart(t *testing.T) {
	const clients, stalled, perRound, rounds, eventSize = 200, 50, 48, 3, 4 << 10
	st := chartertest.SQLite(t)
	f := serve(t, st, nil)
	var current atomic.Pointer[station]
	opts := &httpapi.Options{Timeout: time.Hour} // No deadline frees a writer that a reader holds up.
	current.Store(openStation(t, st, opts))
	f.admin = f.admin.via(&current)

	var reading sync.WaitGroup
	defer reading.Wait()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	wake := make(chan struct{})
	followers := make([]follower, clients)
	for i := range followers {
		fl := &followers[i]
		fl.client = f.admin
		switch {
		case i < stalled:
			fl.stalled = wake
		case i < 100:
			fl.pause = time.Millisecond
		case i < 150:
			fl.perConnection = i - 80
		}
		reading.Go(func() { assert.NoError(t, fl.readUpTo(ctx, perRound*rounds)) })
	}
	await(t, "all are connected", func() bool { return current.Load().streams.Load() == clients })
	written := int64(0)
	write := func() {
		for range perRound {
			written = f.publish(strings.Repeat("x", eventSize)).Seq
		}
	}
	settle := func() {
		for i := stalled; i < clients; i++ {
			await(t, "the readers catch up", func() bool { return followers[i].last.Load() == written })
		}
		await(t, "the stalled streams are blocked", func() bool { return current.Load().writing.Load() == stalled })
	}

	write()
	settle()
	// These writes all finish while 50 streams are blocked in a write of their own.
	before := liveHeap()
	write()
	settle()
	after := liveHeap()
	const owed = stalled * perRound * eventSize
	t.Logf("live heap, clients included: %d KiB, and %d KiB once the stalled clients were owed %d KiB more", before>>10, after>>10, owed>>10)
	assert.Less(t, after-before, int64(owed/2), "nothing is queued for them")

	require.NoError(t, current.Load().Config.Shutdown(ctx), "blocked streams end too")
	_, err := f.c.Publish(ctx, charter.Event{Type: "server.down"})
	require.NoError(t, err)
	current.Store(openStation(t, st, opts))
	close(wake)
	write()
	reading.Wait()
	for i := range followers {
		assert.EqualValues(t, perRound*rounds, followers[i].last.Load())
	}
}
