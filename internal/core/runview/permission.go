package runview

import (
	"slices"

	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/store/record"
)

// WriteScope returns the part of a path that the run may write by its own word.
func (v *View) WriteScope(path string) region.Region {
	if len(v.Write) == 0 {
		return region.Region{Whole: true}
	}
	return v.Write.In(path)
}

// Authority is the part of a path that the run's consumer may write.
func (v *View) Authority(path string) region.Region {
	if len(v.MayWrite) > 0 {
		return v.MayWrite.In(path)
	}
	return region.Region{Whole: !Protects(v.Project, path)}
}

// Protects reports whether only explicit authority lets a run write a document.
func Protects(p record.Project, id string) bool {
	return slices.Contains(p.Prompts, id) || slices.Contains(p.Mandatory, id)
}
