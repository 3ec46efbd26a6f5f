package httpapi

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/charter/charter"
)

const (
	maxBody = 1 << 20
	// maxTextBody holds the largest document, even with every byte escaped as six.
	maxTextBody = 8 * charter.MaxDocumentSize
	// maxValues is ample for the largest proposal. Decoded, a body of tiny values
	// takes many times its size in memory.
	maxValues = 10 * charter.MaxPaths
)

// checkQuery refuses what huma would drop without a word.
func checkQuery(raw string) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return newProblem(http.StatusBadRequest, "the query is malformed (%.200v); percent-encode its values", err)
	}
	for name, values := range query {
		if len(values) > 1 {
			return newProblem(http.StatusBadRequest, "the query gives %.60q %d times; give it once", name, len(values))
		}
	}
	return nil
}

// readBody replaces r's body with a copy that is safe to decode.
func readBody(op *huma.Operation, w http.ResponseWriter, r *http.Request) error {
	if r.ContentLength == 0 {
		return nil
	}
	tooLarge := newProblem(http.StatusRequestEntityTooLarge, "the body is over this route's limit of %d bytes; send less at once", op.MaxBodyBytes)
	if r.ContentLength > op.MaxBodyBytes {
		return tooLarge
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, op.MaxBodyBytes))
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		return tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return newProblem(http.StatusRequestTimeout, "the body took too long to arrive; send it again")
	case err != nil:
		return newProblem(http.StatusBadRequest, "the body broke off after %d bytes; send it again", len(data))
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF")) // Some editors save a byte-order mark.
	r.Body = io.NopCloser(bytes.NewReader(data))

	switch trimmed := string(bytes.TrimSpace(data[:min(len(data), 8)])); {
	case len(data) == 0, op.RequestBody == nil && trimmed == "{}":
		return nil
	case op.RequestBody == nil:
		return newProblem(http.StatusBadRequest, "this route takes no body; /openapi.json lists its parameters")
	case !isJSON(r.Header.Get("Content-Type")):
		return newProblem(http.StatusUnsupportedMediaType, `the body must be JSON in UTF-8; send the header "Content-Type: application/json"`)
	}
	return checkJSON(data)
}

func isJSON(contentType string) bool {
	mediaType, params, err := mime.ParseMediaType(contentType)
	inUTF8 := params["charset"] == "" || strings.EqualFold(params["charset"], "utf-8")
	return contentType == "" || err == nil && mediaType == "application/json" && inUTF8
}

// checkJSON refuses what encoding/json would turn into U+FFFD, and too many
// values. It leaves the syntax to the decoder.
func checkJSON(data []byte) error {
	if !utf8.Valid(data) {
		return newProblem(http.StatusBadRequest, "the body is not valid UTF-8; convert the text, and send it again")
	}
	values, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			quoted = !quoted
		case ',', '[', '{':
			if !quoted {
				values++
			}
		case '\\':
			if first := escapedUnit(data[i:]); utf16.IsSurrogate(first) {
				if utf16.DecodeRune(first, escapedUnit(data[i+escapeLength:])) == utf8.RuneError {
					return newProblem(http.StatusBadRequest, "the escape at byte %d is half of a surrogate pair, which is not valid UTF-8; send whole characters", i)
				}
				i += escapeLength
			}
			i++
		}
	}
	if values > maxValues {
		return newProblem(http.StatusRequestEntityTooLarge, "the body is over the limit of %d values; send less at once", maxValues)
	}
	return nil
}

const escapeLength = len(`\u0000`)

// escapedUnit returns the UTF-16 unit of the \u escape that data starts with, or 0.
func escapedUnit(data []byte) rune {
	if len(data) < escapeLength || !bytes.HasPrefix(data, []byte(`\u`)) {
		return 0
	}
	unit, _ := strconv.ParseUint(string(data[2:escapeLength]), 16, 16) // Bad digits give 0.
	return rune(unit)
}
