package main

import (
	"context"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSidesTakeTurnsAfterAWarmUp(t *testing.T) {
	var calls float64
	counting := side{"counting", func(context.Context) (float64, error) { calls++; return calls, nil }}
	s, err := takeTurns(t.Context(), 2, counting, counting)
	require.NoError(t, err)
	assert.Equal(t, []series{{4, 5}, {3, 6}}, s)
}

func TestReportJudgesTheMedianOfTheTurnsRatios(t *testing.T) {
	var out strings.Builder
	require.NoError(t, report(&out, []row{
		{"faster", series{10, 60, 40}, series{10, 20, 20}, "a second", atLeast(1, 2)},
		{"slower", series{4, 3}, series{1, 1}, "ms", atMost(3, 2)},
	}, true))
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	assert.Regexp(t, `faster +2.00 +1.50 to 2.50 +40 / 20 a second +at least 1 +2 +at the aim`, lines[1])
	assert.Regexp(t, `slower +3.50 .* SHORT`, lines[2])
	assert.JSONEq(t, `{"faster": 2, "slower": 3.5}`, lines[3])
}

func TestTheWorkHasTheStatedSize(t *testing.T) {
	next := drafts(1)
	first, second := next(), next()
	assert.Len(t, first, documentSize)
	assert.NotEqual(t, first, second)

	standIn, err := new(bench).documents()
	require.NoError(t, err)
	assert.Len(t, standIn, 194)
	assert.InDelta(t, 3.1e6, len(strings.Join(lo.Values(standIn), "")), 0.2e6)
}
