package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/git"
)

// A memo is a folder of git's answers, which spares the next hook its processes.
// A key names all that its answer depends on, so no answer is ever out of date,
// and one that is lost or damaged costs time and nothing else.
type memo string

// A memo that outgrows these is emptied.
const (
	memoAnswers = 4096
	memoBytes   = 64 << 20
)

func memoIn(common string) memo { return memo(filepath.Join(common, "charter-answers")) }

func (r *repository) memo() memo { return memoIn(r.common) }

func (m memo) file(key string) string { return filepath.Join(string(m), hash([]byte(key))) }

func (m memo) get(key string) (answer []byte, ok bool) { return loadCache(m.file(key)) }

func (m memo) put(answers map[string][]byte) {
	grows := lo.SomeBy(lo.Keys(answers), func(key string) bool { return !exists(m.file(key)) })
	if grows && m.isFull() {
		_ = os.RemoveAll(string(m))
	}
	for key, answer := range answers {
		saveCache(m.file(key), answer)
	}
}

// getAt and putAt are for an answer that depends on a state which does not come back. Only the last is kept.
func (m memo) getAt(key, state string) (answer string, ok bool) {
	saved, _ := m.get(key)
	answer, ok = strings.CutPrefix(asString(saved), state+"\x00")
	return lo.Ternary(ok, answer, ""), ok
}

func (m memo) putAt(key, state, answer string) {
	m.put(map[string][]byte{key: slices.Concat([]byte(state), []byte{0}, []byte(answer))})
}

func (m memo) isFull() bool {
	entries, _ := os.ReadDir(string(m))
	var size int64
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return len(entries) > memoAnswers || size > memoBytes
}

// recall calls find only for a key that has no answer yet.
func (m memo) recall(key string, find func() (string, error)) (string, error) {
	if answer, ok := m.get(key); ok {
		return string(answer), nil
	}
	answer, err := find()
	if err == nil {
		m.put(map[string][]byte{key: []byte(answer)})
	}
	return answer, err
}

// ask is [git.Ask] for a command whose answer follows from its arguments and from state.
func (r *repository) ask(ctx context.Context, state string, args ...string) (string, error) {
	return r.memo().recall(questionKey(state, args...), func() (string, error) { return git.Ask(ctx, r.dir, "", args...) })
}

func questionKey(state string, args ...string) string {
	return state + "\x00" + strings.Join(args, "\x00")
}

// indexState changes with a worktree's index, which git replaces whole, and ends with a checksum.
func indexState(gitDir string) string {
	name := filepath.Join(gitDir, "index")
	s, _ := lstat(name)
	checksum := make([]byte, sha256.Size)
	if file, err := os.Open(name); err == nil {
		_, _ = io.ReadFull(io.NewSectionReader(file, s.Size-sha256.Size, sha256.Size), checksum)
		_ = file.Close()
	}
	return fmt.Sprintf("%q %v %x", name, s, checksum)
}
