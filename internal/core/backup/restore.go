package backup

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Restore implements charter.Charter.Restore.
func Restore(ctx context.Context, db *ledger.DB, r io.Reader) (contents record.Contents, err error) {
	from := restorer{
		in:    bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 64<<10),
		tally: newExportTally(),
	}
	if err := from.readHeader(); err != nil {
		return record.Contents{}, err
	}
	fill := func(ctx context.Context, tx store.Tx) (err error) {
		if err := tx.Scan(ctx, refuseRecords); err != nil {
			return err
		}
		if contents, err = from.copyTo(ctx, tx); err != nil {
			return err
		}
		v, err := verifyStore(ctx, tx)
		if err == nil && len(v.Problems) > 0 {
			return check.Errorf(record.ErrInvalid, "the export's records do not fit together; verify the store that it came from:\n  %s", strings.Join(v.Problems, "\n  "))
		}
		if err != nil || from.format > 1 || v.Documents == 0 {
			return err
		}
		return askToReread(ctx, tx)
	}
	err = db.Measure(ctx, ledger.Operation{Name: "Restore"}, func(ctx context.Context) error { return db.Lock(ctx, fill) })
	if err != nil {
		return record.Contents{}, err
	}
	return contents, nil
}

// askToReread is for an export of format 1, whose writer understood fewer links, and no status.
func askToReread(ctx context.Context, tx store.Tx) error {
	project, err := tx.Project(ctx)
	if err != nil {
		return err
	}
	project.Reread = true
	return tx.Write(ctx, store.Batch{Project: &project})
}

const (
	maxExportHeader = 1 << 10
	// restoreBatchBytes is how much of a file is gathered for one write.
	restoreBatchBytes = 4 << 20
)

func refuseRecords(b store.Batch) error {
	if p := b.Project; p != nil && p.Policy == (record.Policy{}) && len(p.Mandatory)+len(p.Prompts)+len(p.Tracked) == 0 {
		b.Project = nil // Every store has one.
	}
	if slices.ContainsFunc(recordKinds, func(kind recordKind) bool { return len(kind.list(&b)) > 0 }) {
		return check.Errorf(record.ErrInvalid, "the store is not empty, and an export is never merged into one; name a new file or schema")
	}
	return nil
}

// A restorer reads an export, a line at a time.
type restorer struct {
	in     *bufio.Reader
	format int
	line   int
	tally  exportTally
	last   *recordPlace
}

func (r *restorer) refuse(format string, args ...any) error {
	return check.Errorf(record.ErrInvalid, "line %d of the export %s; use an untouched copy, or export again", r.line, fmt.Sprintf(format, args...))
}

var errLongLine = errors.New("the line is too long")

// readLine returns the next line that is not empty, or io.EOF.
func (r *restorer) readLine(limit int) ([]byte, error) {
	r.line++
	// Pieces, because a buffer that doubles would take twice the limit.
	var pieces [][]byte
	for size := 0; size <= limit+len("\r\n"); {
		piece, err := r.in.ReadSlice('\n')
		pieces, size = append(pieces, bytes.Clone(piece)), size+len(piece)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("cannot read line %d of the export: %w", r.line, err)
		}
		switch line := bytes.TrimRight(bytes.Join(pieces, nil), "\r\n"); {
		case len(line) > limit:
			return nil, errLongLine
		case len(line) > 0:
			return line, nil
		case err != nil:
			return nil, io.EOF
		}
		r.line, pieces, size = r.line+1, nil, 0
	}
	return nil, errLongLine
}

func (r *restorer) readHeader() error {
	var header exportHeader
	switch line, err := r.readLine(maxExportHeader); {
	case errors.Is(err, io.EOF):
		return check.Errorf(record.ErrInvalid, "the export is empty; export again")
	case err != nil && !errors.Is(err, errLongLine):
		return err
	case json.Unmarshal(line, &header) != nil || header.Format < 1:
		return check.Errorf(record.ErrInvalid, "line %d is not the header of an export; give a file that charter export wrote, and unpack it first if it is compressed", r.line)
	case header.Format > ExportFormat:
		return check.Errorf(record.ErrInvalid, "line %d of the export gives format %d, from a newer Charter, and this one knows formats up to %d; upgrade Charter", r.line, header.Format, ExportFormat)
	}
	r.format = header.Format
	return nil
}

// readEntry returns the next line's kind and record, once its sum is found right.
func (r *restorer) readEntry() (kind string, encoded []byte, err error) {
	line, err := r.readLine(maxExportLine)
	switch {
	case errors.Is(err, io.EOF):
		return "", nil, r.refuse("is missing: the file is cut short")
	case errors.Is(err, errLongLine):
		return "", nil, r.refuse("is over the limit of %d MiB", maxExportLine>>20)
	case err != nil:
		return "", nil, err
	}
	if len(line) < entryOffset || r.tally.add(line[entryOffset:]) != string(line[:entryOffset]) {
		if _, err := r.in.Peek(1); errors.Is(err, io.EOF) && !json.Valid(line) {
			return "", nil, r.refuse("is incomplete: the file is cut short")
		}
		return "", nil, r.refuse("does not match its sum: it was edited or moved, or a line before it is missing")
	}
	name, encoded, _ := bytes.Cut(line[entryOffset:], []byte(":"))
	if json.Unmarshal(name, &kind) != nil || !bytes.HasSuffix(encoded, []byte("}")) {
		return "", nil, r.refuse("holds no record")
	}
	return kind, encoded[:len(encoded)-len("}")], nil
}

func (r *restorer) copyTo(ctx context.Context, tx store.Tx) (record.Contents, error) {
	var b store.Batch
	for size := 0; ; {
		contents := r.tally.contents()
		kind, encoded, err := r.readEntry()
		if err != nil {
			return contents, err
		}
		if kind == trailerKind {
			if err := r.checkTrailer(encoded, contents); err != nil {
				return contents, err
			}
			return contents, tx.Write(ctx, b)
		}
		if err := r.addRecord(&b, kind, encoded); err != nil {
			return contents, err
		}
		if size += len(encoded); size >= restoreBatchBytes {
			if err := tx.Write(ctx, b); err != nil {
				return contents, err
			}
			b, size = store.Batch{}, 0
		}
	}
}

func (r *restorer) addRecord(b *store.Batch, kind string, encoded []byte) error {
	rank := slices.IndexFunc(recordKinds, func(k recordKind) bool { return k.name == kind })
	if rank < 0 {
		return r.refuse("has the unknown kind %.60q", kind)
	}
	place, err := recordKinds[rank].add(b, encoded)
	if err != nil {
		return r.refuse("holds a bad %s (%v)", kind, err)
	}
	if place.rank = rank; r.last != nil && place.compare(*r.last) <= 0 {
		return r.refuse("holds a %s that is repeated or out of order", kind)
	}
	r.last = &place
	r.tally.counts[kind]++
	return nil
}

func (r *restorer) checkTrailer(encoded []byte, read record.Contents) error {
	var stated record.Contents
	if decodeStrictly(encoded, &stated) != nil || stated.SHA256 != read.SHA256 || !maps.Equal(stated.Counts, read.Counts) {
		return r.refuse("is a trailer whose counts or hash do not match the records")
	}
	switch _, err := r.readLine(0); {
	case errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, errLongLine):
		return r.refuse("follows the trailer")
	default:
		return err
	}
}

// decodeStrictly refuses unknown fields, whose values would otherwise be lost.
func decodeStrictly[T any](encoded []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if decoder.InputOffset() < int64(len(encoded)) {
		return errors.New("more follows it on the line")
	}
	return nil
}
