package bunstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// sendAt is the size at which a statement is closed and a script is sent.
const sendAt = 1 << 20

// A script gathers statements, to send many in one round trip. After an error
// it does nothing.
type script struct {
	*transaction
	ctx     context.Context
	pending []byte
}

// Write removes first, so that a batch may put back what it removes.
func (t *transaction) Write(ctx context.Context, b charter.Batch) error {
	t.header = nil
	s := &script{transaction: t, ctx: ctx}
	s.remove(b.Remove)
	if len(b.Packets) > 0 {
		s.send() // packets are bound, and would overtake the script
	}
	if b.Project != nil {
		project.insert(s, []charter.Project{*b.Project})
	}
	for _, k := range kinds {
		k.write(s, &b)
	}
	s.relink(b.Documents)
	if len(b.Events) > 0 && !t.logged {
		t.logged = true
		s.add(t.store.Announce)
	}
	s.send()
	return t.spoiled
}

func (s *script) remove(r charter.Removal) {
	s.delete(subscriptions.name, "id", r.Subscriptions)
	s.delete(runs.name, "id", r.Runs)
	for _, table := range []string{knowledge.name, manifests.name, packets.name, deliveries.name, verdicts.name, claims.name} {
		s.delete(table, "run_id", r.Runs)
	}
	for _, k := range r.Claims {
		s.add(s.gen.FormatQuery("DELETE FROM ? WHERE run_id = ? AND scope = ?", s.indexed(claims.name, primary), s.literal(k.RunID), s.literal(k.Scope)))
	}
	for _, k := range r.Packets {
		s.add(s.gen.FormatQuery("DELETE FROM ? WHERE run_id = ? AND step = ?", s.indexed(packets.name, primary), s.literal(k.RunID), k.Step))
	}
}

func (s *script) relink(docs []charter.Document) {
	s.delete(links.name, "document_id", lo.Map(docs, func(d charter.Document, _ int) string { return d.ID }))
	links.insert(s, lo.FlatMap(docs, func(d charter.Document, _ int) []link {
		return append(
			lo.Map(d.DependsOn, func(target string, i int) link { return link{d.ID, dependsOn, i, target} }),
			lo.Map(d.Supersedes, func(target string, i int) link { return link{d.ID, supersedes, i, target} })...,
		)
	}))
}

// delete removes rows by the first column of their primary key.
func (s *script) delete(table, column string, values []string) {
	for values := range slices.Chunk(values, chunk) {
		s.add(s.gen.FormatQuery("DELETE FROM ? WHERE ?", s.indexed(table, primary), s.in(column, values)))
	}
}

func (s *script) add(statement string) {
	if statement == "" {
		return
	}
	s.pending = append(append(s.pending, statement...), ';')
	if len(s.pending) >= sendAt {
		s.send()
	}
}

func (s *script) send() {
	if s.spoiled == nil && len(s.pending) > 0 {
		_ = s.exec(s.ctx, string(s.pending)) // kept in spoiled
	}
	s.pending = s.pending[:0]
}

// bind runs a statement with parameters, which bun itself would inline.
func (s *script) bind(statement string, bodies []any) {
	if s.spoiled == nil {
		_, err := s.tx.Tx.ExecContext(s.ctx, statement, bodies...)
		_ = s.fail(s.ctx, err) // kept in spoiled
	}
}

// A valueList is the rows of one INSERT.
type valueList struct {
	sql    []byte
	bodies []any
	rows   int
	bound  int // bytes in bodies
}

func (v *valueList) full() bool {
	const mostBodies = 100 // SQLite looks each parameter up among the others
	return v.rows == chunk || len(v.bodies) == mostBodies || len(v.sql)+v.bound >= sendAt
}

func (v *valueList) add(d dialect, columns []column) error {
	v.sql = append(v.sql, lo.Ternary(v.rows == 0, "(", ",(")...)
	v.rows++
	for i, c := range columns {
		if i > 0 {
			v.sql = append(v.sql, ',')
		}
		if b, ok := c.field.(body); ok {
			v.bodies = append(v.bodies, []byte(*b.text))
			v.bound += len(*b.text)
			v.sql = fmt.Appendf(v.sql, "$%d", len(v.bodies))
			continue
		}
		value, err := c.value()
		if err != nil {
			return fmt.Errorf("%s %w", c.name, err)
		}
		v.sql = d.gen.Append(v.sql, value)
	}
	v.sql = append(v.sql, ')')
	return nil
}

func (tb table[R]) insert(s *script, records []R) {
	var values valueList
	for i := 0; i < len(records) && s.spoiled == nil; i++ {
		columns := tb.columns(&records[i])
		if err := values.add(s.dialect, columns); err != nil {
			_ = s.spoil(fmt.Errorf("%w: cannot store %s among the %s: its %w; correct it and try again",
				charter.ErrInvalid, columns[0].describe(), tb.name, err))
			return
		}
		if !values.full() && i < len(records)-1 {
			continue
		}
		statement := fmt.Sprintf("INSERT INTO %s (%s) VALUES %s%s",
			s.table(tb.name), strings.Join(names(columns), ", "), values.sql, tb.onConflict(columns))
		if values.bodies == nil {
			s.add(statement)
		} else {
			s.bind(statement, values.bodies)
		}
		values = valueList{}
	}
}

func (tb table[R]) onConflict(columns []column) string {
	switch tb.conflict {
	case keep:
		return " ON CONFLICT DO NOTHING"
	case replace:
		sets := lo.Map(columns[tb.keys:], func(c column, _ int) string { return c.name + " = excluded." + c.name })
		return " ON CONFLICT (" + cmp.Or(tb.primaryKey, tb.keyList()) + ") DO UPDATE SET " + strings.Join(sets, ", ")
	default:
		return ""
	}
}
