package packet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// news is what happened since a run's cursors, and is not told as a change.
type news struct {
	// events are newest first. Edits with no summary are folded into the next.
	events []record.Event
	// after is the oldest cursor, and truncated says that events stops short of it.
	after     int64
	truncated bool
	// upTo is the last event that was looked at. Those that earlier callers
	// staged in a shared commit are not in the store yet.
	upTo int64
}

const (
	newsTitle = "what happened since you were last told"
	newsPage  = 512
)

// gatherNews reads the log backwards, until it has more than a packet can tell.
// Versions made since the run's start are left to its changes, which are net.
func gatherNews(v *runview.View, budget int) news {
	if len(v.Subscribed) == 0 {
		return news{}
	}
	n := news{upTo: v.StoredSeq(), after: lo.Min(lo.Map(v.Subscribed, func(sub runview.ActiveSubscription, _ int) int64 { return sub.ToldUpTo }))}
	latest := map[string]int{} // where each document's last told version stands in n.events
	sinceStart := store.EventQuery{After: max(n.after, v.Run.StartSeq), Before: n.upTo + 1, SkipVersions: true}
	for _, q := range []store.EventQuery{sinceStart, {After: n.after, Before: v.Run.StartSeq + 1}} {
		for q.Newest, q.Limit = true, newsPage; q.Before > q.After+1; {
			page := ledger.Fetch(v.Ledger, q, store.Reader.Events)
			for _, e := range newsworthy(v, page) {
				if i, ok := latest[e.DocumentID]; ok && n.events[i].Absorbs(e) {
					n.events[i].OldVersion, n.events[i].Spans = e.OldVersion, lo.Union(e.Spans, n.events[i].Spans)
					continue
				}
				if budget -= len(line(e, words.MaxSummary)); budget < 0 {
					n.truncated = true
					return n
				}
				if e.NewVersion > 0 {
					latest[e.DocumentID] = len(n.events)
				}
				n.events = append(n.events, e)
			}
			if len(page) < newsPage {
				break
			}
			q.Before = page[newsPage-1].Seq
		}
	}
	return n
}

// newsworthy keeps the events that one of the run's subscriptions asks for.
func newsworthy(v *runview.View, events []record.Event) []record.Event {
	byKind := slices.ContainsFunc(v.Subscribed, func(sub runview.ActiveSubscription) bool { return sub.Selector.Kind() != "" })
	if byKind {
		v.DocumentsByID(lo.Compact(lo.Map(events, func(e record.Event, _ int) string { return e.DocumentID })))
	}
	return lo.Filter(events, func(e record.Event, _ int) bool {
		if e.RunID == v.Run.ID || e.Seq > v.Run.StartSeq && toldAsChange(e) {
			return false
		}
		var kinds []string
		if byKind && e.DocumentID != "" {
			then := strings.TrimSuffix(e.Type, "."+e.What())
			kinds = []string{then, v.Document(e.DocumentID).Kind}
		}
		return slices.ContainsFunc(v.Subscribed, func(sub runview.ActiveSubscription) bool {
			concerned := len(sub.EventTypes) > 0
			if e.DocumentID != "" {
				concerned = region.Matches(sub.Selector, e.DocumentID, kinds)
			}
			return concerned && e.Seq > sub.ToldUpTo && runview.Tells(sub.Subscription, e.Type)
		})
	})
}

func toldAsChange(e record.Event) bool {
	return slices.Contains([]string{record.EventTouched, record.EventDrafted, record.EventSuperseded, record.EventReinstated, record.EventChallenged, record.EventCommitted}, e.What())
}

// line tells the event, with up to summaryLimit bytes of its summary.
func line(e record.Event, summaryLimit int) string {
	what := strings.TrimSpace(e.Type + " " + cmp.Or(e.Scope, e.DocumentID))
	if e.NewVersion > 0 {
		what += fmt.Sprintf(" v%d -> v%d", e.OldVersion, e.NewVersion)
	}
	if e.What() == record.EventUpdated && len(e.Spans) > 0 {
		what += " in " + words.List(e.Spans)
	}
	return fmt.Sprintf("event %d: %s %s\n", e.Seq, what, e.Credit(summaryLimit))
}

func (n news) empty() bool { return len(n.events) == 0 && !n.truncated }

func newsBlock(newestFirst []record.Event) pack.Block {
	var b strings.Builder
	for _, e := range slices.Backward(newestFirst) {
		b.WriteString(line(e, words.MaxSummary))
	}
	return pack.Block{Title: newsTitle, Body: b.String()}
}

func (n news) size() int {
	if n.empty() {
		return 0
	}
	return newsBlock(n.events).Size()
}

// tell adds the newest events that fit room, and reports whether that was all
// of them. A checkpoint stands for the rest.
func (b *Builder) tell(n news, room int) bool {
	if n.empty() {
		return true
	}
	told, all := n.events, !n.truncated && n.size() <= room
	if !all {
		checkpoint := func(upTo int64) pack.Block {
			return pack.Block{Title: fmt.Sprintf("checkpoint: events %d to %d are skipped; the log has them", n.after+1, upTo)}
		}
		left, count := room-checkpoint(n.upTo).Size()-newsBlock(nil).Size(), 0
		for ; count < len(told) && len(line(told[count], words.MaxSummary)) <= left; count++ {
			left -= len(line(told[count], words.MaxSummary))
		}
		skipped := checkpoint(n.upTo)
		if told = told[:count]; count > 0 {
			skipped = checkpoint(told[count-1].Seq - 1)
		}
		b.checkpoint = skipped.Title
		if skipped.Size() <= room {
			b.News = append(b.News, skipped)
		}
	}
	if len(told) > 0 {
		b.News = append(b.News, newsBlock(told))
		b.eventIDs = lo.Map(told, func(e record.Event, _ int) int64 { return e.Seq })
	}
	return all
}
