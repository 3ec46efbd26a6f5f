package bunstore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/uptrace/bun"
)

// A column ties a column's name to a field of one record.
type column struct {
	name string
	// field points to a string, a number or a bool, or is one of the types below.
	field any
}

var errNotText = errors.New("holds a NUL, or bytes that are not UTF-8")

// storable reports whether both databases keep s as text, unchanged.
func storable(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

// timeLayout is how bun writes a time, and so how one must be bound to compare with those.
const timeLayout = "2006-01-02 15:04:05.999999-07:00"

// value is what the column holds, as a driver takes it.
func (c column) value() (any, error) {
	switch f := c.field.(type) {
	case instant:
		if f.IsZero() && f.optional {
			return nil, nil
		}
		return f.UTC().Format(timeLayout), nil
	case body:
		return []byte(*f.text), nil
	case packed:
		return f.encode(), nil
	case nested:
		return f.encode()
	case sightings:
		return f.encode()
	case derived:
		return asText(f())
	}
	v := reflect.ValueOf(c.field).Elem()
	switch {
	case v.CanInt():
		return v.Int(), nil
	case v.Kind() == reflect.Bool:
		return v.Bool(), nil
	}
	return asText(v.String())
}

func asText(s string) (any, error) {
	if !storable(s) {
		return nil, errNotText
	}
	return s, nil
}

// describe gives the column's value for a message.
func (c column) describe() string {
	if f, ok := c.field.(derived); ok {
		return strconv.Quote(f())
	}
	return strconv.Quote(fmt.Sprint(reflect.ValueOf(c.field).Elem()))
}

// derived is a column that is written for an index or a host, and never read.
type derived func() string

func (c column) isDerived() bool {
	_, is := c.field.(derived)
	return is
}

// body is a large text. It is bound as bytes instead of being formatted.
type body struct{ text *string }

// instant is a time, which comes back in UTC. An optional one is NULL when zero.
type instant struct {
	*time.Time
	optional bool
}

func at(t *time.Time) instant      { return instant{t, false} }
func maybeAt(t *time.Time) instant { return instant{t, true} }

func (i instant) Scan(src any) error {
	var t bun.NullTime
	if err := t.Scan(src); err != nil {
		return err
	}
	*i.Time = t.UTC()
	return nil
}

// nested points to a list or a struct that is kept as JSON. Bun's own JSON
// columns would alter \u0000.
type nested struct{ value any }

func (n nested) encode() (any, error) {
	v := reflect.ValueOf(n.value).Elem()
	if v.IsZero() {
		return nil, nil
	}
	encoded, err := json.Marshal(n.value)
	if bytes.Contains(encoded, []byte(`\ufffd`)) && !allUTF8(v) { // which is how JSON writes such bytes
		return nil, errNotText
	}
	return string(encoded), err
}

func (n nested) Scan(src any) error {
	switch src := src.(type) {
	case nil:
		return nil
	case []byte:
		return json.Unmarshal(src, n.value)
	case string:
		return json.Unmarshal([]byte(src), n.value)
	}
	return fmt.Errorf("%T is not JSON", src)
}

// allUTF8 reports whether JSON can hold each string within v unchanged.
func allUTF8(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.String:
		return utf8.ValidString(v.String())
	case reflect.Pointer:
		return allUTF8(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanInterface() && !allUTF8(field) {
				return false
			}
		}
	case reflect.Slice, reflect.Map:
		for key, element := range v.Seq2() {
			if !allUTF8(key) || !allUTF8(element) {
				return false
			}
		}
	}
	return true
}

// targets are what a row of these columns is scanned into.
func targets(columns []column) []any {
	dest := make([]any, 0, len(columns))
	for _, c := range columns {
		switch f := c.field.(type) {
		case derived:
		case body:
			dest = append(dest, f.text)
		default:
			dest = append(dest, f)
		}
	}
	return dest
}
