package sqlite_test

import (
	"testing"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) charter.Store { return chartertest.SQLiteFile(t) })
}

func TestConformanceWithNothingCached(t *testing.T) {
	storetest.Run(t, func(t *testing.T) charter.Store { return chartertest.ReadingThrough(chartertest.Twins(t)) })
}
