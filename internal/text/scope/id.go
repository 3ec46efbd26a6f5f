package scope

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter/internal/text/markdown"
)

var (
	errEmpty     = errors.New("it is empty; give a path such as specs/api.md")
	errTooLong   = fmt.Errorf("it is longer than %d bytes; shorten it", MaxLength)
	errLongPath  = fmt.Errorf("the path is longer than %d bytes; shorten it", MaxIDLength)
	errEncoding  = errors.New("it is not valid UTF-8; rename it in UTF-8")
	errControl   = errors.New("it holds a control character; remove that")
	errAbsolute  = errors.New("it starts with a slash or a drive letter; give the path from the project's root")
	errParent    = errors.New(`".." is not allowed; give the path from the project's root`)
	errFolder    = errors.New("it names a folder; name a file in it")
	errHoldsSpan = errors.New(`"#" after an extension of Markdown or source starts a span; name the document alone`)
	errEmptySpan = errors.New(`nothing follows "#"; name a heading, an @field or a declaration, or remove the "#"`)
)

// CleanID returns the canonical form of a document id: a relative path with
// forward slashes, in Unicode NFC.
func CleanID(id string) (string, error) {
	clean, err := cleanID(id)
	if err != nil {
		return "", invalid("document id", id, err)
	}
	return clean, nil
}

// Fold returns the key under which ids that differ only by case are equal.
func Fold(id string) string {
	if !strings.ContainsFunc(id, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(id)
	}
	// Folding alone swaps the two cases of Cherokee.
	return norm.NFC.String(strings.ToLower(cases.Fold().String(norm.NFD.String(id))))
}

// SplitRef splits ID or ID#SPAN. The id is cleaned, and has no wildcards.
func SplitRef(ref string) (id, span string, err error) {
	if err = checkText(ref); err != nil {
		return "", "", invalid("document id", ref, err)
	}
	if id, span, err = cutSpan(ref, spanStart(ref)); err == nil {
		id, err = cleanID(id)
	}
	if err != nil {
		return "", "", invalid("document id", ref, err)
	}
	return id, span, nil
}

func cleanID(id string) (string, error) {
	if err := checkText(id); err != nil {
		return "", err
	}
	if strings.ContainsFunc(id, unicode.IsControl) {
		return "", errControl
	}
	id, err := tidy(id)
	switch {
	case err != nil:
		return "", err
	case strings.HasSuffix(id, "/"):
		return "", errFolder
	case len(id) > MaxIDLength:
		return "", errLongPath
	case spanStart(id) >= 0:
		return "", errHoldsSpan
	}
	return id, nil
}

// checkText refuses what is not worth parsing.
func checkText(typed string) error {
	switch {
	case len(typed) > MaxLength:
		return errTooLong
	case !utf8.ValidString(typed):
		return errEncoding
	}
	return nil
}

// everything is the tidy name of the project's root.
const everything = "./"

// tidy returns the canonical form of a path or pattern. A folder's ends in a slash.
func tidy(path string) (string, error) {
	if path == "" {
		return "", errEmpty
	}
	names := strings.Split(norm.NFC.String(strings.ReplaceAll(path, `\`, "/")), "/")
	if names[0] == "" {
		return "", errAbsolute
	}
	if slices.Contains(names, "..") {
		return "", errParent
	}
	isFiller := func(name string) bool { return name == "" || name == "." }
	isFolder := isFiller(names[len(names)-1])
	path = strings.Join(slices.DeleteFunc(names, isFiller), "/")
	switch {
	case path == "":
		return everything, nil
	case len(path) >= 2 && path[1] == ':' && unicode.IsLetter(rune(path[0])):
		return "", errAbsolute
	case isFolder:
		return path + "/", nil
	}
	return path, nil
}

// spanStart returns the index of the first "#" after a Markdown extension, or -1.
func spanStart(ref string) int {
	for i, r := range ref {
		if r == '#' && markdown.HasSpans(ref[:i]) {
			return i
		}
	}
	return -1
}

// cutSpan splits ref around the "#" at index hash, unless that is negative.
func cutSpan(ref string, hash int) (path, span string, err error) {
	if hash < 0 {
		return ref, "", nil
	}
	path, span = ref[:hash], ref[hash+1:]
	switch {
	case strings.TrimSpace(span) == "":
		return "", "", errEmptySpan
	case strings.ContainsFunc(span, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }):
		return "", "", errControl
	}
	return path, span, nil
}

// invalid quotes the input as typed, backslashes included, unless it is too
// long or unsafe to print.
func invalid(what, typed string, cause error) error {
	var quoted string
	switch {
	case len(typed) > MaxLength:
		quoted = fmt.Sprintf("%.60q...", typed)
	case !utf8.ValidString(typed) || strings.ContainsFunc(typed, unicode.IsControl):
		quoted = strconv.Quote(typed)
	default:
		quoted = `"` + typed + `"`
	}
	return fmt.Errorf("invalid %s %s: %w", what, quoted, cause)
}
