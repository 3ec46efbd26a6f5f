package charter

import (
	"context"

	"github.com/samber/lo"
)

// An Explanation says what a run knows, what has changed since, and whether its
// result is still safe to apply.
type Explanation struct {
	Run RunState `json:"run"`
	// Knows gives the version of each document whose text the run has had. Where
	// it has had only some spans of that version, KnowsOnly names them.
	Knows     map[string]int      `json:"knows"`
	KnowsOnly map[string][]string `json:"knowsOnly,omitempty"`
	// ReliesOn are its assumptions, as scopes.
	ReliesOn []string `json:"reliesOn"`
	Claims   []Claim  `json:"claims"`
	// Policy is the one that holds for it: the stricter of the project's and its consumer's.
	Policy Policy `json:"policy"`
	// Freshness is what [Run.Check] would say, and History its verdicts so far.
	Freshness RunFreshness   `json:"freshness"`
	History   []RunFreshness `json:"history"`
}

// Explain answers for an observer: it renews no claim, and a refusal is no error.
func (r *Run) Explain(ctx context.Context) (e Explanation, err error) {
	err = r.view(ctx, func(l *ledger, run RunState) error {
		v := l.viewpoint(run)
		e = Explanation{
			Run: run, Knows: map[string]int{}, KnowsOnly: map[string][]string{}, ReliesOn: v.assumptions(), Claims: l.claimsOf(run.ID),
			Policy: v.policy(), Freshness: v.assessIdle().freshness,
			History: lo.Map(l.verdicts(run, false), func(v Verdict, _ int) RunFreshness { return v.Freshness }),
		}
		e.Run.Progress = Progress{}
		for k := range v.knowledge.all() {
			if p := v.sighted(k.DocumentID, v.had); p.whole {
				e.Knows[k.DocumentID] = p.version
			} else if len(p.parts) > 0 {
				e.Knows[k.DocumentID], e.KnowsOnly[k.DocumentID] = p.parts[len(p.parts)-1].Version, sortedUnion(keyStrings(p.given().keys))
			}
		}
		return nil
	})
	return e, err
}
