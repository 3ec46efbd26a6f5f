package charter

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/charter/charter/internal/core/backup"
	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/settings"
	"github.com/charter/charter/store/record"
)

// An Operation is a call that may change the project, as [Options] hears of it afterwards.
// Calls that only read are none, nor is one whose arguments are malformed on their face.
//
// It holds names, codes and times alone: no text, path or secret, and no error's
// message, which may quote those.
//
// A "Start" that waits for a work item is reported for each try, and the waits are in no
// duration. "Sync", and the "EndIdle" that abandons silent runs, are reported only if they
// find something to do or fail. [Run.SettleCall] is reported as "Settle".
type Operation struct {
	// Name is that of the method, such as "Submit". A call may bring others about: a
	// delivery is followed by an "Acknowledge", and changed files are imported by a "Sync".
	Name string
	// RunID and ConsumerID are set for a run's calls. A "Start" that fails has the id
	// that its run would have had.
	RunID, ConsumerID string

	Start time.Time
	// Duration leaves out the time that a [Transport] takes. LockWait is the part of it
	// that was spent behind other writers, in this process or another.
	Duration, LockWait time.Duration

	// Verdict is set for every refusal, and for an accepted proposal, check or permit.
	// Finding is its worst ground, if it has any.
	Verdict Status
	Finding FindingCode
	// Error is set if the call failed, which a refused one has not. It is the code of one of
	// the kinds, such as [record.CodeBudget], or "cancelled" if the context ended, or "other".
	Error ErrorCode
}

// reporter returns nil if nobody listens, and the engine then makes no reports.
func (o Options) reporter() func(context.Context, ledger.Report) {
	if o.Logger == nil && o.OnOperation == nil {
		return nil
	}
	return func(ctx context.Context, r ledger.Report) {
		op := Operation(r)
		if o.Logger != nil && o.Logger.Enabled(ctx, op.level()) {
			o.Logger.LogAttrs(ctx, op.level(), "charter operation", op.attrs()...)
		}
		if o.OnOperation != nil {
			o.OnOperation(ctx, op)
		}
	}
}

func (op Operation) level() slog.Level {
	switch op.Error {
	case "":
		if op.Verdict == "" || op.Verdict.Accepted() {
			return slog.LevelDebug
		}
		return slog.LevelInfo
	case check.CodeCancelled:
		return slog.LevelInfo
	case record.CodeUnavailable, record.CodeUnknownOutcome, record.CodeDamaged:
		return slog.LevelError
	}
	return slog.LevelWarn
}

func (op Operation) attrs() []slog.Attr {
	names := slices.DeleteFunc([]slog.Attr{
		slog.String("operation", op.Name), slog.String("run", op.RunID), slog.String("consumer", op.ConsumerID),
		slog.String("verdict", string(op.Verdict)), slog.String("finding", string(op.Finding)), slog.String("error", string(op.Error)),
	}, func(a slog.Attr) bool { return a.Value.String() == "" })
	return append(names, slog.Duration("duration", op.Duration), slog.Duration("lock_wait", op.LockWait))
}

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
//
// It holds a few MiB of records in memory at a time, or one larger record, and also
// each record's key. So does [Charter.Restore].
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
// The file's name stays in old events, and in each run until that is pruned.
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
