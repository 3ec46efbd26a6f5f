// Package bridge lets this module's page, commands and adapters reach the engine
// behind a *charter.Charter or a *charter.Run, which exports nothing of it.
package bridge

import "github.com/charter/charter/internal/core/ledger"

// Project is embedded in charter.Charter.
type Project struct{ inner *ledger.DB }

// Run is embedded in charter.Run.
type Run struct{ inner *ledger.Handle }

// NewProject hides a database.
func NewProject(db *ledger.DB) Project { return Project{db} }

// NewRun hides a handle.
func NewRun(h *ledger.Handle) Run { return Run{h} }

func (p Project) db() *ledger.DB     { return p.inner }
func (r Run) handle() *ledger.Handle { return r.inner }

// DB returns the database of a *charter.Charter.
func DB(c interface{ db() *ledger.DB }) *ledger.DB { return c.db() }

// Handle returns the handle of a *charter.Run.
func Handle(r interface{ handle() *ledger.Handle }) *ledger.Handle { return r.handle() }
