package hook_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/hook"
	"github.com/charter/charter/store/sqlite"
)

// A host's own hook command passes os.Stdin and os.Stdout.
func ExampleServe() {
	ctx, dir := context.Background(), lo.Must(os.MkdirTemp("", "project"))
	defer func() { _ = os.RemoveAll(dir) }()
	st := lo.Must(sqlite.Open(ctx, filepath.Join(dir, "charter.db")))
	defer func() { _ = st.Close() }()
	c := charter.New(st, nil)
	lo.Must(c.SetConsumer(ctx, "gemini", func(c *charter.Consumer) { c.MayWrite = []string{"src/"} }))

	event := fmt.Sprintf(`{"hook_event_name": "BeforeTool", "session_id": "one", "cwd": %q,
		"tool_name": "write_file", "tool_input": {"file_path": "Makefile", "content": "all:"}}`, dir)
	var answer strings.Builder
	err := hook.Serve(ctx, "gemini", strings.NewReader(event), &answer, hook.Options{
		Open: func(context.Context, string) (*hook.Project, error) { return &hook.Project{Charter: c, Root: dir}, nil },
	})
	if err != nil {
		log.Print(err)
	}
	fmt.Println(strings.Join(strings.Split(answer.String(), `\n`)[:3], "\n"))
	// Output:
	// {"decision":"deny","reason":"Charter denied this edit.
	// - The run's consumer has no authority to write Makefile.
	// A retry will be denied too. Leave that alone, or ask the user to allow it.
}
