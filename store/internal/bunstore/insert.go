package bunstore

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/store/record"
)

// insert writes records. SQLite's cost is in compiling statements, so it gets one
// for all rows. That of Postgres is in round trips, so it gets many rows in one.
func (tb table[R]) insert(s *script, records []R) {
	switch {
	case len(records) == 0:
	case s.postgres:
		tb.insertTogether(s, records)
	default:
		tb.insertEach(s, records)
	}
}

// values yields what the columns of each record hold, always in the same slice.
// A record that cannot be stored spoils the script.
func (tb table[R]) values(s *script, records []R) iter.Seq2[int, []any] {
	return func(yield func(int, []any) bool) {
		var row R
		columns := tb.columns(&row)
		values := make([]any, len(columns))
		for n := range records {
			row = records[n]
			for i, c := range columns {
				var err error
				if values[i], err = c.value(); err != nil {
					_ = s.spoil(fmt.Errorf("%w: cannot store %s among the %s: its %s %w; correct it and try again",
						record.ErrInvalid, columns[0].describe(), tb.name, c.name, err))
				}
			}
			if s.spoiled != nil || !yield(n, values) {
				return
			}
		}
	}
}

func (tb table[R]) insertEach(s *script, records []R) {
	insert, update := s.prepare(tb.sql().insertOne), s.prepare(tb.sql().updateInPlace)
	defer insert.close()
	defer update.close()
	for _, values := range tb.values(s, records) {
		if tb.steady == nil || !update.run(values...) {
			insert.run(values...)
		}
	}
}

func (tb table[R]) insertTogether(s *script, records []R) {
	var list valueList
	for i, values := range tb.values(s, records) {
		if list.add(s.dialect, values); !list.full() && i < len(records)-1 {
			continue
		}
		statement := fmt.Sprintf("INSERT INTO %s (%s) VALUES %s%s", s.table(tb.name), tb.sql().columns, list.sql, tb.sql().onConflict)
		if list.bodies == nil {
			s.add(statement)
		} else {
			s.bind(statement, list.bodies...)
		}
		list = valueList{}
	}
}

// A valueList is the rows of one INSERT. Only its bodies are bound.
type valueList struct {
	sql    []byte
	bodies []any
	rows   int
	bound  int // bytes in bodies
}

func (v *valueList) full() bool { return v.rows == chunk || len(v.sql)+v.bound >= sendAt }

func (v *valueList) add(d dialect, values []any) {
	v.sql = append(v.sql, lo.Ternary(v.rows == 0, "(", ",(")...)
	v.rows++
	for i, value := range values {
		if i > 0 {
			v.sql = append(v.sql, ',')
		}
		if body, ok := value.([]byte); ok {
			v.bodies, v.bound = append(v.bodies, body), v.bound+len(body)
			v.sql = fmt.Appendf(v.sql, "$%d", len(v.bodies))
		} else {
			v.sql = d.gen.Append(v.sql, value)
		}
	}
	v.sql = append(v.sql, ')')
}

// wording is the SQL that follows from a table's columns.
type wording struct {
	columns, selected, keys, onConflict string
	// For SQLite. Both take all of a record's values.
	insertOne, updateInPlace string
}

var wordings sync.Map // by table

func (tb table[R]) sql() *wording {
	key := tb.name + tb.lacks
	if known, ok := wordings.Load(key); ok {
		return known.(*wording)
	}
	all := names(tb.columns(new(R)))
	read := names(lo.Reject(tb.columns(new(R)), func(c column, _ int) bool { return c.isDerived() }))
	w := &wording{columns: strings.Join(all, ", "), selected: strings.Join(read, ", "), keys: strings.Join(all[:tb.keys], ", ")}
	switch tb.conflict {
	case keep:
		w.onConflict = " ON CONFLICT DO NOTHING"
	case replace:
		sets := lo.Map(all[tb.keys:], func(name string, _ int) string { return name + " = excluded." + name })
		w.onConflict = " ON CONFLICT (" + cmp.Or(tb.primaryKey, w.keys) + ") DO UPDATE SET " + strings.Join(sets, ", ")
	}
	w.insertOne = fmt.Sprintf("INSERT INTO charter_%s (%s) VALUES (?%s)%s", tb.name, w.columns, strings.Repeat(", ?", len(all)-1), w.onConflict)

	var same, sets []string
	for i, name := range all {
		if equation := fmt.Sprintf("%s = ?%d", name, i+1); i < tb.keys || slices.Contains(tb.steady, name) {
			same = append(same, equation)
		} else {
			sets = append(sets, equation)
		}
	}
	w.updateInPlace = fmt.Sprintf("UPDATE %s SET %s WHERE %s", dialect{}.indexed(tb.name, primary), strings.Join(sets, ", "), strings.Join(same, " AND "))
	wordings.Store(key, w)
	return w
}
