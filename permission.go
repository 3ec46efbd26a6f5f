package charter

import (
	"slices"

	"github.com/samber/lo"
)

// checkPermission notes in fx what forbids an edit, whatever the run has seen.
func (v *viewpoint) checkPermission(fx *effect, r reconciliation) {
	fx.outsideScope, fx.outsideAuthority = r.outside(v.writeScope(fx.path)), r.outside(v.authority(fx.path))
	fx.claimed, fx.overruled = v.rivals().over(fx.path, r.edit, r.versions()...), v.overruled(r)
}

// outside returns where the edit leaves a region. Only a whole document's
// scope covers its deletion.
func (r reconciliation) outside(allowed region) trespass {
	if allowed.empty() || !allowed.whole && !r.mine.exists() {
		return trespass{occurs: true}
	}
	spans := lo.Without(r.edit, allowed.among(r.edit, r.versions()...)...)
	return trespass{len(spans) > 0, spans}
}

func (v *viewpoint) writeScope(path string) region {
	if len(v.write) == 0 {
		return region{whole: true}
	}
	return v.write.in(path)
}

// authority is the part of a path that the run's consumer may write.
func (v *viewpoint) authority(path string) region {
	if len(v.mayWrite) > 0 {
		return v.mayWrite.in(path)
	}
	return region{whole: !v.project.protects(path)}
}

func (p Project) protects(id string) bool {
	return slices.Contains(p.Prompts, id) || slices.Contains(p.Mandatory, id)
}

// overruled returns the protected documents that an edit would come to supersede.
// That would take their force as surely as a write to them.
func (v *viewpoint) overruled(r reconciliation) []string {
	targets, _ := v.linked(lo.Without(r.mine.supersedes(), append(r.from.supersedes(), r.now.supersedes()...)...))
	return lo.Filter(documentIDs(targets), func(id string, _ int) bool { return v.project.protects(id) && !v.authority(id).whole })
}

func (b body) supersedes() []string {
	if !b.exists() {
		return nil
	}
	return cleanLinks(b.spans.Meta.Supersedes)
}
