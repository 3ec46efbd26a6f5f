package bunstore

import (
	"fmt"
	"strings"

	"github.com/uptrace/bun"
	bundialect "github.com/uptrace/bun/dialect"
	"github.com/uptrace/bun/schema"
)

// dialect is the SQL that SQLite and Postgres do not share.
type dialect struct {
	postgres bool
	gen      schema.QueryGen
	// qualifier comes before each table's name, so that the search path is
	// neither needed nor changed.
	qualifier string
}

func newDialect(db *bun.DB, schemaName string) dialect {
	d := dialect{postgres: db.Dialect().Name() == bundialect.PG, gen: db.QueryGen()}
	if d.postgres {
		d.qualifier = string(quote(schemaName)) + "."
	}
	return d
}

// quote differs from [bun.Ident] in keeping a dot or a star as part of the name.
func quote(name string) bun.Safe {
	return bun.Safe(`"` + strings.ReplaceAll(name, `"`, `""`) + `"`)
}

func (d dialect) table(name string) bun.Safe {
	return bun.Safe(d.qualifier + "charter_" + name)
}

// primary stands for a table's primary key among the names of its indexes.
const primary = ""

// indexed names a table that is to be read through the given index. Postgres
// takes no such hint: its engine turns the other kinds of scan off, and each
// query is worded so that only this index fits.
func (d dialect) indexed(table, index string) bun.Safe {
	switch {
	case d.postgres:
		return d.table(table)
	case index == primary && table == events.name: // its key is the rowid
		return d.table(table) + " NOT INDEXED"
	case index == primary:
		return bun.Safe(fmt.Sprintf("%[1]s INDEXED BY sqlite_autoindex_%[1]s_1", d.table(table)))
	default:
		return bun.Safe(fmt.Sprintf("%[1]s INDEXED BY %[1]s_%s", d.table(table), index))
	}
}

// lookUp joins each row of keys, as k, to the row whose primary key matches it,
// in a way that no planner can turn around.
func (d dialect) lookUp(q *bun.SelectQuery, table string, keys bun.Safe, matches string) *bun.SelectQuery {
	if d.postgres {
		return q.TableExpr("(VALUES ?) AS k CROSS JOIN LATERAL (SELECT * FROM ? WHERE "+matches+" LIMIT 1) AS found", keys, d.table(table))
	}
	return q.TableExpr("(VALUES ?) AS k CROSS JOIN ? ON "+matches, keys, d.indexed(table, primary))
}

// eachMatch follows CROSS JOIN. For each row before it, it finds a table's matches through
// an index, in a way that no planner can turn around.
func (d dialect) eachMatch(table, index, alias, matches string) bun.Safe {
	if d.postgres {
		return bun.Safe(fmt.Sprintf("LATERAL (SELECT * FROM %s AS %s WHERE %s OFFSET 0) AS %[2]s", d.table(table), alias, matches))
	}
	return bun.Safe(strings.Replace(string(d.indexed(table, index)), " ", " AS "+alias+" ", 1) + " ON " + matches)
}

// types fills the placeholders of a migration.
func (d dialect) types() *strings.Replacer {
	if d.postgres {
		// Unlike jsonb, json keeps a value as it was written, \u0000 included.
		return strings.NewReplacer("$.", d.qualifier, "$KEY", `text COLLATE "C"`, "$TIME", "timestamptz", "$JSON", "json", "$BYTES", "bytea", "$ROWID", "bigint")
	}
	return strings.NewReplacer("$.", "", "$KEY", "text", "$TIME", "timestamp", "$JSON", "text", "$BYTES", "blob", "$ROWID", "integer")
}

// stub is the start of a string. Columns of unbounded length are indexed by it,
// because Postgres limits the size of an index's entries.
func stub(expr string) string { return "substr(" + expr + ", 1, 200)" }
