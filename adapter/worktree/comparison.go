package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

// A comparison gathers how one home differs from the store.
type comparison struct {
	home    *Home
	reader  store.Reader
	docs    map[string]charter.Document // those that exist or have a fault
	imports []store.Import
	faulty  []string
}

// documentsAt returns the documents of one home that exist or have a fault.
func documentsAt(ctx context.Context, r store.Reader, l layout, home string) (map[string]charter.Document, error) {
	return recordsAt(ctx, r, l, home, isPresent)
}

func isPresent(doc charter.Document) bool { return doc.Exists() || doc.Fault != "" }

func recordsAt(ctx context.Context, r store.Reader, l layout, home string, wanted func(charter.Document) bool) (map[string]charter.Document, error) {
	var files, bases []string
	for _, rule := range l {
		switch {
		case rule.home != home:
		case isFile(rule.Tracked):
			files = append(files, rule.Path)
		default:
			bases = append(bases, baseOf(rule.Tracked))
		}
	}
	queries := lo.Map(outermost(bases), func(base string, _ int) store.DocumentQuery {
		return store.DocumentQuery{Prefix: strings.TrimPrefix(base+"/", "./")}
	})
	if len(files) > 0 {
		queries = append(queries, store.DocumentQuery{IDs: files})
	}
	docs := map[string]charter.Document{}
	for _, q := range queries {
		found, err := r.Documents(ctx, q)
		if err != nil {
			return nil, err
		}
		if len(docs) == 0 {
			docs = make(map[string]charter.Document, len(found))
		}
		for _, doc := range found {
			if wanted(doc) && l.home(doc.ID) == home {
				docs[doc.ID] = doc
			}
		}
	}
	return docs, nil
}

func (k *comparison) currentVersions(ctx context.Context, ids []string) (map[string]charter.Version, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	versions, err := k.reader.Versions(ctx, lo.Map(ids, func(id string, _ int) store.VersionKey {
		return store.VersionKey{DocumentID: id, Number: k.docs[id].Version}
	}))
	return lo.KeyBy(versions, func(v charter.Version) string { return v.DocumentID }), err
}

// asStored returns the import that leaves a document's text as it is, and clears its fault.
func asStored(ctx context.Context, r store.Reader, doc charter.Document) (store.Import, error) {
	if !doc.Exists() {
		return store.Import{DocumentID: doc.ID, Deleted: true}, nil
	}
	texts, err := r.Texts(ctx, []string{doc.SHA256})
	if err == nil && len(texts) == 0 {
		err = fmt.Errorf("%w: the text of %s is missing", charter.ErrDamaged, doc.ID)
	}
	if err != nil {
		return store.Import{}, err
	}
	return store.Import{DocumentID: doc.ID, Content: charter.EncodeLike(texts[0].Body, nil)}, nil
}

// A reading is what a file holds: a text, or a fault.
type reading struct{ SHA256, Fault string }

func (k *comparison) interpret(id string, content []byte) reading {
	text, err := charter.Decode(content)
	if err == nil && k.docs[id].Fault != "" {
		err = charter.Validate(id, text) // a fault that needs parsing can then be remembered too
	}
	if err != nil {
		return reading{Fault: err.Error()}
	}
	return reading{SHA256: hash([]byte(text))}
}

func hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// agrees reports whether importing a reading would change nothing.
func agrees(r reading, doc charter.Document) bool {
	return r.Fault == doc.Fault && (r.Fault != "" || r.SHA256 == doc.SHA256 && doc.Exists())
}

func (k *comparison) report(id string, r reading, content []byte) {
	doc := k.docs[id]
	if r.Fault != "" {
		k.home.warnFault(id, r.Fault)
		content, k.faulty = nil, append(k.faulty, id)
	}
	if !agrees(r, doc) {
		k.imports = append(k.imports, store.Import{DocumentID: id, Content: content, Fault: r.Fault})
	}
}

func (h *Home) warnFault(id, fault string) { h.warnf("%s cannot be a document: %s", id, fault) }
