package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/guard"
)

// heldReads is a folder of a session's reads that may not be the model's, with a
// file for each tool call. An edit tool may read its file first, under the edit's
// own call id, and only a later event tells that from a read by the model. The
// store cannot take a read back, so until then it waits here.
type heldReads string

// A heldRead is what one call read, as it was then.
type heldRead struct {
	At    time.Time
	Reads []charter.FileRead
}

// An edit follows its tool's read at once. In case calls run side by side, a read
// gets so long for its edit to turn up, before another call takes it for the model's.
const (
	editLag      = time.Second
	editLagRetry = 20 * time.Millisecond
)

func hashed(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }

func (s *session) held() heldReads {
	local := lo.Ternary(s.place.repository == "", filepath.Join(s.place.root, ".charter"), filepath.Join(s.place.repository, "charter"))
	return heldReads(filepath.Join(local, "reads", hashed(s.key(s.event.agent))))
}

// holdReads lets nothing count as seen, since the answer may reach no model either.
func (s *session) holdReads(ctx context.Context) (answer, error) {
	a := answer{Answer: guard.Answer{Text: s.outbox.Text()}}
	s.outbox.Packets = nil
	reads, err := s.guard().Reads(ctx, s.event.call)
	if err != nil || len(reads) == 0 {
		return a, err
	}
	if reads, err = s.c.Redact(ctx, reads); err != nil {
		return a, err
	}
	return a, s.held().put(s.event.call.ID, reads)
}

// releaseReads drops what this event's own call has read, and records the rest.
func (s *session) releaseReads(ctx context.Context) error {
	held := s.held()
	if s.event.kind == ends {
		defer os.RemoveAll(string(held)) //nolint:errcheck // What stays does no harm.
	}
	if err := removeIfThere(held.file(s.event.call.ID)); err != nil {
		return err
	}
	found, err := held.await()
	if err != nil || len(found) == 0 {
		return err
	}
	calls := slices.SortedFunc(slices.Values(lo.Values(found)), func(a, b heldRead) int { return a.At.Compare(b.At) })

	kept := s.outbox.Room / 2 // for what the event itself has to say
	s.outbox.Room -= kept
	defer func() { s.outbox.Room += kept }()
	for i, call := range calls {
		// A later read of the whole file leaves nothing of an earlier one.
		later := lo.FlatMap(calls[i+1:], func(next heldRead, _ int) []charter.FileRead { return next.Reads })
		reads := lo.Reject(call.Reads, func(r charter.FileRead, _ int) bool {
			return slices.ContainsFunc(later, func(next charter.FileRead) bool { return next.File == r.File && next.Last == 0 && !next.Partial })
		})
		if err := s.run.NoteReads(ctx, reads, &s.outbox); err != nil {
			return err
		}
	}
	for file := range found {
		err = errors.Join(err, removeIfThere(file))
	}
	return err
}

const heldSuffix = ".json"

func (h heldReads) file(call string) string { return filepath.Join(string(h), hashed(call)+heldSuffix) }

func (h heldReads) put(call string, reads []charter.FileRead) error {
	record, err := json.Marshal(heldRead{time.Now(), reads})
	draft := h.file(call) + ".new"
	if err := cmp.Or(err, os.MkdirAll(string(h), 0o777), os.WriteFile(draft, record, 0o600)); err != nil {
		return err
	}
	return os.Rename(draft, h.file(call))
}

// await returns, by file, the reads held now that no edit claims within [editLag].
func (h heldReads) await() (map[string]heldRead, error) {
	entries, err := os.ReadDir(string(h))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	found, limit := map[string]heldRead{}, time.Now().Add(editLag)
	for _, entry := range entries {
		file := filepath.Join(string(h), entry.Name())
		for filepath.Ext(file) == heldSuffix {
			record, err := os.ReadFile(file)
			if errors.Is(err, fs.ErrNotExist) {
				break
			} else if err != nil {
				return nil, err
			}
			if r := decoded[heldRead](record); time.Since(r.At) >= editLag || time.Now().After(limit) {
				found[file] = r
				break
			}
			time.Sleep(editLagRetry)
		}
	}
	return found, nil
}

func removeIfThere(file string) error {
	if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
