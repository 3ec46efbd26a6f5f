package charter_test

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

func ExampleOperation() {
	ctx := context.Background()
	st := lo.Must(sqlite.Open(ctx, ":memory:"))
	defer func() { _ = st.Close() }()

	c := charter.New(st, &charter.Options{
		Logger: slog.Default(),
		OnOperation: func(_ context.Context, op charter.Operation) {
			fmt.Printf("%s %q\n", op.Name, op.Verdict)
		},
	})

	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use keys.\n"}))
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use tokens.\n", Base: 1}))
	_, _ = c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use passwords.\n", Base: 1})
	// Output:
	// Put ""
	// Put ""
	// Put "conflict"
}
