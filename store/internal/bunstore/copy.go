package bunstore

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// copies returns records that share no memory with these, so that no caller can alter the cache.
func copies[R any](records []R) []R { return detached(slices.Clone(records)) }

// detached gives each of the records its own slices, maps and pointers, as a read from the database would.
func detached[R any](records []R) []R {
	if detach := detacherOf(reflect.TypeFor[R]()); detach != nil {
		for i := range records {
			detach(reflect.ValueOf(&records[i]).Elem())
		}
	}
	return records
}

// A detacher does that for one value. It is nil for a type that refers to nothing.
type detacher func(reflect.Value)

var detachers sync.Map // by type

func detacherOf(t reflect.Type) detacher {
	known, ok := detachers.Load(t)
	if !ok {
		known, _ = detachers.LoadOrStore(t, structDetacher(t, false))
	}
	return known.(detacher)
}

// newDetacher is for what lies within a column, and so is stored as JSON.
func newDetacher(t reflect.Type) detacher {
	switch t.Kind() {
	case reflect.Struct:
		return structDetacher(t, true)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		inner := newDetacher(t.Elem())
		return func(v reflect.Value) {
			if !v.IsNil() {
				v.Set(copyOf(v, inner))
			}
		}
	}
	return nil
}

func structDetacher(t reflect.Type, inJSON bool) detacher {
	var fields []int
	var detachers []detacher
	for field := range t.Fields() {
		if !field.IsExported() { // as within a time, which is never changed
			continue
		}
		detach := newDetacher(field.Type)
		if detach == nil {
			continue
		}
		if kind := field.Type.Kind(); inJSON && (kind == reflect.Slice || kind == reflect.Map) && strings.Contains(field.Tag.Get("json"), ",omitempty") {
			detach = omittingEmpty(detach)
		}
		fields, detachers = append(fields, field.Index[0]), append(detachers, detach)
	}
	if fields == nil {
		return nil
	}
	return func(v reflect.Value) {
		for i, field := range fields {
			detachers[i](v.Field(field))
		}
	}
}

func omittingEmpty(detach detacher) detacher {
	return func(v reflect.Value) {
		if v.Len() == 0 {
			v.SetZero()
		}
		detach(v)
	}
}

// copyOf copies a pointer, a slice or a map, and detaches each element with inner.
func copyOf(v reflect.Value, inner detacher) reflect.Value {
	element := func(from reflect.Value) reflect.Value {
		to := reflect.New(from.Type()).Elem()
		if to.Set(from); inner != nil {
			inner(to)
		}
		return to
	}
	switch v.Kind() {
	case reflect.Pointer:
		return element(v.Elem()).Addr()
	case reflect.Map:
		if versions, ok := reflect.TypeAssert[map[string]int](v); ok { // the commonest, and several times quicker
			return reflect.ValueOf(maps.Clone(versions))
		}
		to := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			to.SetMapIndex(key, element(value))
		}
		return to
	}
	to := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
	reflect.Copy(to, v)
	for i := 0; inner != nil && i < to.Len(); i++ {
		inner(to.Index(i))
	}
	return to
}
