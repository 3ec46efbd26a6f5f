package httpapi_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi"
	"github.com/charter/charter/store/sqlite"
)

// A host mounts the API under a prefix of its own, and hands out a token.
func Example() {
	ctx := context.Background()
	dir := lo.Must(os.MkdirTemp("", "charter"))
	defer func() { _ = os.RemoveAll(dir) }()
	st := lo.Must(sqlite.Open(ctx, filepath.Join(dir, "charter.db")))
	defer func() { _ = st.Close() }()
	c := charter.New(st, nil)
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "specs/api.md", Text: "Use tokens.\n"}))

	api := httpapi.New(c, nil)
	defer api.Close()
	mux := http.NewServeMux()
	mux.Handle("/charter/", http.StripPrefix("/charter", api))
	server := httptest.NewServer(mux)
	defer server.Close()

	_, secret := lo.Must2(c.CreateToken(ctx, charter.Token{Name: "dashboard", Role: charter.TokenReader}))
	req := lo.Must(http.NewRequestWithContext(ctx, http.MethodGet, server.URL+"/charter/documents/specs/api.md", nil))
	req.Header.Set("Authorization", "Bearer "+secret)
	resp, err := server.Client().Do(req)
	lo.Must0(err)
	defer func() { _ = resp.Body.Close() }()
	fmt.Printf("%s", lo.Must(io.ReadAll(resp.Body)))
	// Output: {"documentId":"specs/api.md","version":1,"text":"Use tokens.\n"}
}
