package bunstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A large text that is no document's current one is kept compressed, as a difference from
// the text of an earlier version, its base. The base of version n is n without its lowest
// bit, so no version is more than about log2(n) differences away from a whole text.
const (
	// largeText is the size from which that pays. The index documents_large repeats it.
	largeText = 8 << 10
	// maxChain bounds the differences that a new one may rest on, as reverts can make chains longer.
	maxChain = 32
	// noBase is the base of a text that is compressed on its own.
	noBase = "-"
)

// A storedText is a row of texts. If it has a base, its Body is compressed.
type storedText struct {
	record.Text
	base     string
	fullSize int
}

func (t *transaction) Texts(ctx context.Context, sha256s []string) ([]record.Text, error) {
	rows, err := texts.readBy(ctx, t, primary, "sha256", sha256s)
	if err != nil {
		return nil, err
	}
	return t.expand(ctx, rows)
}

// expand returns the texts of rows as they were written.
func (t *transaction) expand(ctx context.Context, rows []storedText) ([]record.Text, error) {
	c, err := t.chainsOf(ctx, rows)
	if err != nil {
		return nil, err
	}
	return lo.MapErr(rows, func(row storedText, _ int) (record.Text, error) { return c.text(row) })
}

// chains are some rows of texts, with all those that they rest on.
type chains struct {
	*transaction
	rows map[string]storedText
	// last are the texts of the last chain that was followed, which the next is likely to share.
	last map[string][]byte
}

func (t *transaction) chainsOf(ctx context.Context, rows []storedText) (c *chains, err error) {
	c = &chains{transaction: t, rows: map[string]storedText{}}
	for len(rows) > 0 && err == nil {
		for _, row := range rows {
			c.rows[row.SHA256] = row
		}
		rows, err = texts.readBy(ctx, t, primary, "sha256", lo.FilterMap(rows, func(row storedText, _ int) (string, bool) {
			return row.base, row.base != "" && row.base != noBase && !lo.HasKey(c.rows, row.base)
		}))
	}
	return c, err
}

// chain returns the hash of a text, and those of the texts that it rests on.
func (c *chains) chain(sha256 string) (chain []string, err error) {
	for next := sha256; next != "" && next != noBase; next = c.rows[next].base {
		if !lo.HasKey(c.rows, next) || slices.Contains(chain, next) {
			return nil, c.damaged(fmt.Errorf("the text %s rests on %s, which is missing", sha256, next))
		}
		chain = append(chain, next)
	}
	return chain, nil
}

func (c *chains) text(row storedText) (record.Text, error) {
	if row.base == "" {
		return row.Text, nil
	}
	body, err := c.body(row.SHA256)
	return record.Text{SHA256: row.SHA256, Body: string(body)}, err
}

func (c *chains) body(sha256 string) (body []byte, err error) {
	chain, err := c.chain(sha256)
	followed := map[string][]byte{}
	for _, link := range slices.Backward(chain) {
		switch row := c.rows[link]; {
		case c.last[link] != nil:
			body = c.last[link]
		case row.base == "":
			body = []byte(row.Body)
		default:
			if body, err = decompress(row.Body, body); err != nil {
				return nil, c.damaged(fmt.Errorf("the text %s cannot be put together: %w", link, err))
			}
		}
		followed[link] = body
	}
	c.last = followed
	return body, err
}

// compressReplaced compresses the large texts that the batch's versions replace. It
// comes after the batch is written, so it sees which texts are still current.
func (s *script) compressReplaced(b store.Batch) error {
	var keys []store.VersionKey
	for _, v := range b.Versions {
		if old := v.Number - 1; old > 0 && (v.Size >= largeText || v.Deleted) {
			keys = append(keys, store.VersionKey{DocumentID: v.DocumentID, Number: old})
		}
	}
	replaced, err := s.Versions(s.ctx, keys)
	for _, v := range replaced {
		if err == nil && v.Size >= largeText {
			err = s.compress(v)
		}
	}
	return err
}

func (s *script) compress(v record.Version) error {
	holder := s.tx.NewSelect().ColumnExpr("1").TableExpr("?", s.indexed(documents.name, "large")).
		Where("size >= ? AND sha256 = ?", largeText, s.literal(v.SHA256)).Limit(1)
	if current, err := s.one(s.ctx, holder, new(int)); current || err != nil {
		return err
	}
	earlier, err := s.Versions(s.ctx, []store.VersionKey{{DocumentID: v.DocumentID, Number: max(v.Number&(v.Number-1), 1)}})
	if err != nil {
		return err
	}
	base := lo.FirstOrEmpty(earlier).SHA256
	rows, err := texts.readBy(s.ctx, s.transaction, primary, "sha256", []string{v.SHA256, base})
	if err != nil {
		return err
	}
	c, err := s.chainsOf(s.ctx, rows)
	row, stored := c.rows[v.SHA256]
	if err != nil || !stored || row.base != "" {
		return err
	}
	dictionary := c.dictionaryFor(v.SHA256, base)
	row.base, row.fullSize = lo.Ternary(dictionary != nil, base, noBase), len(row.Body)
	if row.Body, err = compress(row.Body, dictionary); err == nil {
		s.rewrite(row)
	}
	return err
}

// dictionaryFor returns the text of a base, or nil if another text cannot rest on that.
// One that is damaged must not stop a document from being written.
func (c *chains) dictionaryFor(sha256, base string) []byte {
	chain, err := c.chain(base)
	if err != nil || len(chain) > maxChain || slices.Contains(chain, sha256) {
		return nil
	}
	body, err := c.body(base)
	if err != nil || len(body) == 0 {
		return nil
	}
	return body
}

// expandCurrent restores the compressed texts that are current again, as after a
// revert, so that a host's query finds each current text as it is.
func (s *script) expandCurrent(b store.Batch) error {
	large := lo.FilterMap(b.Documents, func(d record.Document, _ int) (string, bool) { return d.SHA256, d.Size >= largeText })
	for hashes := range slices.Chunk(large, chunk) {
		rows, err := texts.read(s.ctx, s.transaction, texts.from(s.transaction, primary).Where("? AND base <> ''", s.in("sha256", hashes)))
		if err != nil {
			return err
		}
		expanded, err := s.expand(s.ctx, rows)
		if err != nil {
			return err
		}
		s.rewrite(plain(expanded)...)
	}
	return nil
}

// rewrite removes each row first: SQLite would not reuse the room that an update leaves.
func (s *script) rewrite(rows ...storedText) {
	s.delete(texts.name, "sha256", lo.Map(rows, func(row storedText, _ int) string { return row.SHA256 }))
	texts.insert(s, rows)
	s.send()
}

func plain(list []record.Text) []storedText {
	return lo.Map(list, func(t record.Text, _ int) storedText { return storedText{Text: t} })
}
