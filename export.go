package charter

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// ExportFormat is the version of the files that [Charter.Export] writes.
	// [Charter.Restore] reads it and every earlier one.
	ExportFormat = 1
	// maxExportLine leaves room for a refused proposal of the greatest size
	// whose every byte takes six as JSON.
	maxExportLine = 6*MaxProposalSize + 16<<20
)

// Contents describes an export. It is also the record of its last line.
type Contents struct {
	// Counts gives the number of records of each kind, such as "event" or "run".
	Counts map[string]int `json:"counts"`
	// SHA256 covers every record, so two stores that agree in it hold the same.
	SHA256 string `json:"sha256"`
}

// An export is a header, a line for each record, and a trailer:
//
//	{"charterExport":1}
//	{"sum":"9f2c41d07be35a68","event":{"seq":1,...}}
//	{"sum":"03d1a7c4e6b8f925","end":{"counts":{...},"sha256":"..."}}
//
// A line's sum is the start of the hash of all the entries so far, its own
// included, so the first line that is wrong can be named.
const (
	sumOpening  = `{"sum":"`
	sumDigits   = 16
	sumClosing  = `",`
	entryOffset = len(sumOpening) + sumDigits + len(sumClosing)
	trailerKind = "end"
)

type exportHeader struct {
	Format int `json:"charterExport"`
}

// An exportTally follows the entries of a file: each line from its kind on.
type exportTally struct {
	hash   hash.Hash
	counts map[string]int
}

func newExportTally() exportTally { return exportTally{sha256.New(), map[string]int{}} }

// add returns what must precede the entry on its line.
func (t exportTally) add(entry []byte) string {
	_, _ = t.hash.Write(entry) // It never fails.
	return sumOpening + t.contents().SHA256[:sumDigits] + sumClosing
}

func (t exportTally) contents() Contents {
	return Contents{t.counts, hex.EncodeToString(t.hash.Sum(nil))}
}

// Export writes the whole store to w as JSON lines, from one snapshot, without
// delaying any writer. The same records give the same bytes on any store. It
// does not look at a [Home], so call [Charter.Sync] first to include the latest
// edits of tracked files.
//
// It verifies as it goes, so a damaged store gives [ErrDamaged] now, and not
// when its backup is needed. After any error, what was written lacks its trailer,
// and cannot be restored.
func (c *Charter) Export(ctx context.Context, w io.Writer) (Contents, error) {
	e := exporter{bufio.NewWriterSize(w, 64<<10), newExportTally()}
	begun := false
	err := c.store.View(ctx, func(ctx context.Context, r Reader) error {
		if begun {
			return errorf(ErrUnavailable, "the store's connection was lost during the export; discard what was written, and export again")
		}
		begun = true
		if err := json.NewEncoder(e.out).Encode(exportHeader{ExportFormat}); err != nil {
			return err
		}
		v, err := verify(ctx, tappedReader{r, e.writeBatch})
		return cmp.Or(err, e.out.Flush(), v.err())
	})
	if err != nil {
		return Contents{}, err
	}
	contents := e.tally.contents()
	if err := e.writeLine(trailerKind, contents); err != nil {
		return Contents{}, err
	}
	return contents, e.out.Flush()
}

// A tappedReader shows tap each batch of a scan.
type tappedReader struct {
	Reader
	tap func(Batch) error
}

func (r tappedReader) Scan(ctx context.Context, fn func(Batch) error) error {
	return r.Reader.Scan(ctx, func(b Batch) error { return cmp.Or(r.tap(b), fn(b)) })
}

type exporter struct {
	out   *bufio.Writer
	tally exportTally
}

func (e exporter) writeBatch(b Batch) error {
	if b.Project != nil {
		b.Project.Now = time.Time{}
	}
	for _, kind := range recordKinds {
		for _, record := range kind.list(&b) {
			if err := e.writeLine(kind.name, record); err != nil {
				return err
			}
			e.tally.counts[kind.name]++
		}
	}
	return nil
}

func (e exporter) writeLine(kind string, record any) error {
	var object bytes.Buffer
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(map[string]any{kind: record}); err != nil {
		return damaged("a record of the kind %s cannot be exported: %v", kind, err)
	}
	entry := escapeToASCII(object.Bytes()[len("{") : object.Len()-len("\n")])
	if entryOffset+len(entry) > maxExportLine {
		return errorf(ErrInvalid, "a %s is over the limit of %d MiB for a line of an export; prune its run, or back the database up instead", kind, maxExportLine>>20)
	}
	// The writer keeps its first error.
	_, _ = e.out.WriteString(e.tally.add(entry))
	_, _ = e.out.Write(entry)
	return e.out.WriteByte('\n')
}

// escapeToASCII rewrites JSON so that it survives a shell that reads a program's
// output in another code page, as Windows PowerShell does.
func escapeToASCII(encoded []byte) []byte {
	escaped := make([]byte, 0, len(encoded))
	var units [2]uint16
	for _, r := range string(encoded) {
		if r < utf8.RuneSelf {
			escaped = append(escaped, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(units[:0], r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}
