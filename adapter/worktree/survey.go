package worktree

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// A survey is what one scan of a folder leaves for the next, which then has to look only
// at the files whose stamps differ, and at the documents that have changed in the store.
// It is replaced, and never changed. The zero survey knows nothing.
//
// It is kept in a file too. One that is lost, old or damaged costs time and nothing else.
type survey struct {
	findings
	// files are those that were listed, by id.
	files []entry
	// watch is empty if the listing cannot be used again.
	watch watch
	// swept is when this process began to take the stamps, if it has.
	swept time.Time
}

// findings say how far the store agreed with the files.
type findings struct {
	// Rules is a hash of the tracked paths, and of the variables that choose git's settings.
	Rules string
	// Seq was the store's last event. Its time tells this store from another, and from
	// one that was restored and has gone on differently.
	Seq, SeqTime int64
	// Open are the ids that the next scan has to look at: what was to be imported, has a fault or was held back.
	Open []string
	// Uncommitted are those to look at when HEAD is no longer Head.
	Uncommitted []string
	Head        string
	// Fileless are those to look at when the files are listed again: git would ignore theirs.
	Fileless []string
	// Index is the state that git's index had, and Staged a hash of the home's files in it.
	Index, Staged string
}

// An entry is a file or a folder, with what it held when it had a stamp.
type entry struct {
	name           string
	stamp, content mark
}

func (e entry) id() string { return norm.NFC.String(e.name) }

// file returns the place of an id among the files.
func (s *survey) file(id string) (i int, found bool) {
	return slices.BinarySearchFunc(s.files, id, func(e entry, id string) int { return strings.Compare(e.id(), id) })
}

const (
	surveyFile = "survey"
	// marksSize is the length of an entry's marks in bytes.
	marksSize = 16
)

// A surveyHead is the file's first line. The entries follow: each has its marks, its name and a NUL.
type surveyHead struct {
	findings
	Files, Folders, Settings int
}

func (s *survey) save(file string) {
	head, _ := json.Marshal(surveyHead{s.findings, len(s.files), len(s.watch.folders), len(s.watch.settings)}) // It has only plain fields.
	lists, size := [][]entry{s.files, s.watch.folders, s.watch.settings}, len(head)+marksSize
	for _, list := range lists {
		for _, e := range list {
			size += marksSize + len(e.name) + 1
		}
	}
	saved := append(append(make([]byte, 0, size), head...), '\n')
	for _, list := range lists {
		for _, e := range list {
			saved = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(saved, uint64(e.stamp)), uint64(e.content))
			saved = append(append(saved, e.name...), 0)
		}
	}
	saveCache(file, saved)
}

func loadSurvey(file string) *survey {
	saved, _ := loadCache(file)
	line, rest, _ := strings.Cut(asString(saved), "\n")
	var head surveyHead
	if json.Unmarshal([]byte(line), &head) != nil {
		return new(survey)
	}
	take := func(count int) []entry {
		entries := make([]entry, 0, count)
		for len(entries) < count && len(rest) > marksSize {
			marks := saved[len(saved)-len(rest):]
			e := entry{stamp: mark(binary.LittleEndian.Uint64(marks)), content: mark(binary.LittleEndian.Uint64(marks[marksSize/2:]))}
			e.name, rest, _ = strings.Cut(rest[marksSize:], "\x00")
			entries = append(entries, e)
		}
		return entries
	}
	return &survey{findings: head.findings, files: take(head.Files), watch: watch{folders: take(head.Folders), settings: take(head.Settings)}}
}
