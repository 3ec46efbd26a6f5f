package agents

import (
	"os"
	"path/filepath"
)

// userFiles say where a program keeps the settings that hold in all of a user's projects.
type userFiles struct {
	// folder is below the user's home, unless variable names another.
	folder, variable string
	hooks, server    string
	// serverAtHome says that the server's file lies beside the folder, unless variable is set.
	serverAtHome bool
	// steps are what the user has to do besides starting the program again.
	steps []string
}

// ForUser returns the program with the user's own settings in the place of a project's,
// and the root that their names start from.
func (p Program) ForUser() (_ Program, root string, err error) {
	if root, err = os.UserHomeDir(); err != nil {
		return p, "", err
	}
	u := p.user
	folder := u.folder
	if named := os.Getenv(u.variable); named != "" {
		u.serverAtHome = false
		if folder, err = filepath.Abs(named); err != nil {
			return p, "", err
		}
	}
	p.hooks.path = filepath.ToSlash(filepath.Join(folder, u.hooks))
	if !u.serverAtHome {
		u.server = filepath.ToSlash(filepath.Join(folder, u.server))
	}
	p.server = p.server.in(u.server)
	p.Steps, p.switches, p.fileSwitches, p.private = append([]string{"Start " + p.Title + " again."}, u.steps...), nil, nil, true
	return p, root, nil
}

// HasHooks reports whether the settings under root can be read, and call Charter at any event.
func (p Program) HasHooks(root string) bool {
	hooked, _ := inspect(root, p.hooks.file(), p.hooks.hooked)
	return len(hooked) > 0
}
