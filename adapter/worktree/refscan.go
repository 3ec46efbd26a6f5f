package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/store"
)

// A refScan compares one commit with the store.
type refScan struct {
	comparison
	source
	at    refHome
	tree  map[string]blob
	names map[string]string // by id
}

// run reads only the files that differ from those of the commit since, if the clone has that.
func (sc *refScan) run(ctx context.Context, since string) (err error) {
	tops := sc.at.layout.tops(sc.at.key)
	if sc.tree, err = treeOf(ctx, sc.dir, sc.tip, tops); err != nil {
		return err
	}
	if sc.docs, err = documentsAt(ctx, sc.reader, sc.at.layout, sc.at.key); err != nil {
		return err
	}
	var before map[string]blob
	if since != "" {
		before, _ = treeOf(ctx, sc.dir, since, tops)
	}
	var warnings []string
	sc.names, warnings = sc.at.layout.namesIn(sc.tree, sc.at.key)
	lo.ForEach(warnings, func(warning string, _ int) { sc.home.warnf("%s", warning) })

	suspects := lo.FilterKeys(sc.names, func(id, name string) bool {
		return !sc.tree[name].holdsSameAs(before[name]) || !sc.docs[id].Exists() || sc.docs[id].Fault != ""
	})
	if err := sc.compare(ctx, suspects); err != nil {
		return err
	}
	for id := range sc.docs {
		if sc.names[id] == "" {
			sc.imports = append(sc.imports, store.Import{DocumentID: id, Deleted: true})
		}
	}
	slices.SortFunc(sc.imports, func(a, b store.Import) int { return strings.Compare(a.DocumentID, b.DocumentID) })
	earlier, _ := sc.at.layout.namesIn(before, sc.at.key)
	sc.names = lo.Assign(earlier, sc.names)
	sc.attribute(ctx)
	return ctx.Err()
}

func (sc *refScan) compare(ctx context.Context, ids []string) error {
	blobAt := func(id string) blob { return sc.tree[sc.names[id]] }
	objects := lo.Map(ids, func(id string, _ int) string {
		return lo.Ternary(blobAt(id).isLink(), sc.tip+":"+sc.names[id], blobAt(id).hash)
	})
	var lacking error
	err := sc.readObjects(ctx, objects, func(i int, o object) {
		switch id := ids[i]; {
		case o.err == nil:
			sc.report(id, sc.interpret(id, o.content), o.content)
		case isAbsent(o.err) && !blobAt(id).isLink():
			lacking = fmt.Errorf("git lacks the text of %s", id)
		default:
			sc.report(id, reading{Fault: lo.Ternary(isAbsent(o.err), errIrregular, o.err).Error()}, nil)
		}
	})
	if err = lo.CoalesceOrEmpty(err, lacking); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the files at %s cannot be read (%w); in a partial clone, 'git archive %s >/dev/null' fetches them", sc.at.Ref, err, sc.at.trail.Name)
	}
	return err
}

// attribute gives each import the commit that made it or, if none is found, the tip.
func (sc *refScan) attribute(ctx context.Context) {
	nameOf := func(i store.Import) string { return lo.CoalesceOrEmpty(sc.names[i.DocumentID], i.DocumentID) }
	wanted := map[string]string{}
	for _, i := range sc.imports {
		if b := sc.tree[nameOf(i)]; i.Fault == "" && !b.isLink() {
			wanted[nameOf(i)] = b.hash
		}
	}
	origins := sc.home.memoryOf(sc.at.key).authors.find(ctx, sc.repository, sc.tip, wanted)
	for n, i := range sc.imports {
		o := origins[nameOf(i)]
		sc.imports[n].Commit, sc.imports[n].Actor, sc.imports[n].Summary = lo.CoalesceOrEmpty(o.commit, sc.tip), o.author, o.subject
	}
}
