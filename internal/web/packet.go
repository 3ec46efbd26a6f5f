package web

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/text/scope"
)

// A manifestView is a manifest with a picture of its budget.
type manifestView struct {
	charter.Manifest
	Shares []share
	// Omitted are the omissions whose id or reason contains Filter. Path is the view's own.
	Omitted      page[charter.Omission]
	Filter, Path string
}

const omissionsPerPage = 20

// A share is one stretch of the budget's bar.
type share struct {
	Name, Class string
	Bytes       int
	X, Width    string
}

func manifestAt(v *visit, run *charter.Run, step int) (charter.Manifest, error) {
	found, err := run.Manifests(v.ctx, step-1, 1)
	if len(found) == 0 || found[0].Step != step {
		return charter.Manifest{}, cmp.Or(err, notFoundf("run %s has no delivery %d", run.ID(), step))
	}
	return found[0], nil
}

func manifestViewOf(v *visit, run *charter.Run, step int) (manifestView, error) {
	m, err := manifestAt(v, run, step)
	if err != nil {
		return manifestView{}, err
	}
	spent, err := inspect.Spending(v.ctx, bridge.Handle(run), m.ID)
	filter := strings.TrimSpace(v.FormValue("omitted"))
	omitted := lo.Filter(m.Omissions, func(o charter.Omission, _ int) bool {
		return strings.Contains(scope.Fold(o.DocumentID+"\n"+o.Reason), scope.Fold(filter))
	})
	return manifestView{m, sharesOf(m, spent), pageOf(v, "omissions", omitted, omissionsPerPage), filter, "." + v.URL.EscapedPath()}, err
}

// sharesOf goes in the order in which a budget is spent.
func sharesOf(m charter.Manifest, spent map[charter.Role]int) []share {
	shares := []share{
		{Name: "Prompts, mandatory and work item", Class: "uncut", Bytes: spent[charter.RolePrompt] + spent[charter.RoleMandatory] + spent[charter.RoleWorkItem]},
		{Name: "In scope or attached", Class: "scoped", Bytes: spent[charter.RoleReliedOn] + spent[charter.RoleAttached] + spent[charter.RoleInScope]},
		{Name: "Dependencies", Class: "needed", Bytes: spent[charter.RoleDependency]},
		{Name: "Subscribed", Class: "subscribed", Bytes: spent[charter.RoleGiven] + spent[charter.RoleSubscribed]},
		{Name: "Outlines, diffs, news and framing", Class: "other", Bytes: m.PacketBytes - lo.Sum(lo.Values(spent))},
		{Name: "Unused", Class: "unused", Bytes: m.Budget - m.PacketBytes},
	}
	shares = lo.Filter(shares, func(s share, _ int) bool { return s.Bytes > 0 })
	// The smallest share still shows.
	drawn := func(s share) int { return max(s.Bytes, max(m.Budget, m.PacketBytes)/100) }
	whole, used := lo.SumBy(shares, drawn), 0
	for i, s := range shares {
		shares[i].X, shares[i].Width = percent(used, whole), percent(drawn(s), whole)
		used += drawn(s)
	}
	return shares
}

type packetView struct {
	Manifest manifestView
	Entries  page[charter.Entry]
	Text     page[string]
	Pruned   bool
}

func (p packetView) heading() (title, menu string) {
	return fmt.Sprintf("Packet %d of %s %s", p.Manifest.Step, p.Manifest.ConsumerID, short(p.Manifest.RequestID)), "runs"
}

func (s *site) packet(v *visit) (p packetView, err error) {
	run, err := s.namedRun(v)
	if err != nil {
		return p, err
	}
	if p.Manifest, err = manifestViewOf(v, run, v.number("step")); err != nil {
		return p, err
	}
	packet, err := run.Packet(v.ctx, p.Manifest.ID)
	p.Pruned = errors.Is(err, charter.ErrNotFound)
	p.Entries, p.Text = pageOf(v, "entries", p.Manifest.Entries, rowsPerPage), pageOf(v, "text", chunks(packet.Text, 2*charter.DefaultBudget), 1)
	return p, lo.Ternary(p.Pruned, nil, err)
}

func (s *site) packetText(v *visit) (string, error) {
	run, err := s.namedRun(v)
	if err != nil {
		return "", err
	}
	m, err := manifestAt(v, run, v.number("step"))
	if err != nil {
		return "", err
	}
	packet, err := run.Packet(v.ctx, m.ID)
	return packet.Text, err
}
