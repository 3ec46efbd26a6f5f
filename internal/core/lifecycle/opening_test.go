package lifecycle_test

import (
	"context"
	"errors"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A droppingStore loses its connection at each view's first read of texts, and tries again.
type droppingStore struct{ charter.Store }

type textlessReader struct{ store.Reader }

var errDropped = errors.New("the connection was lost")

func (textlessReader) Texts(context.Context, []string) ([]record.Text, error) { return nil, errDropped }

func (s droppingStore) View(ctx context.Context, fn func(context.Context, store.Reader) error) error {
	return s.Store.View(ctx, func(ctx context.Context, r store.Reader) error {
		if err := fn(ctx, textlessReader{r}); !errors.Is(err, errDropped) {
			return err
		}
		return fn(ctx, r)
	})
}

func TestAStartThatLosesItsConnectionBuildsItsPacketAgain(t *testing.T) {
	st := chartertest.SQLite(t)
	p := fixture.Empty(t, st).Seeded()
	_, packet, err := pull.Start(p.Ctx, charter.New(droppingStore{st}, nil), charter.Request{Consumer: "agent", Read: []string{"shop.md"}}, nil)
	require.NoError(t, err)
	assert.Contains(t, packet.Text, lo.Must(p.Get(p.Ctx, charter.Lookup{Target: "shop.md"})).Text)
	_, err = p.Verify(p.Ctx)
	assert.NoError(t, err)
}
