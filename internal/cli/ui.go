package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/web"
)

const defaultUIPort = 7421

func (a *app) uiCommands() []*cobra.Command {
	return []*cobra.Command{a.uiCommand(), a.impactCommand()}
}

func (a *app) uiCommand() *cobra.Command {
	var port uint16
	var newToken bool
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Show the project in a browser: what each run knows, what changed, what is safe",
		Long: `Serve a read-only page on this machine until interrupted, and print the link to
it. The link holds a token, which is kept in your cache folder, so that an open
page carries on after a restart. Looking moves no cursor and renews no claim.`,
		Example: `  charter ui
  charter ui --port 0 --new-token`,
		Args: takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error { return a.ui(ctx, c, port, newToken) }),
	}
	cmd.Flags().Uint16Var(&port, "port", defaultUIPort, "listen on this `PORT` of 127.0.0.1; 0 takes any that is free")
	cmd.Flags().BoolVar(&newToken, "new-token", false, "replace the token, so that earlier links stop working")
	return cmd
}

func (a *app) ui(ctx context.Context, c *charter.Charter, port uint16, newToken bool) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return fmt.Errorf("%w; choose another port with --port", err)
	}
	defer func() { _ = listener.Close() }() // The server may have closed it.

	token, err := a.location.uiToken(newToken)
	if err != nil {
		token = rand.Text()
		a.warn(fmt.Sprintf("the link will stop working at the next start, as its token cannot be kept: %v", err))
	}
	link := web.Link(listener.Addr(), token)
	err = a.print(ctx, struct {
		URL string `json:"url"`
	}{link}, func(p *page) {
		p.linef("Open %s", bold(link))
		p.linef("Whoever has this link, on this machine, can read the project. Ctrl-C ends it.")
	})
	if err != nil {
		return err
	}
	return web.Serve(ctx, c, listener, web.Options{Token: token, Project: a.location.name(), StoreFile: lo.Ternary(a.location.postgres, "", a.location.address)})
}

// name is what a person would call the project.
func (l location) name() string {
	if l.postgres {
		return "Postgres"
	}
	return filepath.Base(cmp.Or(l.checkout(), l.address))
}

// uiToken returns this user's token for the store, and makes one if need be.
func (l location) uiToken(replace bool) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "charter", "ui", text.Hash(l.String()))
	kept, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	token := rand.Text()
	if old := strings.TrimSpace(string(kept)); len(old) >= len(token) && !replace {
		return old, nil
	}
	return token, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(token), 0o600))
}
