package taskboundary

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charter/charter"
)

// heedSilence keeps a blank standard output, the last of writes, from replacing
// text: a program that prints nothing has almost surely failed. A file for the
// same target is meant, and so stands in for it.
func heedSilence(ctx context.Context, c *charter.Charter, writes []charter.Write) ([]charter.Write, error) {
	files, printed := writes[:len(writes)-1], writes[len(writes)-1]
	if !isBlank(printed.Text) {
		return writes, nil
	}
	id, span, err := charter.SplitTarget(printed.Target)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(files, func(w charter.Write) bool {
		fileID, fileSpan, _ := charter.SplitTarget(w.Target) // Submit tells of a bad name.
		return fileID == id && fileSpan == span
	}) {
		return files, nil
	}
	present, err := c.Get(ctx, charter.Lookup{Target: printed.Target})
	if err != nil && !errors.Is(err, charter.ErrNotFound) && !errors.Is(err, charter.ErrInvalid) {
		return nil, err
	}
	if isBlank(present.Text) {
		return writes, nil
	}
	return nil, fmt.Errorf("%w: the command printed nothing, so %s is left as it is; to empty it on purpose, have the command leave an empty file at $CHARTER_OUT/%[2]s",
		charter.ErrInvalid, printed.Target)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
