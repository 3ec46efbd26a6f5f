package charter

import (
	"context"

	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/core/packet"
	"github.com/charter/charter/store/record"
)

// A Manifest is the record of one delivery: exactly what the packet held, and
// what was left out of it. It never changes. A run's manifests form a chain.
type Manifest = record.Manifest

// Via is the way by which a run came to see something.
type Via = record.Via

// The ways. Manifests use the first five. The others appear only in a store's
// records of what a run has seen.
const (
	ViaStart    = record.ViaStart
	ViaRefresh  = record.ViaRefresh
	ViaSnapshot = record.ViaSnapshot
	ViaPull     = record.ViaPull
	ViaRebase   = record.ViaRebase
	ViaNotice   = record.ViaNotice  // told, with no text
	ViaWrite    = record.ViaWrite   // its own
	ViaGlimpse  = record.ViaGlimpse // it read some of the file, which part is unknown
)

// An Entry is what a packet held of one document.
type Entry = record.Entry

// Form is the shape in which a document was delivered.
type Form = record.Form

// The forms. Only the first two give text. The last two record that the runner
// read the file with its own tools, whole or in part.
const (
	FormText    = record.FormText
	FormDiff    = record.FormDiff
	FormOutline = record.FormOutline
	FormNotice  = record.FormNotice
	FormFile    = record.FormFile
	FormGlimpse = record.FormGlimpse
)

// Role is why a document concerns a run.
type Role = record.Role

// The roles, in order of priority. The first three are never cut.
const (
	RolePrompt     = record.RolePrompt
	RoleMandatory  = record.RoleMandatory
	RoleWorkItem   = record.RoleWorkItem
	RoleReliedOn   = record.RoleReliedOn
	RoleAttached   = record.RoleAttached
	RoleInScope    = record.RoleInScope
	RoleDependency = record.RoleDependency
	RoleGiven      = record.RoleGiven
	RoleSubscribed = record.RoleSubscribed
)

// A Part is the bytes from Start to End of a text or diff that was too large
// for one packet.
type Part = record.Part

// An Omission is a document whose text a packet did not give.
type Omission = record.Omission

// An OmissionGroup stands for the documents that matched Selector at Seq, had
// changed after ChangedAfter, and are named nowhere else in the manifest.
type OmissionGroup = record.OmissionGroup

// Manifest returns one of the run's manifests, by its id or its packet's, which
// may be shortened. With no id it is the first.
func (r *Run) Manifest(ctx context.Context, id string) (Manifest, error) {
	return inspect.Manifest(ctx, r.handle(), id)
}

// Manifests returns up to limit links of the run's chain after a step, oldest
// first. A limit of 0 is no limit.
func (r *Run) Manifests(ctx context.Context, afterStep, limit int) ([]Manifest, error) {
	return inspect.Manifests(ctx, r.handle(), afterStep, limit)
}

// Omissions lists all that one of the run's manifests left out, those in its
// groups too. The id is as for [Run.Manifest].
func (r *Run) Omissions(ctx context.Context, id string) ([]Omission, error) {
	return inspect.Omissions(ctx, r.handle(), id)
}

// CrowdedOut lists the documents in the run's read scopes of which its first
// packet, for want of budget, did not give all that those scopes name.
func (r *Run) CrowdedOut(ctx context.Context) ([]string, error) {
	return packet.CrowdedOut(ctx, r.handle())
}

// BudgetFor returns a budget at which a run like this one would be given the
// documents in full, if it attached them or they are all that
// [Run.CrowdedOut] lists. That is the run's own, if its first packet had the room.
func (r *Run) BudgetFor(ctx context.Context, ids []string) (int, error) {
	return packet.BudgetFor(ctx, r.handle(), ids)
}
