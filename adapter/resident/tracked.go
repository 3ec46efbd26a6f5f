package resident

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charter/charter"
)

// onDisk is a [File], or a surface that embeds one.
type onDisk interface{ file() File }

func (f File) file() File { return f }

// checkUntracked refuses a file that is a document too. Each snapshot would make
// a version of it, which would stop the runs that rely on it, and call for a
// snapshot that quotes the last.
func checkUntracked(ctx context.Context, c *charter.Charter, s Surface) error {
	disk, ok := s.(onDisk)
	if !ok {
		return nil
	}
	project, err := c.Project(ctx)
	if err != nil {
		return err
	}
	for _, t := range project.Tracked {
		id, ok := idUnder(t, disk.file().Path)
		if !ok {
			continue
		}
		// A file that git ignores, say, lies under a tracked folder and is no document.
		switch _, err := c.Get(ctx, charter.Lookup{Target: id}); {
		case err == nil:
			return disk.file().named(fmt.Errorf("%w: the file is the tracked document %s, so each snapshot would call for another; untrack it, or use a file that git ignores", charter.ErrInvalid, id))
		case !errors.Is(err, charter.ErrNotFound):
			return err
		}
	}
	return nil
}

// idUnder returns the id that an existing file has if t names it.
func idUnder(t charter.Tracked, file string) (id string, ok bool) {
	abs, absErr := filepath.Abs(file)
	resolved, linkErr := filepath.EvalSymlinks(abs)
	relative, relErr := filepath.Rel(t.Location, resolved)
	id, idErr := charter.CleanID(relative)
	if t.Home != "folder" || errors.Join(absErr, linkErr, relErr, idErr) != nil {
		return "", false
	}
	names := func(pattern string) bool {
		matches, err := charter.Matcher(pattern)
		return err == nil && matches(id)
	}
	below := t.Folder && (t.Path == "." || strings.HasPrefix(id, t.Path+"/"))
	return id, (below || names(t.Path)) && !slices.ContainsFunc(t.Except, names)
}
