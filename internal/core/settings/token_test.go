package settings_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
)

func TestTokenWorksUntilRevoked(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		ctx, c := t.Context(), charter.New(st, nil)
		_, err := c.SetConsumer(ctx, "planner", nil)
		require.NoError(t, err)
		token, secret, err := c.CreateToken(ctx, charter.Token{Name: "ci", Role: charter.TokenConsumer, ConsumerID: "planner"})
		require.NoError(t, err)
		other, otherSecret, err := c.CreateToken(ctx, charter.Token{ID: token.ID, Role: charter.TokenAdmin})
		require.NoError(t, err)

		got, err := c.Authenticate(ctx, secret)
		require.NoError(t, err)
		assert.Equal(t, charter.Token{ID: token.ID, Name: "ci", Role: charter.TokenConsumer, ConsumerID: "planner", CreatedAt: token.CreatedAt}, got)

		var stored []charter.Token
		require.NoError(t, st.View(ctx, func(ctx context.Context, r store.Reader) (err error) {
			stored, err = r.Tokens(ctx, []string{token.ID})
			return err
		}))
		assert.NotContains(t, fmt.Sprint(stored), secret[len(secret)-64:])
		for _, wrong := range []string{"", token.ID, secret[:len(secret)-1], secret + "0", stored[0].SHA256, strings.Replace(secret, token.ID, other.ID, 1), "charter_\x00_"} {
			_, err := c.Authenticate(ctx, wrong)
			assert.ErrorIs(t, err, charter.ErrUnauthenticated, "%q", wrong)
		}

		revocations := make([]charter.Token, 8)
		var revoking sync.WaitGroup
		for i := range revocations {
			revoking.Go(func() {
				var err error
				revocations[i], err = c.RevokeToken(ctx, token.ID[:8])
				assert.NoError(t, err)
			})
		}
		revoking.Wait()
		listed, err := c.Tokens(ctx)
		require.NoError(t, err)
		for _, revoked := range revocations {
			assert.NotZero(t, revoked.RevokedAt)
			assert.ElementsMatch(t, []charter.Token{revoked, other}, listed)
		}
		_, err = c.Authenticate(ctx, secret)
		assert.ErrorIs(t, err, charter.ErrUnauthenticated)
		_, err = c.Authenticate(ctx, otherSecret)
		assert.NoError(t, err)
	})
}

func TestTokenErrors(t *testing.T) {
	ctx, c := t.Context(), charter.New(chartertest.SQLite(t), nil)
	for token, want := range map[charter.Token]error{
		{}:                            charter.ErrInvalid,
		{Role: charter.TokenConsumer}: charter.ErrInvalid,
		{Role: charter.TokenAdmin, ConsumerID: "planner"}:    charter.ErrInvalid,
		{Role: charter.TokenReader, Name: "two\nlines"}:      charter.ErrInvalid,
		{Role: charter.TokenConsumer, ConsumerID: "planner"}: charter.ErrNotFound,
	} {
		_, secret, err := c.CreateToken(ctx, token)
		assert.ErrorIs(t, err, want, "%+v", token)
		assert.Empty(t, secret)
	}

	token, secret, err := c.CreateToken(ctx, charter.Token{Role: charter.TokenReader})
	require.NoError(t, err)
	for _, id := range []string{"", token.ID[:3], secret} {
		_, err := c.RevokeToken(ctx, id)
		require.ErrorIs(t, err, charter.ErrNotFound)
		assert.NotContains(t, err.Error(), secret)
	}
}
