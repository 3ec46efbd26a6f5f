package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

func ExampleOpen() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "charter")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	st, err := sqlite.Open(ctx, filepath.Join(dir, "charter.db"))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = st.Close() }()

	version, err := charter.New(st, nil).Put(ctx, charter.Edit{DocumentID: "plan.md", Text: "# Plan\n", Actor: "editor"})
	fmt.Println(version.Number, err)
	// Output: 1 <nil>
}
