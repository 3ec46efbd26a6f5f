package settings

import (
	"cmp"
	"context"
	"crypto/subtle"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A secret is secretPrefix, the token's id, "_" and secretBytes of randomness
// in hexadecimal. The prefix lets a scanner recognise one that has leaked.
const (
	secretPrefix = "charter_"
	secretBytes  = 32
)

// CreateToken implements charter.Charter.CreateToken.
func CreateToken(ctx context.Context, db *ledger.DB, t record.Token) (created record.Token, secret string, err error) {
	if err := check.Token(t); err != nil {
		return record.Token{}, "", err
	}
	t = record.Token{ID: ident.New(), Name: t.Name, Role: t.Role, ConsumerID: t.ConsumerID}
	secret = secretPrefix + t.ID + "_" + ident.RandomHex(secretBytes)
	t.SHA256 = text.Hash(secret)

	err = db.Update(ctx, ledger.Operation{Name: "CreateToken", SkipsHome: true, Apply: func(l *ledger.Ledger) error {
		if t.Role == record.TokenConsumer {
			if _, err := l.Consumer(t.ConsumerID); err != nil {
				return err
			}
		}
		t.CreatedAt = l.Project.Now
		l.SaveToken(t)
		return nil
	}})
	if err != nil {
		return record.Token{}, "", err
	}
	return withoutHash(t), secret, nil
}

// Tokens implements charter.Charter.Tokens.
func Tokens(ctx context.Context, db *ledger.DB) ([]record.Token, error) {
	tokens, err := ledger.Query(ctx, db, func(ctx context.Context, r store.Reader) ([]record.Token, error) { return r.Tokens(ctx, nil) })
	slices.SortFunc(tokens, func(a, b record.Token) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return lo.Map(tokens, func(t record.Token, _ int) record.Token { return withoutHash(t) }), err
}

// RevokeToken implements charter.Charter.RevokeToken.
func RevokeToken(ctx context.Context, db *ledger.DB, id string) (revoked record.Token, err error) {
	// Alone, because it reads the stored tokens, and not those staged.
	err = db.Update(ctx, ledger.Operation{Name: "RevokeToken", SkipsHome: true, Alone: true, Apply: func(l *ledger.Ledger) error {
		named := lo.Filter(ledger.Fetch(l, nil, store.Reader.Tokens), func(t record.Token, _ int) bool {
			return len(id) >= ident.MinPrefix && strings.HasPrefix(t.ID, id)
		})
		switch {
		case len(named) == 0:
			// The id is not repeated: it may be a secret, given by mistake.
			return check.Errorf(record.ErrNotFound, "there is no token with that id; list the tokens, and give at least %d digits of an id", ident.MinPrefix)
		case len(named) > 1:
			return check.Errorf(record.ErrInvalid, "%s could be any of %d tokens; give more digits", id, len(named))
		}
		if revoked = named[0]; revoked.RevokedAt.IsZero() {
			revoked.RevokedAt = l.Project.Now
			l.SaveToken(revoked)
		}
		return nil
	}})
	return withoutHash(revoked), err
}

// Authenticate implements charter.Charter.Authenticate.
func Authenticate(ctx context.Context, db *ledger.DB, secret string) (record.Token, error) {
	id, _, _ := strings.Cut(strings.TrimPrefix(secret, secretPrefix), "_")
	if len(id) != ident.Length || !ident.IsHex(id) {
		return record.Token{}, record.ErrUnauthenticated
	}
	tokens, err := ledger.Query(ctx, db, func(ctx context.Context, r store.Reader) ([]record.Token, error) { return r.Tokens(ctx, []string{id}) })
	if err != nil {
		return record.Token{}, err
	}
	t := lo.FirstOrEmpty(tokens)
	if subtle.ConstantTimeCompare([]byte(t.SHA256), []byte(text.Hash(secret))) != 1 || !t.RevokedAt.IsZero() {
		return record.Token{}, record.ErrUnauthenticated
	}
	return withoutHash(t), nil
}

func withoutHash(t record.Token) record.Token {
	t.SHA256 = ""
	return t
}
