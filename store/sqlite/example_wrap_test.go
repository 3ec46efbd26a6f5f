package sqlite_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"

	"github.com/samber/lo"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/sqlitedialect"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

// Charter shares a host's database, and the host's row is committed with the verdict.
func ExampleWrap() {
	ctx, dir := context.Background(), lo.Must(os.MkdirTemp("", "charter"))
	defer func() { _ = os.RemoveAll(dir) }()
	const waitForTheLock = "?_pragma=busy_timeout(20000)&_txlock=immediate"
	db := bun.NewDB(lo.Must(sql.Open("sqlite", filepath.Join(dir, "app.db")+waitForTheLock)), sqlitedialect.New())
	defer func() { _ = db.Close() }()
	lo.Must(db.ExecContext(ctx, "CREATE TABLE outbox (run_id text)"))

	st, err := sqlite.Wrap(ctx, db) // or postgres.Wrap
	lo.Must0(err)
	defer func() { _ = st.Close() }()
	c := charter.New(st, nil)
	lo.Must(c.SetConsumer(ctx, "planner", nil))
	run := lo.Must(c.Start(ctx, charter.Request{Consumer: "planner"}, charter.NewTransport(
		charter.Capabilities{Adapter: "host", Mode: charter.TaskBoundary}, func(context.Context, charter.Packet) error { return nil })))

	proposal := charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: "# Plan\n"}}}
	proposal.OnAccept = func(ctx context.Context, accepted charter.RunFreshness) error {
		tx, _ := sqlite.Tx(ctx) // or postgres.Tx
		_, err := tx.ExecContext(ctx, "INSERT INTO outbox (run_id) VALUES (?)", accepted.RequestID)
		return err
	}
	lo.Must(run.Submit(ctx, proposal))

	var announced string
	lo.Must0(db.QueryRowContext(ctx, "SELECT run_id FROM outbox").Scan(&announced))
	fmt.Println(announced == run.ID())
	// Output: true
}
