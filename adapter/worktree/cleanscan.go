package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

// A cleanScan records a scan that found nothing to import and nothing to warn of.
// While neither the store's documents nor any of its watched paths change, another
// scan would find the same, and so needs no git, no file and no document.
//
// It is kept in a file, which may be lost, old or damaged: the digest then
// differs, and the scan is made in full.
type cleanScan struct {
	*scan
	// seq was the store's last event.
	seq int64
	// watchedPaths are the paths of the files, and of all that decides which files are listed.
	watchedPaths []string
	digest       string

	// stamps are those of the watched paths now. They are nil if any is too new to be trusted.
	stamps []byte
}

const (
	cleanScanFile = "lull"
	// maxOtherChanges is how many changed paths are passed over before the record is renewed.
	maxOtherChanges = 200
)

func (sc *scan) lastCleanScan() *cleanScan {
	c := &cleanScan{scan: sc}
	saved, _ := os.ReadFile(sc.cacheFile(cleanScanFile))
	if fields := strings.Split(string(saved), "\x00"); len(fields) > 2 {
		c.seq, _ = strconv.ParseInt(fields[0], 10, 64)
		c.digest, c.watchedPaths = fields[1], fields[2:]
	}
	c.takeStamps()
	return c
}

func (c *cleanScan) save() {
	fields := append([]string{strconv.FormatInt(c.seq, 10), c.digest}, c.watchedPaths...)
	saveCache(c.cacheFile(cleanScanFile), []byte(strings.Join(fields, "\x00")))
}

func (c *cleanScan) takeStamps() {
	c.stamps = make([]byte, 0, stampSize*len(c.watchedPaths))
	for _, path := range c.watchedPaths {
		s, err := stat(path)
		if err != nil && !isAbsent(err) || !s.settledBy(c.began) {
			c.stamps = nil
			return
		}
		c.stamps = s.appendTo(c.stamps)
	}
}

// sum covers all that the scan rested on. The event's time tells this store from
// another, and from one that was restored and has gone on differently.
func (c *cleanScan) sum(last charter.Event) string {
	h := sha256.New()
	fmt.Fprintf(h, "%d %d %q", last.Seq, last.CreatedAt.UnixNano(), settingsEnvironment())
	for _, r := range c.layout {
		fmt.Fprintf(h, "%#v", r.Tracked)
	}
	h.Write(c.stamps)
	return hex.EncodeToString(h.Sum(nil))
}

// lasts reports whether a scan would still find nothing. If the store fails, the
// scan will say so.
func (c *cleanScan) lasts(ctx context.Context) bool {
	if len(c.stamps) == 0 {
		return false
	}
	events, err := c.reader.Events(ctx, store.EventQuery{After: c.seq - 1, Limit: 2})
	if err != nil || len(events) == 0 || c.sum(events[0]) != c.digest {
		return false
	}
	if len(events) == 1 {
		return true
	}
	changed, err := c.reader.Documents(ctx, store.DocumentQuery{ChangedAfter: c.seq, Limit: maxOtherChanges})
	return err == nil && len(changed) < maxOtherChanges &&
		!slices.ContainsFunc(changed, func(doc charter.Document) bool { return c.holds(doc.ID) })
}

// renew records the scan that has just been made, if it was clean. A watched path
// that was settled when the scan began is as the scan saw it.
func (c *cleanScan) renew(ctx context.Context) {
	if !foldersHaveStamps || c.stamps == nil || c.locked || !c.uneventful() {
		return
	}
	last, err := c.reader.Events(ctx, store.EventQuery{Newest: true, Limit: 1})
	if err != nil || len(last) == 0 {
		return
	}
	if c.watchedPaths, err = c.listingWatchedPaths(ctx, c.listing); err != nil {
		return
	}
	if len(c.uncommitted) > 0 { // A commit of what is staged leaves the index as it is.
		c.watchedPaths = append(c.watchedPaths, filepath.Join(c.gitDir, "logs", "HEAD"), filepath.Join(c.gitDir, "reftable"))
	}
	for _, f := range c.files {
		c.watchedPaths = append(c.watchedPaths, c.abs(c.listing.names[f.id]))
	}
	if c.takeStamps(); c.stamps != nil && c.filesAreAsSeen() {
		c.seq, c.digest = last[0].Seq, c.sum(last[0])
		c.save()
	}
}

func (c *cleanScan) uneventful() bool {
	return len(c.imports)+len(c.commits)+len(c.listing.warnings)+len(c.listing.conflicts)+len(c.listing.missing) == 0 &&
		lo.EveryBy(c.files, func(f file) bool { return c.docs[f.id].Fault == "" && f.stamp.settledBy(c.began) })
}

// filesAreAsSeen is false if a file has just gone, which leaves no stamp to tell when.
func (c *cleanScan) filesAreAsSeen() bool {
	var seen []byte
	for _, f := range c.files {
		seen = f.stamp.appendTo(seen)
	}
	return strings.HasSuffix(string(c.stamps), string(seen))
}
