package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"github.com/samber/lo"
)

// A row is the ratio of two sides.
type row struct {
	name        string
	top, bottom series
	unit        string
	goal        goal
}

// A goal is what a ratio must reach, and what it aims at. The zero goal is none.
type goal struct {
	must, aim float64
	atMost    bool
}

func atLeast(must, aim float64) goal { return goal{must, aim, false} }
func atMost(must, aim float64) goal  { return goal{must, aim, true} }

func (g goal) reaches(ratio, mark float64) bool {
	return lo.Ternary(g.atMost, ratio <= mark, ratio >= mark)
}

// judge returns the last three cells of a row.
func (g goal) judge(ratio float64) string {
	if g == (goal{}) {
		return "\t\t"
	}
	outcome := "SHORT"
	if g.reaches(ratio, g.must) {
		outcome = lo.Ternary(g.reaches(ratio, g.aim), "at the aim", "reached")
	}
	return fmt.Sprintf("%s %g\t%g\t%s", lo.Ternary(g.atMost, "at most", "at least"), g.must, g.aim, outcome)
}

func report(w io.Writer, rows []row, asJSON bool) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ratio\tmedian\tquartiles\tthe sides' medians\tmust reach\taim\t")
	medians := map[string]float64{}
	for _, r := range rows {
		ratios := r.top.over(r.bottom)
		medians[r.name] = math.Round(ratios.median()*1000) / 1000
		fmt.Fprintf(table, "%s\t%.2f\t%.2f to %.2f\t%.5g / %.5g %s\t%s\n", r.name, ratios.median(), ratios.quantile(0.25), ratios.quantile(0.75),
			r.top.median(), r.bottom.median(), r.unit, r.goal.judge(ratios.median()))
	}
	if err := table.Flush(); err != nil || !asJSON {
		return err
	}
	return json.NewEncoder(w).Encode(medians)
}
