package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

// A lull records a look that found nothing to import and nothing to warn of.
// While neither the store's documents nor any of its witnesses change, another
// look would find the same, and so needs no git, no file and no document.
//
// It is kept in a file, which may be lost, old or damaged: the digest then
// differs, and the look is made in full.
type lull struct {
	*look
	// seq was the store's last event.
	seq int64
	// witnesses are the paths of the files, and of all that decides which files are listed.
	witnesses []string
	digest    string

	// stamps are the witnesses' now. They are nil if any is too new to be trusted.
	stamps []byte
}

const (
	lullFile = "lull"
	// maxLullChanges is how many changed paths are passed over before a lull is renewed.
	maxLullChanges = 200
)

func (k *look) lastLull() *lull {
	l := &lull{look: k}
	saved, _ := os.ReadFile(k.cacheFile(lullFile))
	if fields := strings.Split(string(saved), "\x00"); len(fields) > 2 {
		l.seq, _ = strconv.ParseInt(fields[0], 10, 64)
		l.digest, l.witnesses = fields[1], fields[2:]
	}
	l.takeStamps()
	return l
}

func (l *lull) save() {
	fields := append([]string{strconv.FormatInt(l.seq, 10), l.digest}, l.witnesses...)
	saveCache(l.cacheFile(lullFile), []byte(strings.Join(fields, "\x00")))
}

func (l *lull) takeStamps() {
	l.stamps = make([]byte, 0, stampSize*len(l.witnesses))
	for _, path := range l.witnesses {
		s, err := stat(path)
		if err != nil && !isAbsent(err) || !s.settledBy(l.began) {
			l.stamps = nil
			return
		}
		l.stamps = s.appendTo(l.stamps)
	}
}

// sum covers all that the look rested on. The event's time tells this store from
// another, and from one that was restored and has gone on differently.
func (l *lull) sum(last charter.Event) string {
	h := sha256.New()
	fmt.Fprintf(h, "%d %d %q", last.Seq, last.CreatedAt.UnixNano(), settingsEnvironment())
	for _, r := range l.layout {
		fmt.Fprintf(h, "%#v", r.Tracked)
	}
	h.Write(l.stamps)
	return hex.EncodeToString(h.Sum(nil))
}

// lasts reports whether a look would still find nothing. If the store fails, the
// look will say so.
func (l *lull) lasts(ctx context.Context) bool {
	if len(l.stamps) == 0 {
		return false
	}
	events, err := l.reader.Events(ctx, store.EventQuery{After: l.seq - 1, Limit: 2})
	if err != nil || len(events) == 0 || l.sum(events[0]) != l.digest {
		return false
	}
	if len(events) == 1 {
		return true
	}
	changed, err := l.reader.Documents(ctx, store.DocumentQuery{ChangedAfter: l.seq, Limit: maxLullChanges})
	return err == nil && len(changed) < maxLullChanges &&
		!slices.ContainsFunc(changed, func(doc charter.Document) bool { return l.holds(doc.ID) })
}

// renew records the look that has just been made, if it was a lull. A witness
// that was settled when the look began is as the look saw it.
func (l *lull) renew(ctx context.Context) {
	if !foldersHaveStamps || l.stamps == nil || l.locked || !l.uneventful() {
		return
	}
	last, err := l.reader.Events(ctx, store.EventQuery{Newest: true, Limit: 1})
	if err != nil || len(last) == 0 {
		return
	}
	if l.witnesses, err = l.listingWitnesses(ctx, l.listing); err != nil {
		return
	}
	for _, f := range l.files {
		l.witnesses = append(l.witnesses, l.abs(l.listing.names[f.id]))
	}
	if l.takeStamps(); l.stamps != nil && l.filesAreAsSeen() {
		l.seq, l.digest = last[0].Seq, l.sum(last[0])
		l.save()
	}
}

func (l *lull) uneventful() bool {
	return len(l.imports)+len(l.listing.warnings)+len(l.listing.conflicts)+len(l.listing.missing) == 0 &&
		lo.EveryBy(l.files, func(f file) bool { return l.docs[f.id].Fault == "" && f.stamp.settledBy(l.began) })
}

// filesAreAsSeen is false if a file has just gone, which leaves no stamp to tell when.
func (l *lull) filesAreAsSeen() bool {
	var seen []byte
	for _, f := range l.files {
		seen = f.stamp.appendTo(seen)
	}
	return strings.HasSuffix(string(l.stamps), string(seen))
}
