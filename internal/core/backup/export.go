package backup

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

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Export implements charter.Charter.Export.
func Export(ctx context.Context, db *ledger.DB, w io.Writer) (record.Contents, error) {
	e := exporter{bufio.NewWriterSize(w, 64<<10), newExportTally()}
	begun := false
	err := db.Store.View(ctx, func(ctx context.Context, r store.Reader) error {
		if begun {
			return check.Errorf(record.ErrUnavailable, "the store's connection was lost during the export; discard what was written, and export again")
		}
		begun = true
		if err := json.NewEncoder(e.out).Encode(exportHeader{ExportFormat}); err != nil {
			return err
		}
		v, err := verifyStore(ctx, tappedReader{r, e.writeBatch})
		return cmp.Or(err, e.out.Flush(), v.Err())
	})
	if err != nil {
		return record.Contents{}, err
	}
	contents := e.tally.contents()
	if err := e.writeLine(trailerKind, contents); err != nil {
		return record.Contents{}, err
	}
	return contents, e.out.Flush()
}

const (
	// ExportFormat is the version of the files that [Export] writes.
	// [Restore] reads it and every earlier one.
	ExportFormat = 2
	// maxExportLine leaves room for a refused proposal of the greatest size
	// whose every byte takes six as JSON.
	maxExportLine = 6*record.MaxProposalSize + 16<<20
)

// An export is a header, a line for each record, and a trailer:
//
//	{"charterExport":2}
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

func (t exportTally) contents() record.Contents {
	return record.Contents{Counts: t.counts, SHA256: hex.EncodeToString(t.hash.Sum(nil))}
}

// A tappedReader shows tap each batch of a scan.
type tappedReader struct {
	store.Reader
	tap func(store.Batch) error
}

func (r tappedReader) Scan(ctx context.Context, fn func(store.Batch) error) error {
	return r.Reader.Scan(ctx, func(b store.Batch) error { return cmp.Or(r.tap(b), fn(b)) })
}

type exporter struct {
	out   *bufio.Writer
	tally exportTally
}

func (e exporter) writeBatch(b store.Batch) error {
	if b.Project != nil {
		b.Project.Now = time.Time{}
	}
	for _, kind := range recordKinds {
		for _, row := range kind.list(&b) {
			if err := e.writeLine(kind.name, row); err != nil {
				return err
			}
			e.tally.counts[kind.name]++
		}
	}
	return nil
}

func (e exporter) writeLine(kind string, row any) error {
	var object bytes.Buffer
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(map[string]any{kind: row}); err != nil {
		return check.Damaged("a record of the kind %s cannot be exported: %v", kind, err)
	}
	entry := escapeToASCII(object.Bytes()[len("{") : object.Len()-len("\n")])
	if entryOffset+len(entry) > maxExportLine {
		return check.Errorf(record.ErrInvalid, "a %s is over the limit of %d MiB for a line of an export; prune its run, or back the database up instead", kind, maxExportLine>>20)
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
