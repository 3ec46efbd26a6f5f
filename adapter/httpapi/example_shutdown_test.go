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

// A server's shutdown would wait for an open stream of events, so it has to end them.
func ExampleHandler_Close() {
	ctx, dir := context.Background(), lo.Must(os.MkdirTemp("", "charter"))
	defer func() { _ = os.RemoveAll(dir) }()
	st := lo.Must(sqlite.Open(ctx, filepath.Join(dir, "charter.db")))
	defer func() { _ = st.Close() }()
	c, mux := charter.New(st, nil), http.NewServeMux()
	site := httptest.NewServer(mux)
	defer site.Close()
	server := site.Config

	api := httpapi.New(c, nil)
	mux.Handle("/charter/", http.StripPrefix("/charter", api))
	server.RegisterOnShutdown(api.Close) // ends the streams

	_, secret := lo.Must2(c.CreateToken(ctx, charter.Token{Role: charter.TokenReader}))
	req := lo.Must(http.NewRequestWithContext(ctx, http.MethodGet, site.URL+"/charter/events/stream", nil))
	req.Header.Set("Authorization", "Bearer "+secret)
	stream, err := site.Client().Do(req)
	lo.Must0(err)
	defer func() { _ = stream.Body.Close() }()

	lo.Must0(server.Shutdown(ctx))
	_, err = io.ReadAll(stream.Body)
	fmt.Println(stream.Status, err)
	// Output: 200 OK <nil>
}
