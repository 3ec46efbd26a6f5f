package submit

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/store/record"
)

// CheckPermission notes in fx what forbids an edit, whatever the run has seen.
func CheckPermission(v *runview.View, fx *judge.Effect, r Reconciliation) {
	fx.OutsideScope, fx.OutsideAuthority = r.outside(v.WriteScope(fx.Path)), r.outside(v.Authority(fx.Path))
	fx.Claimed, fx.Overruled = v.Rivals(fx.Path).Over(fx.Path, r.Edit, r.versions()...), overruled(v, fx.Path, r)
}

// outside returns where the edit leaves a region. Only a whole document's
// scope covers its deletion.
func (r Reconciliation) outside(allowed region.Region) judge.Trespass {
	if allowed.Empty() || !allowed.Whole && !r.Mine.Exists() {
		return judge.Trespass{Occurs: true}
	}
	spans := lo.Without(r.Edit, allowed.Among(r.Edit, r.versions()...)...)
	return judge.Trespass{Occurs: len(spans) > 0, Spans: spans}
}

// overruled returns the protected documents that an edit would come to supersede.
// That would take their force as surely as a write to them.
func overruled(v *runview.View, id string, r Reconciliation) []string {
	targets := v.WouldSupersede(id, r.Mine)
	if len(targets) == 0 {
		return nil
	}
	targets = lo.Without(targets, slices.Concat(v.WouldSupersede(id, r.From), v.WouldSupersede(id, r.Now))...)
	return lo.Filter(targets, func(id string, _ int) bool { return runview.Protects(v.Project, id) && !v.Authority(id).Whole })
}

// Touch returns the effect of touching a path. A touch says nothing of spans, so only a
// scope of the whole path covers it.
func Touch(v *runview.View, doc record.Document) judge.Effect {
	fx := judge.Effect{
		Path:             doc.ID,
		OutsideScope:     judge.Trespass{Occurs: !v.WriteScope(doc.ID).Whole},
		OutsideAuthority: judge.Trespass{Occurs: !v.Authority(doc.ID).Whole},
		Claimed:          v.Rivals(doc.ID).Over(doc.ID, nil),
	}
	if slices.ContainsFunc(v.TouchesAfter(doc, v.Sighted(doc.ID, v.Seen).Seq), v.SharesFile) {
		fx.Collision = judge.BothTouched
	}
	return fx
}
