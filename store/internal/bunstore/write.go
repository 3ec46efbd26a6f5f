package bunstore

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// sendAt is the size at which a statement is closed and a script is sent.
const sendAt = 1 << 20

// A script runs the statements of one batch. For Postgres it gathers them, to
// send many in one round trip. After an error it does nothing.
type script struct {
	*transaction
	ctx     context.Context
	pending []byte
}

// Write removes first, so that a batch may put back what it removes.
func (t *transaction) Write(ctx context.Context, b store.Batch) error {
	if err := t.checkOpen(); err != nil {
		return err
	}
	t.headerSpent = true
	s := &script{transaction: t, ctx: ctx}
	s.add("UPDATE " + string(s.table(project.name)) + " SET stamp = " + string(s.number(t.advance(b))))
	s.remove(b.Remove)
	if b.Project != nil {
		project.insert(s, []record.Project{*b.Project})
	}
	for _, k := range kinds {
		k.write(s, &b)
	}
	s.relink(b.Documents)
	s.indexClaims(b.Claims)
	if len(b.Events) > 0 && t.logged == 0 {
		s.add(t.store.Announce)
	}
	for _, e := range b.Events {
		t.logged = max(t.logged, e.Seq)
	}
	if s.send(); t.spoiled == nil {
		_ = t.spoil(cmp.Or(s.expandCurrent(b), s.compressReplaced(b)))
	}
	return t.spoiled
}

func (s *script) remove(r store.Removal) {
	s.delete(subscriptions.name, "id", r.Subscriptions)
	s.delete(texts.name, "sha256", r.Texts)
	s.delete(runs.name, "id", r.Runs)
	for _, table := range []string{knowledge.name, manifests.name, packets.name, deliveries.name, verdicts.name, claims.name, claimEnds.name} {
		s.delete(table, "run_id", r.Runs)
	}
	for _, k := range r.Claims {
		for _, table := range []string{claims.name, claimEnds.name} {
			s.add(s.gen.FormatQuery("DELETE FROM ? WHERE run_id = ? AND scope_sha256 = ?", s.indexed(table, primary), s.literal(k.RunID), s.literal(scopeHash(k.Scope))))
		}
	}
	for _, k := range r.Packets {
		s.add(s.gen.FormatQuery("DELETE FROM ? WHERE run_id = ? AND step = ?", s.indexed(packets.name, primary), s.literal(k.RunID), s.number(int64(k.Step))))
	}
}

func (s *script) relink(docs []record.Document) {
	if s.hasLinks {
		s.delete(links.name, "document_id", lo.Map(docs, func(d record.Document, _ int) string { return d.ID }))
	}
	all := lo.FlatMap(docs, func(d record.Document, _ int) []link {
		return append(
			lo.Map(d.DependencyKeys(), func(target string, i int) link { return link{d.ID, dependsOn, i, target} }),
			lo.Map(d.SupersessionKeys(), func(target string, i int) link { return link{d.ID, supersedes, i, target} })...,
		)
	})
	s.hasLinks = s.hasLinks || len(all) > 0
	links.insert(s, all)
}

// delete removes rows by the first column of their primary key.
func (s *script) delete(table, column string, values []string) {
	if len(values) == 0 {
		return
	}
	if !s.postgres {
		statement := s.prepare("DELETE FROM " + string(s.indexed(table, primary)) + " WHERE " + column + " = ?")
		defer statement.close()
		for _, value := range values {
			statement.run(value)
		}
		return
	}
	for values := range slices.Chunk(values, chunk) {
		s.add(s.gen.FormatQuery("DELETE FROM ? WHERE ?", s.indexed(table, primary), s.in(column, values)))
	}
}

func (s *script) add(statement string) {
	switch {
	case statement == "":
	case s.postgres:
		if s.pending = append(append(s.pending, statement...), ';'); len(s.pending) >= sendAt {
			s.send()
		}
	default:
		statement, values := liftValues(statement)
		s.bind(statement, values...)
	}
}

func (s *script) send() {
	if s.spoiled == nil && len(s.pending) > 0 {
		_ = s.exec(s.ctx, string(s.pending)) // kept in spoiled
	}
	s.pending = s.pending[:0]
}

// bind runs a statement with parameters, which bun itself would inline.
func (s *script) bind(statement string, args ...any) {
	if s.send(); s.spoiled == nil {
		_, err := s.conn.ExecContext(s.brief(s.ctx), statement, slices.Concat(s.store.DriverOptions, args)...)
		_ = s.fail(s.ctx, err) // kept in spoiled
	}
}

// A statement is prepared at its first run, and then runs once for each row.
type statement struct {
	*script
	sql      string
	prepared *sql.Stmt
}

func (s *script) prepare(sql string) *statement { return &statement{script: s, sql: sql} }

// run reports whether it changed a row.
func (s *statement) run(args ...any) bool {
	if s.spoiled != nil {
		return false
	}
	ctx, err := s.brief(s.ctx), s.ctx.Err()
	if s.prepared == nil && err == nil {
		s.prepared, err = s.tx.PrepareContext(ctx, s.sql)
	}
	var result sql.Result
	if err == nil {
		result, err = s.prepared.ExecContext(ctx, args...)
	}
	return s.fail(s.ctx, err) == nil && lo.Must(result.RowsAffected()) > 0
}

func (s *statement) close() {
	if s.prepared != nil {
		_ = s.prepared.Close() // Its errors have been seen.
	}
}
