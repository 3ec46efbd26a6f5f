package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
)

func (a *app) showSending(s managed.Sending) {
	a.remark(func(p *page) {
		p.linef("%s %s", bold(fmt.Sprint("Step ", s.Step)), faint("("+size(s.Bytes)+")"))
		if s.Dropped > 0 {
			p.linef("  dropped %s to make room", count(s.Dropped, "old step"))
		}
		for _, packet := range s.Packets {
			if m := packet.Manifest; m.Via == charter.ViaRefresh {
				changed := lo.Map(m.Entries, func(e charter.Entry, _ int) string { return e.DocumentID + " " + versionName(e.Version) })
				p.linef("  %s %s", cyan("news"), lo.Ternary(len(changed) > 0, few(changed, len(changed)), count(len(m.EventIDs), "event")))
			} else {
				p.linef("  %s %s", cyan("snapshot"), packetSummary(m))
			}
		}
	})
}

func (a *app) showReply(r managed.Reply) {
	a.remark(func(p *page) {
		p.linef("  %s %s", cyan("reply"), phrases(tokenSummary(r.Usage), gist(r.Text)))
		if r.Incomplete != "" {
			p.linef("  %s %s; nothing in it was done", yellow("cut short:"), r.Incomplete)
		}
	})
}

func (a *app) showOutcome(o managed.Outcome) {
	a.remark(func(p *page) {
		p.linef("  %s %s", cyan(gist(o.Call.Name)), faint(gist(o.Call.Arguments)))
		firstLine, _, _ := strings.Cut(o.Result.Text, "\n")
		switch f := o.Verdict; {
		case f != nil && f.Status.Accepted():
			written := lo.Map(slices.Sorted(maps.Keys(f.Written)), func(id string, _ int) string { return id + " " + versionName(f.Written[id]) })
			p.linef("    %s%s", statusCell(f.Status), labelled(":", written...))
		case f != nil:
			p.linef("    %s: %s", statusCell(f.Status), lo.FirstOrEmpty(f.Findings).Message)
		case o.Result.Failed:
			p.linef("    %s", red(firstLine))
		case o.Call.Name != "list":
			// What follows the first sentence is advice for the model.
			outcome, _, _ := strings.Cut(firstLine, ". ")
			p.linef("    %s", strings.TrimSuffix(outcome, "."))
		}
	})
}

func tokenSummary(u managed.Usage) string {
	in := lo.Ternary(u.Estimated, "about ", "") + count(u.Input, "token") + " in"
	if u.Cached > 0 {
		in += " (" + humanize.Comma(int64(u.Cached)) + " cached)"
	}
	return in + ", " + humanize.Comma(int64(u.Output)) + " out"
}

// printAgent says how the agent has left its run.
func (a *app) printAgent(ctx context.Context, agent *managed.Agent, f agentFlags) error {
	state, err := agent.State(ctx)
	if err != nil {
		return err
	}
	steps, tokens := agent.Used()
	result := struct {
		RequestID string         `json:"requestId"`
		Phase     charter.Phase  `json:"phase"`
		Status    charter.Status `json:"status,omitempty"`
		Report    string         `json:"report"`
		Steps     int            `json:"steps"`
		Tokens    managed.Usage  `json:"tokens"`
	}{state.ID, state.Phase, state.Status, state.Report, steps, tokens}
	return a.print(ctx, result, func(p *page) {
		phase := lo.Ternary(state.Phase == charter.Open, "is still open", "has ended ("+string(state.Phase)+")")
		p.linef("Run %s %s: %s, %s.", yellow(state.ID), phase, count(steps, "step"), tokenSummary(tokens))
		if id := short(state.ID); state.Phase == charter.Open {
			resume := slices.Concat([]string{"agent", f.request.Consumer, "--resume", id}, f.resumeFlags)
			p.steps([]step{{commandLine(resume...), "go on"}, {commandLine("cancel", id), "give the run up"}})
		} else if state.Phase == charter.Completed && state.Report != "" {
			p.linef("%s", prose(state.Report))
		}
	})
}
