package resident_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/resident"
)

func ExampleFile() {
	dir := lo.Must(os.MkdirTemp("", "example"))
	defer func() { lo.Must0(os.RemoveAll(dir)) }()
	agents := resident.File{Path: filepath.Join(dir, "AGENTS.md")}
	lo.Must0(os.WriteFile(agents.Path, []byte("Before.\n<!-- charter:begin -->\n<!-- charter:end -->\nAfter.\n"), 0o600))

	lo.Must0(agents.Replace(context.Background(), "A snapshot.\n"))
	fmt.Printf("%s", lo.Must(os.ReadFile(agents.Path)))
	// Output:
	// Before.
	// <!-- charter:begin -->
	// A snapshot.
	// <!-- charter:end 8ed03b912e8c7975ae07ac69cf49c112 -->
	// After.
}
