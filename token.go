package charter

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text"
)

// ErrUnauthenticated means a secret that belongs to no token, or to a revoked one.
var ErrUnauthenticated = errors.New("the token is unknown or revoked")

// A Token lets a remote client act in a role. Only its secret's hash is kept.
type Token struct {
	ID         string    `json:"id"`
	Name       string    `json:"name,omitempty"`
	Role       TokenRole `json:"role"`
	ConsumerID string    `json:"consumerId,omitempty"`
	SHA256     string    `json:"sha256,omitempty"`
	CreatedAt  time.Time `json:"createdAt"`
	RevokedAt  time.Time `json:"revokedAt,omitzero"`
}

// TokenRole says whose a token is.
type TokenRole string

// The roles of a token.
const (
	TokenAdmin    TokenRole = "admin"    // may do anything
	TokenReader   TokenRole = "reader"   // may read anything, and change nothing
	TokenConsumer TokenRole = "consumer" // acts through the runs of one consumer
)

// A secret is secretPrefix, the token's id, "_" and secretBytes of randomness
// in hexadecimal. The prefix lets a scanner recognise one that has leaked.
const (
	secretPrefix = "charter_"
	secretBytes  = 32
)

// CreateToken makes a token of t's Name, Role and ConsumerID, and returns it
// with its secret, which cannot be had again.
func (c *Charter) CreateToken(ctx context.Context, t Token) (created Token, secret string, err error) {
	if err := t.check(); err != nil {
		return Token{}, "", err
	}
	t = Token{ID: newRunID(), Name: t.Name, Role: t.Role, ConsumerID: t.ConsumerID}
	secret = secretPrefix + t.ID + "_" + randomHex(secretBytes)
	t.SHA256 = text.Hash(secret)

	err = c.update(ctx, operation{blind: true, apply: func(l *ledger) error {
		if t.Role == TokenConsumer {
			if _, err := l.consumer(t.ConsumerID); err != nil {
				return err
			}
		}
		t.CreatedAt = l.project.Now
		l.saveToken(t)
		return nil
	}})
	if err != nil {
		return Token{}, "", err
	}
	return t.withoutHash(), secret, nil
}

func (t Token) check() error {
	switch {
	case !slices.Contains([]TokenRole{TokenAdmin, TokenReader, TokenConsumer}, t.Role):
		return errorf(ErrInvalid, "%.60q is not a token's role; use admin, reader or consumer", t.Role)
	case t.Role == TokenConsumer && t.ConsumerID == "":
		return errorf(ErrInvalid, "a consumer's token needs a consumer; name one")
	case t.Role != TokenConsumer && t.ConsumerID != "":
		return errorf(ErrInvalid, "a token with the role %s is not limited to a consumer; drop one of the two", t.Role)
	}
	return checkName("the token's name", t.Name)
}

// Tokens lists the tokens, revoked ones too, oldest first and without their hashes.
func (c *Charter) Tokens(ctx context.Context) ([]Token, error) {
	tokens, err := read(ctx, c, func(ctx context.Context, r Reader) ([]Token, error) { return r.Tokens(ctx, nil) })
	slices.SortFunc(tokens, func(a, b Token) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return lo.Map(tokens, func(t Token, _ int) Token { return t.withoutHash() }), err
}

// RevokeToken ends a token for good, and returns it. The id may be shortened as
// for [Charter.Run]. It does nothing to a token that is revoked already.
func (c *Charter) RevokeToken(ctx context.Context, id string) (revoked Token, err error) {
	// Alone, because it reads the stored tokens, and not those staged.
	err = c.update(ctx, operation{blind: true, alone: true, apply: func(l *ledger) error {
		named := lo.Filter(fetch(l, nil, l.reader.Tokens), func(t Token, _ int) bool {
			return len(id) >= minIDPrefix && strings.HasPrefix(t.ID, id)
		})
		switch {
		case len(named) == 0:
			// The id is not repeated: it may be a secret, given by mistake.
			return errorf(ErrNotFound, "there is no token with that id; list the tokens, and give at least %d digits of an id", minIDPrefix)
		case len(named) > 1:
			return errorf(ErrInvalid, "%s could be any of %d tokens; give more digits", id, len(named))
		}
		if revoked = named[0]; revoked.RevokedAt.IsZero() {
			revoked.RevokedAt = l.project.Now
			l.saveToken(revoked)
		}
		return nil
	}})
	return revoked.withoutHash(), err
}

// Authenticate returns the live token that a secret belongs to. For any other
// secret the error is [ErrUnauthenticated].
func (c *Charter) Authenticate(ctx context.Context, secret string) (Token, error) {
	id, _, _ := strings.Cut(strings.TrimPrefix(secret, secretPrefix), "_")
	if len(id) != idLength || !isHex(id) {
		return Token{}, ErrUnauthenticated
	}
	tokens, err := read(ctx, c, func(ctx context.Context, r Reader) ([]Token, error) { return r.Tokens(ctx, []string{id}) })
	if err != nil {
		return Token{}, err
	}
	t := lo.FirstOrEmpty(tokens)
	if subtle.ConstantTimeCompare([]byte(t.SHA256), []byte(text.Hash(secret))) != 1 || !t.RevokedAt.IsZero() {
		return Token{}, ErrUnauthenticated
	}
	return t.withoutHash(), nil
}

func (t Token) withoutHash() Token {
	t.SHA256 = ""
	return t
}

func (l *ledger) saveToken(t Token) {
	l.appended.Tokens = append(l.appended.Tokens, t)
	l.writes++
}

func randomHex(bytes int) string {
	b := make([]byte, bytes)
	_, _ = rand.Read(b) // It never fails.
	return hex.EncodeToString(b)
}
