package charter

import (
	"context"
	"io"
	"time"

	"github.com/charter/charter/internal/core/backup"
	"github.com/charter/charter/internal/core/settings"
	"github.com/charter/charter/store/record"
)

// Contents describes an export. It is also the record of its last line.
type Contents = record.Contents

// Export writes the whole store to w as JSON lines, from one transaction, without
// delaying any writer. The same records give the same bytes on any store. It
// does not scan a [Home], so call [Charter.Sync] first to include the latest
// edits of tracked files.
//
// It verifies as it goes, so a damaged store gives [ErrDamaged] now, and not
// when its backup is needed. After any error, what was written lacks its trailer,
// and cannot be restored.
func (c *Charter) Export(ctx context.Context, w io.Writer) (Contents, error) {
	return backup.Export(ctx, c.db(), w)
}

// Restore fills an empty store from what [Charter.Export] wrote, which may since
// have gained CRLF line ends or a byte-order mark, or become UTF-16. Open runs
// go on from where they were. It does not scan a [Home].
//
// It works in one transaction, and verifies the result before it commits. A file
// that is cut short, altered or from a newer Charter, and a store that is not
// empty, give [ErrInvalid] and change nothing.
func (c *Charter) Restore(ctx context.Context, r io.Reader) (Contents, error) {
	return backup.Restore(ctx, c.db(), r)
}

// Verification is the result of [Charter.Verify].
type Verification = record.Verification

// Verify reads the whole store in one transaction, and checks its hashes, its
// sequences and its references. If it finds problems, the error wraps [ErrDamaged].
func (c *Charter) Verify(ctx context.Context) (Verification, error) {
	return backup.Verify(ctx, c.db())
}

// A Pruning is what [Charter.Prune] would remove, or has removed.
type Pruning = record.Pruning

// Prune works out what is at least olderThan old and can go, and passes that
// plan to approve, outside any transaction. Only if approve returns true does it
// remove anything, and never more than the plan. With a nil approve, or nothing
// to remove, it just returns the plan.
//
// A run goes once its end and its last proposal are that old, unless an open
// run is fenced by a claim that it took. Of a run that stays, the packets go that
// were acknowledged that long ago, though an open run keeps its first and the
// latest. Events, and versions with their texts, never go.
//
// What an earlier release kept of the text of a file that the [Home] ignores goes
// at any age. Texts that no record refers to have no date. They go with it, or if
// olderThan is 0, and include those of [Charter.Kept].
//
// It works in small transactions, and lets other writers in between. With an
// error it returns what it had removed, and can simply be called again.
func (c *Charter) Prune(ctx context.Context, olderThan time.Duration, approve func(plan Pruning) bool) (Pruning, error) {
	return backup.Prune(ctx, c.db(), olderThan, approve)
}

// A Token lets a remote client act in a role. Only its secret's hash is kept.
type Token = record.Token

// TokenRole says whose a token is.
type TokenRole = record.TokenRole

// The roles of a token.
const (
	TokenAdmin    = record.TokenAdmin    // may do anything
	TokenReader   = record.TokenReader   // may read anything, and change nothing
	TokenConsumer = record.TokenConsumer // acts through the runs of one consumer
)

// CreateToken makes a token of t's Name, Role and ConsumerID, and returns it
// with its secret, which cannot be had again.
func (c *Charter) CreateToken(ctx context.Context, t Token) (created Token, secret string, err error) {
	return settings.CreateToken(ctx, c.db(), t)
}

// Tokens lists the tokens, revoked ones too, oldest first and without their hashes.
func (c *Charter) Tokens(ctx context.Context) ([]Token, error) {
	return settings.Tokens(ctx, c.db())
}

// RevokeToken ends a token for good, and returns it. The id may be shortened as
// for [Charter.Run]. It does nothing to a token that is revoked already.
func (c *Charter) RevokeToken(ctx context.Context, id string) (Token, error) {
	return settings.RevokeToken(ctx, c.db(), id)
}

// Authenticate returns the live token that a secret belongs to. For any other
// secret the error is [ErrUnauthenticated].
func (c *Charter) Authenticate(ctx context.Context, secret string) (Token, error) {
	return settings.Authenticate(ctx, c.db(), secret)
}
