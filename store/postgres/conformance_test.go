package postgres_test

import (
	"testing"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/pgtest"
	"github.com/charter/charter/store/postgres"
	"github.com/charter/charter/store/storetest"
)

// The cache is the same on both databases, so this one leaves it out.
func TestConformance(t *testing.T) {
	t.Parallel()
	storetest.Run(t, func(t *testing.T) charter.Store {
		url := pgtest.URL(t)
		return chartertest.ReadingThrough(lo.Must(postgres.Open(t.Context(), url)), lo.Must(postgres.Open(t.Context(), url)))
	})
}
