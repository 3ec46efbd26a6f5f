package models_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/internal/testkit/modeltest"
)

const corpusSteps = 200

// An edit names the blobs of a path before and after a commit.
type edit struct{ Path, Old, New string }

// readCorpus returns the documents as they were before the commits.
func readCorpus(t *testing.T) (docs map[string]string, commits [][]edit, blob func(string) string) {
	if os.Getenv("CHARTER_CORPUS") == "" {
		t.Skip("set CHARTER_CORPUS to the folder of a corpus")
	}
	corpus, docs := os.DirFS(os.Getenv("CHARTER_CORPUS")), map[string]string{}
	read := func(name string) string { return string(lo.Must(fs.ReadFile(corpus, name))) }
	blob = func(name string) string { return read("blobs/" + name) }
	require.NoError(t, fs.WalkDir(corpus, "docs", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			docs[strings.TrimPrefix(name, "docs/")] = read(name)
		}
		return err
	}))
	for line := range strings.Lines(read("history.jsonl")) {
		var commit struct{ Changes []edit }
		require.NoError(t, json.Unmarshal([]byte(line), &commit))
		commits = append(commits, commit.Changes)
	}
	for _, e := range slices.Backward(lo.Flatten(commits)) {
		docs[e.Path] = blob(e.Old)
	}
	return docs, commits, blob
}

// TestCorpus lands a real commit during each of 200 steps. With -v it reports the bytes.
func TestCorpus(t *testing.T) {
	for _, c := range []struct {
		include charter.Include
		budget  int
	}{{charter.IncludeFull, managed.DefaultBudget}, {charter.IncludeNone, managed.DefaultBudget}, {charter.IncludeFull, 96 << 10}} {
		t.Run(fmt.Sprint(c.include, " in ", humanize.IBytes(uint64(c.budget))), func(t *testing.T) { replay(t, c.include, c.budget) })
	}
}

func replay(t *testing.T, include charter.Include, budget int) {
	docs, commits, blob := readCorpus(t)
	p, required := newProject(t, "anthropic"), []string{"specification/overview.md", "specification/logs/api.md"}
	for _, id := range slices.Sorted(maps.Keys(docs)) {
		p.put(id, docs[id])
	}
	for _, id := range required {
		require.NoError(t, p.c.Require(t.Context(), id))
	}
	lo.Must(p.c.Subscribe(t.Context(), charter.Subscription{ConsumerID: "reviewer", DocumentSelector: "**", Include: include}))

	allDocuments := 0
	server := modeltest.Serve(t, func(n int, r request) response {
		for _, id := range required {
			assert.True(t, strings.Contains(r.System.String(), docs[id]), "step %d lacks the current %s", n, id) //nolint:testifylint // too long to print
		}
		allDocuments += lo.SumBy(lo.Values(docs), func(text string) int { return len(text) })
		for _, e := range commits[n] {
			docs[e.Path] = blob(e.New)
			p.put(e.Path, docs[e.Path])
		}
		if changed := commits[n][0].Path; n%4 != 3 {
			return modeltest.Calling("read", fmt.Sprintf(`{"target":%q,"outline":%t}`, changed, n%4 != 0 || len(docs[changed]) > budget/8))
		}
		return modeltest.Calling("edit", fmt.Sprintf(`{"writes":[{"target":"notes/%d.md","text":"Reviewed.\n","base":0}],"summary":"Review"}`, n))
	})
	var sendings []managed.Sending
	agent := lo.Must(managed.Start(t.Context(), p.c, charter.Request{Consumer: "reviewer", Read: required, Budget: budget}, p.model(server),
		&managed.Options{MaxSteps: corpusSteps, OnSend: func(s managed.Sending) { sendings = append(sendings, s) }}))
	require.ErrorIs(t, agent.Work(t.Context()), managed.ErrLimit)

	requests := server.Requests()
	require.Len(t, requests, corpusSteps)
	var sent, wire, repeated, largest int
	var shares []float64
	var before string
	for n, r := range requests {
		text := r.Tools + r.System.String() + r.Conversation.String()
		require.LessOrEqual(t, len(r.System.String())+len(r.Conversation.String()), sendings[n].Bytes)
		require.LessOrEqual(t, sendings[n].Bytes, budget)
		same := commonPrefix(before, text)
		sent, wire, repeated, largest, before = sent+len(text), wire+len(r.Body), repeated+same, max(largest, sendings[n].Bytes), text
		shares = append(shares, 100*float64(same)/float64(len(text)))
	}
	manifests := requireManifestsMatch(t, p.c, agent, requests)
	slices.Sort(shares)
	t.Logf("%d manifests, %d compactions; the largest request has %d of %d bytes", manifests, lo.CountBy(sendings, func(s managed.Sending) bool { return s.Dropped > 0 }), largest, budget)
	t.Logf("sent %.1f MB (%.1f MB as JSON), against %.1f MB for all documents at each step", float64(sent)/1e6, float64(wire)/1e6, float64(allDocuments)/1e6)
	t.Logf("%.0f%% of the bytes repeat the start of the request before; the median request, %.0f%%", 100*float64(repeated)/float64(sent), shares[len(shares)/2])
}

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// requireManifestsMatch finds each manifest's hash, in the chain's order, among
// the texts that the server got. It returns how many there are.
func requireManifestsMatch(t *testing.T, c *charter.Charter, agent *managed.Agent, requests []request) int {
	chain, matched := lo.Must(agent.Manifests(t.Context(), 0, 0)), 0
	for _, r := range requests {
		for _, text := range r.Latest {
			_, read, _ := strings.Cut(text, "\n")
			packet, ok := lo.Find([]string{text, read, r.System[1] + text}, func(packet string) bool {
				return matched < len(chain) && fmt.Sprintf("%x", sha256.Sum256([]byte(packet))) == chain[matched].PacketSHA256
			})
			if !ok {
				continue
			}
			for _, e := range chain[matched].Entries {
				if e.Form == charter.FormText && e.Part == nil && len(e.Spans) == 0 {
					require.Contains(t, packet, lo.Must(c.Get(t.Context(), charter.Lookup{Target: e.DocumentID, Version: e.Version})).Text)
				}
			}
			matched++
		}
	}
	require.Equal(t, len(chain), matched, "a manifest's packet never reached the model")
	return matched
}
