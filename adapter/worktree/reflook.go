package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/store"
)

// A refLook compares one commit with the store.
type refLook struct {
	comparison
	source
	at    refHome
	tree  map[string]blob
	names map[string]string // by id
}

// run reads only the files that differ from those of the commit since, if the clone has that.
func (k *refLook) run(ctx context.Context, since string) (err error) {
	tops := k.at.layout.tops(k.at.key)
	if k.tree, err = treeOf(ctx, k.dir, k.tip, tops); err != nil {
		return err
	}
	if k.docs, err = documentsAt(ctx, k.reader, k.at.layout, k.at.key); err != nil {
		return err
	}
	var before map[string]blob
	if since != "" {
		before, _ = treeOf(ctx, k.dir, since, tops)
	}
	var warnings []string
	k.names, warnings = k.at.layout.namesIn(k.tree, k.at.key)
	lo.ForEach(warnings, func(warning string, _ int) { k.home.warnf("%s", warning) })

	suspects := lo.FilterKeys(k.names, func(id, name string) bool {
		return !k.tree[name].holdsSameAs(before[name]) || !k.docs[id].Exists() || k.docs[id].Fault != ""
	})
	if err := k.compare(ctx, suspects); err != nil {
		return err
	}
	for id := range k.docs {
		if k.names[id] == "" {
			k.imports = append(k.imports, store.Import{DocumentID: id, Deleted: true})
		}
	}
	slices.SortFunc(k.imports, func(a, b store.Import) int { return strings.Compare(a.DocumentID, b.DocumentID) })
	earlier, _ := k.at.layout.namesIn(before, k.at.key)
	k.names = lo.Assign(earlier, k.names)
	k.attribute(ctx)
	return ctx.Err()
}

func (k *refLook) compare(ctx context.Context, ids []string) error {
	blobAt := func(id string) blob { return k.tree[k.names[id]] }
	objects := lo.Map(ids, func(id string, _ int) string {
		return lo.Ternary(blobAt(id).isLink(), k.tip+":"+k.names[id], blobAt(id).hash)
	})
	var lacking error
	err := k.readObjects(ctx, objects, func(i int, o object) {
		switch id := ids[i]; {
		case o.err == nil:
			k.report(id, k.interpret(file{id: id}, o.content), o.content)
		case isAbsent(o.err) && !blobAt(id).isLink():
			lacking = fmt.Errorf("git lacks the text of %s", id)
		default:
			k.report(id, reading{Fault: lo.Ternary(isAbsent(o.err), errIrregular, o.err).Error()}, nil)
		}
	})
	if err = lo.CoalesceOrEmpty(err, lacking); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the files at %s cannot be read (%w); in a partial clone, 'git archive %s >/dev/null' fetches them", k.at.Ref, err, k.at.trail.Name)
	}
	return err
}

// attribute gives each import the commit that made it or, if none is found, the tip.
func (k *refLook) attribute(ctx context.Context) {
	nameOf := func(i store.Import) string { return lo.CoalesceOrEmpty(k.names[i.DocumentID], i.DocumentID) }
	wanted := map[string]string{}
	for _, i := range k.imports {
		if b := k.tree[nameOf(i)]; i.Fault == "" && !b.isLink() {
			wanted[nameOf(i)] = b.hash
		}
	}
	origins := k.home.memoryOf(k.at.key).authors.find(ctx, k.repository, k.tip, wanted)
	for n, i := range k.imports {
		o := origins[nameOf(i)]
		k.imports[n].Commit, k.imports[n].Actor, k.imports[n].Summary = lo.CoalesceOrEmpty(o.commit, k.tip), o.author, o.subject
	}
}
