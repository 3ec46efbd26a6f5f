package charter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/pack"
)

// news is what happened since a run's cursors, and is not told as a change.
type news struct {
	// events are newest first. Edits with no summary are folded into the next.
	events []Event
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
func (v *viewpoint) gatherNews(budget int) news {
	if len(v.interests) == 0 {
		return news{}
	}
	n := news{upTo: v.snapshotSeq(), after: lo.Min(lo.Map(v.interests, func(in interest, _ int) int64 { return in.cursor }))}
	latest := map[string]int{} // where each document's last told version stands in n.events
	sinceStart := EventQuery{After: max(n.after, v.run.StartSeq), Before: n.upTo + 1, SkipVersions: true}
	for _, q := range []EventQuery{sinceStart, {After: n.after, Before: v.run.StartSeq + 1}} {
		for q.Newest, q.Limit = true, newsPage; q.Before > q.After+1; {
			page := fetch(v.ledger, q, v.reader.Events)
			for _, e := range v.newsworthy(page) {
				if i, ok := latest[e.DocumentID]; ok && n.events[i].absorbs(e) {
					n.events[i].OldVersion, n.events[i].Spans = e.OldVersion, lo.Union(e.Spans, n.events[i].Spans)
					continue
				}
				if budget -= len(e.line(maxToldSummary)); budget < 0 {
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

// absorbs reports whether e can also stand for the version before it.
func (e Event) absorbs(earlier Event) bool {
	return earlier.NewVersion > 0 && earlier.Summary == "" && e.Type == earlier.Type && e.Actor == earlier.Actor && e.OldVersion == earlier.NewVersion
}

// newsworthy keeps the events that one of the run's subscriptions asks for.
func (v *viewpoint) newsworthy(events []Event) []Event {
	byKind := slices.ContainsFunc(v.interests, func(in interest) bool { return in.selector.Kind() != "" })
	if byKind {
		v.documentsByID(lo.Compact(lo.Map(events, func(e Event, _ int) string { return e.DocumentID })))
	}
	return lo.Filter(events, func(e Event, _ int) bool {
		if e.RunID == v.run.ID || e.Seq > v.run.StartSeq && e.toldAsChange() {
			return false
		}
		var kinds []string
		if byKind && e.DocumentID != "" {
			then := strings.TrimSuffix(e.Type, "."+e.What())
			kinds = []string{then, v.document(e.DocumentID).Kind}
		}
		return slices.ContainsFunc(v.interests, func(in interest) bool {
			concerned := lo.Ternary(e.DocumentID == "", len(in.EventTypes) > 0, matches(in.selector, e.DocumentID, kinds))
			return concerned && e.Seq > in.cursor && in.tells(e.Type)
		})
	})
}

func (e Event) toldAsChange() bool {
	return slices.Contains([]string{EventTouched, EventDrafted, EventSuperseded, EventReinstated}, e.What())
}

// line tells the event, with up to summaryLimit bytes of its summary.
func (e Event) line(summaryLimit int) string {
	what := strings.TrimSpace(e.Type + " " + cmp.Or(e.Scope, e.DocumentID))
	if e.NewVersion > 0 {
		what += fmt.Sprintf(" v%d -> v%d", e.OldVersion, e.NewVersion)
	}
	if e.What() == EventUpdated && len(e.Spans) > 0 {
		what += " in " + listOf(e.Spans)
	}
	return fmt.Sprintf("event %d: %s %s\n", e.Seq, what, e.credit(summaryLimit))
}

func (n news) empty() bool { return len(n.events) == 0 && !n.truncated }

func newsBlock(newestFirst []Event) pack.Block {
	var b strings.Builder
	for _, e := range slices.Backward(newestFirst) {
		b.WriteString(e.line(maxToldSummary))
	}
	return pack.Block{Title: newsTitle, Body: b.String()}
}

func (n news) size() int { return lo.Ternary(n.empty(), 0, newsBlock(n.events).Size()) }

// tell adds the newest events that fit room, and reports whether that was all
// of them. A checkpoint stands for the rest.
func (c *cut) tell(n news, room int) bool {
	if n.empty() {
		return true
	}
	told, all := n.events, !n.truncated && n.size() <= room
	if !all {
		checkpoint := func(upTo int64) pack.Block {
			return pack.Block{Title: fmt.Sprintf("checkpoint: events %d to %d are skipped; the log has them", n.after+1, upTo)}
		}
		left, count := room-checkpoint(n.upTo).Size()-newsBlock(nil).Size(), 0
		for ; count < len(told) && len(told[count].line(maxToldSummary)) <= left; count++ {
			left -= len(told[count].line(maxToldSummary))
		}
		skipped := checkpoint(n.upTo)
		if told = told[:count]; count > 0 {
			skipped = checkpoint(told[count-1].Seq - 1)
		}
		c.checkpoint = skipped.Title
		if skipped.Size() <= room {
			c.news = append(c.news, skipped)
		}
	}
	if len(told) > 0 {
		c.news = append(c.news, newsBlock(told))
		c.eventIDs = lo.Map(told, func(e Event, _ int) int64 { return e.Seq })
	}
	return all
}
