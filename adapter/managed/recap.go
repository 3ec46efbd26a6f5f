package managed

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/toolcall"
)

const (
	begin = "Do the task that your documents and instructions set."

	maxRecap     = 1536
	maxRecapLine = 250
)

// recap opens a conversation whose start is gone. It tells the model what it
// has done from the run's record, which a crash does not lose.
func recap(ctx context.Context, run *charter.Run) (string, error) {
	verdicts, err := run.Verdicts(ctx)
	if err != nil {
		return "", err
	}
	accepted := lo.Filter(verdicts, func(v charter.Verdict, _ int) bool { return v.Freshness.Status.Accepted() })
	head := begin + " You have begun it, and your earlier steps are no longer shown: read again what you need.\n"
	if len(verdicts) > 0 && !lo.LastOrEmpty(verdicts).Freshness.Status.Accepted() {
		head += "Your last proposal was refused, and is not applied.\n"
	}
	if len(accepted) == 0 {
		return head + "None of your edits has been applied so far.", nil
	}
	head += fmt.Sprintf("Edits of yours that are applied: %d. Do not make them again. The latest come first:\n", len(accepted))
	for _, v := range slices.Backward(accepted) {
		line := toolcall.Clip(describe(v), maxRecapLine) + "\n"
		if len(head)+len(line) > maxRecap {
			break
		}
		head += line
	}
	return head, nil
}

func describe(v charter.Verdict) string {
	written := lo.Map(slices.Sorted(maps.Keys(v.Freshness.Written)), func(id string, _ int) string {
		return fmt.Sprintf("%s (version %d)", id, v.Freshness.Written[id])
	})
	return fmt.Sprintf("- %s: %q", strings.Join(append(written, v.Proposal.Touched...), ", "), v.Proposal.Summary)
}
