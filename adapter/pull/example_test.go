package pull_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/store/sqlite"
)

func ExampleFolder() {
	ctx, dir := context.Background(), lo.Must(os.MkdirTemp("", "example"))
	defer func() { lo.Must0(os.RemoveAll(dir)) }()
	st := lo.Must(sqlite.Open(ctx, filepath.Join(dir, "charter.db")))
	defer func() { lo.Must0(st.Close()) }()
	c := charter.New(st, nil)
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "specs/api.md", Text: "Use tokens.\n"}))
	lo.Must(c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "specs/"}))

	folder := pull.Folder{Dir: filepath.Join(dir, "context")}
	_, first := lo.Must2(pull.Start(ctx, c, charter.Request{Consumer: "planner"}, folder))
	fmt.Printf("%s", lo.Must(os.ReadFile(filepath.Join(folder.Path(first.Manifest), "index.txt"))))
	// Output: documents/specs/api.md	text of specs/api.md, version 1
}
