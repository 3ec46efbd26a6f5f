package web

import (
	"slices"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/store/record"
)

// A standing is a run's status as it is shown.
type standing struct {
	inspect.RunStatus
	// Unsure says that changes may be missing, so that no acceptance can be trusted.
	Unsure bool
}

func (v *visit) standing(s inspect.RunStatus) standing { return standing{s, v.fault != nil} }

// Obstructed is the last refusal, with only the findings that still stand.
func (s standing) Obstructed() charter.RunFreshness {
	f := *s.Refusal
	f.Status, f.Findings = s.Obstacles[0].Status, s.Obstacles
	return f
}

// worst is the present verdict, unless that accepts a run which has yet to get past a refusal or a loss.
func (s standing) worst() charter.Status {
	switch {
	case !s.Freshness.Status.Accepted():
	case len(s.Obstacles) > 0:
		return s.Obstacles[0].Status
	case len(s.Losses) > 0:
		return charter.Conflict
	}
	return s.Freshness.Status
}

// Freed reports whether the last refusal was for a claim or an edit that has since ended.
func (s standing) Freed() bool {
	return !s.InTrouble() && slices.ContainsFunc(s.Refusal.Findings, func(f charter.Finding) bool { return f.HeldBy != "" || f.Remedy == record.RemedyRetry })
}
