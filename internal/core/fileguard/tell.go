package fileguard

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/packet"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// A Notice is news from outside the store. Key names what it tells.
type Notice struct{ Key, Title, Diff string }

const maxNoticeTitle = 1000

// Tell delivers the notices that a run has not had, as far as they fit. With again, it delivers them all.
func Tell(ctx context.Context, r *ledger.Handle, notices []Notice, again bool, t check.Transport) error {
	caps, err := check.CapabilitiesOf(t)
	if err != nil || len(notices) == 0 {
		return err
	}
	var p *record.Packet
	err = r.Update(ctx, ledger.Operation{}, func(l *ledger.Ledger, run *record.RunState) error {
		v := runview.Of(l, *run).ForRunner(r.Runner).Through(caps)
		b := packet.NewBuilder(v, record.ViaPull, 0)
		for _, n := range notices {
			if again || !ToldBefore(*run, n.Key, l.Project.Seq+1) {
				block := pack.Block{Title: words.Line(n.Title, maxNoticeTitle), Body: words.ClipDiff(n.Diff)}
				packet.TellBlockOnce(v, b, caps.Limit(run.Budget), block, fmt.Sprintf("%s@%d@%d", n.Key, l.Project.Seq, run.Progress.Steps))
			}
		}
		if p = nil; len(b.News) > 0 && run.Phase == record.Open {
			p = packet.Record(r.DB, l, run, b, caps)
		}
		return nil
	})
	if err != nil || p == nil {
		return err
	}
	return packet.HandOver(ctx, r, p, t)
}

// ToldBefore reports whether [Tell] gave a run a notice before an event.
func ToldBefore(run record.RunState, key string, seq int64) bool {
	return slices.ContainsFunc(run.Progress.ToldOnce, func(told string) bool {
		when, ok := strings.CutPrefix(told, key+"@")
		when, _, _ = strings.Cut(when, "@")
		at, _ := strconv.ParseInt(when, 10, 64)
		return ok && at < seq
	})
}
