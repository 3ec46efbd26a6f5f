package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"path"
	"time"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi"
	"github.com/charter/charter/adapter/httpapi/client"
	"github.com/charter/charter/store/sqlite"
)

// serve offers the items to workers elsewhere. The tokens of earlier starts stay good.
func serve(ctx context.Context, file, address string) error {
	st, err := sqlite.Open(ctx, file)
	if err != nil {
		return err
	}
	defer func() { _ = st.Close() }()
	c := charter.New(st, nil)
	if err := setUp(ctx, st, c); err != nil {
		return err
	}
	_, secret, err := c.CreateToken(ctx, charter.Token{Role: charter.TokenConsumer, ConsumerID: "worker"})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s %s\n", listener.Addr(), secret)
	server := &http.Server{Handler: httpapi.New(c, nil), ReadHeaderTimeout: 10 * time.Second}
	return server.Serve(listener)
}

func runRemotely(ctx context.Context, url, secret string) error {
	c, err := client.New(url, secret, nil)
	if err != nil {
		return err
	}
	return drain(ctx, c, asDocument)
}

// asDocument stands in for asRow, since a worker elsewhere has no part in the server's transaction.
func asDocument(item, runID string) charter.Proposal {
	return charter.Proposal{Done: true, Writes: []charter.Write{{Target: "results/" + path.Base(item), Text: "Done by run " + runID + ".\n"}}}
}
