package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/store/postgres"
	"github.com/charter/charter/store/sqlite"
)

const (
	storeFile = "charter.db"
	// ownFolder holds the store of a project outside git.
	ownFolder = ".charter"
)

type openMode int

const (
	existingStore openMode = iota
	// storeOnFirstUse creates the default store in a checkout that has a settings file.
	storeOnFirstUse
	createStore
	// emptyStore is createStore, with no settings taken from the checkout.
	emptyStore
)

// newStoreMark lies beside a store that was made on first use, until a hook has said so.
const newStoreMark = "unannounced"

// A location says where a store is. Printing it shows no password.
type location struct {
	// address is an absolute path or a URL.
	address  string
	postgres bool
	// project is the folder that holds ownFolder, if the store is in that.
	project string
}

func (l location) String() string { return redacted(l.address) }

// checkout returns the folder whose default store this is, or "".
func (l location) checkout() string {
	for _, folder := range []string{filepath.Join(".git", "charter"), ownFolder} {
		if root, ok := strings.CutSuffix(l.address, string(filepath.Separator)+filepath.Join(folder, storeFile)); ok && !l.postgres {
			return root
		}
	}
	return ""
}

func isPostgres(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

func redacted(address string) string {
	if isPostgres(address) {
		return postgres.Redact(address)
	}
	return address
}

// locate names the one store that the command may use, whether or not it exists.
// If git refuses to work here, the error comes with the place where the store would be.
func (a *app) locate(ctx context.Context) (location, error) {
	if named := cmp.Or(a.storeFlag, os.Getenv(storeVariable)); named != "" {
		return namedLocation(named)
	}
	dir, err := os.Getwd()
	if err != nil {
		return location{}, err
	}
	folder, err := localFolder(ctx, dir)
	where := location{address: filepath.Join(folder, storeFile)}
	if filepath.Base(folder) == ownFolder {
		where.project = filepath.Dir(folder)
	}
	return where, err
}

func namedLocation(named string) (location, error) {
	switch {
	case isPostgres(named):
		return location{address: named, postgres: true}, nil
	case named == ":memory:":
		return location{}, fmt.Errorf("a store in memory would be lost when the command ends; give a file or a postgres:// URL in --store or %s", storeVariable)
	case strings.Contains(named, "://"), strings.Contains(named, "password="):
		// Not quoted, as it may hold a password.
		return location{}, fmt.Errorf("the store in --store or %s is neither a file nor a postgres:// URL; give one of those", storeVariable)
	}
	path, err := filepath.Abs(named)
	return location{address: path}, err
}

// open returns the project, with the settings of its file, and sets the app's fields for it.
func (a *app) open(ctx context.Context, mode openMode) (*charter.Charter, error) {
	where, err := a.locate(ctx)
	if err != nil {
		return nil, err
	}
	// With a store that was named, git need not work here.
	root, rootErr := projectRoot(ctx)
	local, _ := localFolder(ctx, root)
	own := where.address == filepath.Join(local, storeFile)
	st, err := where.open(ctx, lo.Ternary(mode == emptyStore, createStore, mode))
	if errors.Is(err, charter.ErrNotFound) && mode == storeOnFirstUse && own && hasSettingsFile(root) {
		if st, err = where.open(ctx, createStore); err == nil {
			_ = os.WriteFile(filepath.Join(local, newStoreMark), nil, 0o666) // It only informs.
		}
	}
	if err != nil {
		return nil, err
	}
	a.location, a.store = where, st
	a.home = worktree.New(&worktree.Options{Root: where.checkout(), Dir: ".", Progress: importProgress(), Warn: a.warn})
	c := charter.New(st, &charter.Options{Home: a.home})
	a.settings = teamSettings{c: c, store: st, home: a.home, root: root, sharedStore: !own, joins: a.storeFlag == "" || mode == createStore}
	if mode != emptyStore && rootErr == nil {
		_, a.settingsFault = a.settings.follow(ctx)
	}
	return c, nil
}

// openAndFollow is open for a command that a person reads, or that may keep running.
func (a *app) openAndFollow(ctx context.Context, mode openMode) (*charter.Charter, error) {
	c, err := a.open(ctx, mode)
	if err != nil {
		return nil, err
	}
	report := func(fault error) { a.warn(fault.Error() + ". " + settingsStay) }
	if a.settingsFault != nil {
		report(a.settingsFault)
	}
	a.unfollow = a.settings.keepFollowing(ctx, a.settingsFault, report)
	return c, nil
}

func (l location) open(ctx context.Context, mode openMode) (charter.Store, error) {
	if l.postgres {
		return lo.Ternary(mode == createStore, postgres.Open, postgres.OpenExisting)(ctx, l.address)
	}
	return lo.Ternary(mode == createStore, sqlite.Open, sqlite.OpenExisting)(ctx, l.address)
}
