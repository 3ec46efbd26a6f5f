package work

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/charter/charter/store/record"
)

// attemptsPerTurn is how often an item is taken before it goes behind those that
// were taken less, so that one which keeps failing starves no other.
const attemptsPerTurn = 2

var priorities = map[string]float64{"critical": 0, "urgent": 0, "high": 1, "medium": 2, "low": 3}

// urgency is lowest for what comes first. A priority that is missing, or not understood, comes last.
func urgency(priority string) (n float64, understood bool) {
	priority = strings.ToLower(priority)
	if n, named := priorities[priority]; named {
		return n, true
	}
	n, err := strconv.ParseFloat(strings.TrimPrefix(priority, "p"), 64)
	if err != nil || math.IsNaN(n) {
		return math.Inf(1), priority == ""
	}
	return n, true
}

func ranked(d record.Document) record.Document {
	n, _ := urgency(d.Work.Priority)
	// With these flips, the bits of numbers sort as the numbers do.
	bits := math.Float64bits(n) | 1<<63
	if n < 0 {
		bits = ^bits &^ (1 << 63)
	}
	d.Work.Rank = fmt.Sprintf("%08x%016x", d.Work.Attempts/attemptsPerTurn, bits)
	return d
}

// Compare orders items as they are handed out.
func Compare(a, b record.Document) int {
	return cmp.Or(cmp.Compare(a.Work.Rank, b.Work.Rank), cmp.Compare(a.ID, b.ID))
}

// Problem says what of an item could not be understood, if anything.
func Problem(item record.Document) string {
	if item.Fault != "" {
		return "its file cannot be read (" + item.Fault + "), so it is not handed out"
	}
	if _, understood := urgency(item.Work.Priority); !understood {
		return fmt.Sprintf("its priority %q is not a number, high, medium or low, so it comes last", item.Work.Priority)
	}
	return ""
}
