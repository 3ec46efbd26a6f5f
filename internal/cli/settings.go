package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/settingsfile"
	"github.com/charter/charter/store"
)

// teamSettings keep a project's store in step with its charter.toml.
type teamSettings struct {
	c     *charter.Charter
	store charter.Store
	home  *worktree.Home
	// root is the checkout in which the command runs.
	root string
	// sharedStore says that the store is not this clone's own.
	sharedStore bool
	// joins says that such a store is meant for this checkout, even if it has had no settings file yet.
	joins bool
}

func hasSettingsFile(root string) bool { return exists(filepath.Join(root, charter.SettingsFileName)) }

// follow adopts the copy that binds if that has changed, and returns it. It is nil if none does.
func (t teamSettings) follow(ctx context.Context) (*worktree.SettingsCopy, error) {
	project, err := t.c.Project(ctx)
	if err != nil {
		return nil, nil //nolint:nilerr // Whatever uses the store next says what is wrong with it.
	}
	last := project.SettingsFile
	if last.Text == "" && (!hasSettingsFile(t.root) || t.sharedStore && !t.joins) {
		return nil, nil
	}
	binding, err := worktree.BindingSettings(ctx, t.root, project, t.sharedStore)
	if err == nil && binding != nil && binding.Text != last.Text {
		if err = settingsfile.Adopt(ctx, t.c, t.home, last.Text, binding); errors.Is(err, settingsfile.ErrOvertaken) {
			return t.follow(ctx)
		} else if err != nil {
			err = fmt.Errorf("%s: %w", placeOf(binding), err)
		}
	}
	return binding, err
}

func placeOf(binding *worktree.SettingsCopy) string {
	return cmp.Or(binding.File, charter.SettingsFileName+" at "+binding.Ref)
}

const settingsStay = "Until that is mended, the last good settings stay in force."

// settingsInterval is how often a command that keeps running looks at the file.
const settingsInterval = 500 * time.Millisecond

// keepFollowing lasts until stop is called. It reports each fault once, and never the known one.
func (t teamSettings) keepFollowing(ctx context.Context, known error, report func(error)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(settingsInterval):
			}
			_, err := t.follow(ctx)
			if err != nil && ctx.Err() == nil && (known == nil || known.Error() != err.Error()) {
				report(err)
			}
			known = err
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// changeSettings makes one change: inFile to the settings file, if there is one, and inStore to
// the store, which also checks it against the documents. Where the main branch's copy binds, only
// this checkout's file changes, and the command ends with saying so.
func (a *app) changeSettings(ctx context.Context, inFile func(*settingsfile.File) error, inStore func() error) error {
	a.stopFollowing()
	t := a.settings
	binding, err := t.follow(ctx)
	root := t.root
	if binding != nil && binding.File != "" {
		root = filepath.Dir(binding.File)
	}
	switch draft := binding != nil && binding.File == ""; {
	case draft && !hasSettingsFile(root):
		return fmt.Errorf("the settings are those of %s, and this checkout lacks that file; merge %s first", placeOf(binding), binding.Ref)
	case draft:
		if changed, err := t.edit(ctx, root, inFile, true); err != nil || changed {
			return cmp.Or(err, a.showDraftedSettings(ctx, root, binding.Ref))
		}
		return fmt.Errorf("this checkout's %s needs no change for that, and the settings in force are those at %s", charter.SettingsFileName, binding.Ref)
	case binding == nil && err == nil && (!hasSettingsFile(root) || t.sharedStore && !t.joins):
		return inStore()
	}
	// A file that cannot be adopted may be mended by this very change, so only the edit has to work.
	if _, err := t.edit(ctx, root, inFile, false); err != nil {
		return err
	}
	if err := inStore(); err != nil {
		return err
	}
	changed, err := t.edit(ctx, root, inFile, true)
	if err != nil {
		return err
	}
	if changed {
		a.remark(func(p *page) { p.linef("Changed %s; commit it.", filepath.Join(root, charter.SettingsFileName)) })
	}
	_, err = t.follow(ctx)
	return err
}

func (a *app) showDraftedSettings(ctx context.Context, root, ref string) error {
	drafted := struct {
		File string `json:"file"`
		// AwaitsRef is the branch that the file has to reach.
		AwaitsRef string `json:"awaitsRef"`
	}{filepath.Join(root, charter.SettingsFileName), ref}
	return cmp.Or(a.print(ctx, drafted, func(p *page) {
		p.linef("Changed %s. That takes effect once it is at %s.", bold(drafted.File), ref)
	}), error(exitCode(0)))
}

// edit changes the settings file in root or, without save, only tries to.
func (t teamSettings) edit(ctx context.Context, root string, change func(*settingsfile.File) error, save bool) (changed bool, err error) {
	name := filepath.Join(root, charter.SettingsFileName)
	// The store's write lock keeps two commands from editing the same text.
	err = t.store.Update(ctx, func(context.Context, store.Tx) error {
		text, err := worktree.ReadSettings(root)
		if err != nil {
			return err
		}
		edited, err := settingsfile.Edit(text, change)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if changed = edited != text; !changed || !save {
			return nil
		}
		return replaceSettings(name, edited)
	})
	return changed, err
}

// replaceSettings keeps the file's encoding, line ends and mode. No hook ever sees half of it.
func replaceSettings(name, text string) error {
	saved, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft := name + "." + rand.Text()
	defer os.Remove(draft) //nolint:errcheck // After the rename there is nothing to remove.
	err = os.WriteFile(draft, charter.EncodeLike(text, saved), 0o666)
	if info, absent := os.Stat(name); err == nil && absent == nil {
		err = os.Chmod(draft, info.Mode().Perm())
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, name)
}

// allMarkdown is what a project tracks until it says otherwise.
const allMarkdown = "**/*.md"

// setUp gives a project that has no settings file one, with what the store has.
func (t teamSettings) setUp(ctx context.Context) (created bool, err error) {
	if binding, err := t.follow(ctx); err != nil || binding != nil || hasSettingsFile(t.root) {
		return false, err
	}
	project, err := t.c.Project(ctx)
	if err == nil && len(project.Tracked) == 0 {
		err = t.home.Track(ctx, t.c, t.root, allMarkdown)
	}
	if err != nil {
		return false, err
	}
	text, err := settingsfile.First(ctx, t.c, t.home)
	if err == nil {
		err = replaceSettings(filepath.Join(t.root, charter.SettingsFileName), text)
	}
	if err == nil {
		_, err = t.follow(ctx)
	}
	return true, err
}
