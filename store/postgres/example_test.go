package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/charter/charter"
	"github.com/charter/charter/store/postgres"
)

func ExampleOpen() {
	ctx := context.Background()
	st, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"), postgres.WithSchema("website"))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = st.Close() }()

	fmt.Println(charter.New(st, nil).Consumers(ctx))
}

// A host's row is committed if, and only if, the proposal is accepted.
func ExampleTx() {
	_ = charter.Proposal{
		Writes: []charter.Write{{Target: "plan.md", Text: "# Plan\n"}},
		OnAccept: func(ctx context.Context, accepted charter.RunFreshness) error {
			tx, ok := postgres.Tx(ctx)
			if !ok {
				return errors.New("the store is not on Postgres")
			}
			_, err := tx.ExecContext(ctx, "INSERT INTO outbox (run_id) VALUES (?)", accepted.RequestID)
			return err
		},
	}
}

func ExampleRedact() {
	fmt.Println(postgres.Redact("postgres://app:secret@db.example.com/app"))
	// Output: postgres://app:xxxxx@db.example.com/app
}
