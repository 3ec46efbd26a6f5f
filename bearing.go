package charter

// drifts are one path's drift, through each of the lenses that a verdict uses.
type drifts struct{ considered, seen, told drift }

// bearing sets a path's drifts against what the run relies on, may write, was
// given and subscribes to. It serves real changes and supposed ones alike.
// concern is the part of the path in which a change would matter.
func (v *viewpoint) bearing(doc Document, kinds []string, d drifts, given region) (c change, concern region) {
	declared, acquired, written := v.declared(doc.ID, kinds...), v.acquired(doc.ID), v.write.in(doc.ID)
	written.whole = written.whole || len(v.write) == 0 && v.proposed[doc.ID]

	c = change{doc: doc, drift: d.seen, declared: d.considered.breaks(declared), given: d.seen.hits(given)}
	c.Assumption, c.InWriteScope = c.declared || d.seen.breaks(acquired), d.seen.hits(written)
	concern = declared.union(acquired).widened(d.seen.now).union(written).union(d.seen.from.given())
	for _, in := range v.interests {
		if r := (scopes{in.selector}).in(doc.ID, kinds...); doc.Seq > in.Since && d.told.hits(r) {
			c.subscribed, concern = append(c.subscribed, in), concern.union(r)
		}
	}
	return c, concern
}
