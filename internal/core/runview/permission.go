package runview

import (
	"slices"
	"strings"

	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/store/record"
)

// Policy returns the stricter of the project's policy and the consumer's.
func (v *View) Policy() record.Policy {
	p, c := v.Project.Policy, v.Consumer.Policy
	return record.Policy{RefuseStale: p.RefuseStale || c.RefuseStale, RequireScopes: p.RequireScopes || c.RequireScopes}
}

// WriteScope returns the part of a path that the run may write by its own word.
func (v *View) WriteScope(path string) region.Region {
	if len(v.Write) == 0 {
		return region.Region{Whole: true}
	}
	return v.Write.In(path)
}

// Authority is the part of a path that the run's consumer may write.
func (v *View) Authority(path string) region.Region {
	// That file sets the authority, so a pattern that happens to cover it is not enough.
	if strings.EqualFold(path, record.SettingsFileName) {
		return region.Region{Whole: slices.Contains(v.Consumer.MayWrite, record.SettingsFileName)}
	}
	if len(v.MayWrite) > 0 {
		return v.MayWrite.In(path)
	}
	return region.Region{Whole: !Protects(v.Project, path)}
}

// Protects reports whether only explicit authority lets a run write a document.
func Protects(p record.Project, id string) bool {
	return slices.Contains(p.Prompts, id) || slices.Contains(p.Mandatory, id)
}
