package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/text/shell"
)

func parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"runURL": runURL, "packetURL": packetURL, "proposalURL": proposalURL, "eventURL": eventURL,
		"documentURL": documentURL, "versionURL": versionURL, "spanURL": spanURL, "diffURL": diffURL, "diffPath": diffPath,

		"base": filepath.Base, "short": short, "shortenHashes": shortenHashes, "count": count, "size": size, "gist": gist, "sentence": sentence, "capital": capital, "verdict": verdictName,
		"deed": deed, "happened": happened, "actor": actor, "lease": lease, "useName": useName, "spans": namedSpans,
		"ago": humanize.Time, "instant": func(t time.Time) string { return t.Format(time.RFC3339) },
		"few": firstOf[string], "fewClaims": firstOf[charter.Claim], "quoted": shell.Quote, "shape": shapeOf, "diff": diffLines, "reasons": reasonsOf, "clip": clip, "breakable": breakable,
	}).ParseFS(files, "templates/*.html"))
}

// A visit is one request for a view.
type visit struct {
	*http.Request
	lastBoard
	ctx context.Context
	// invalid is the first parameter that could not be read.
	invalid error
}

// number reads a parameter of the path or of the query. One that is absent is 0.
func (v *visit) number(name string) int {
	given := cmp.Or(v.PathValue(name), v.FormValue(name), "0")
	n, err := strconv.ParseUint(given, 10, 48)
	if err != nil {
		v.invalid = cmp.Or(v.invalid, fmt.Errorf("%w: %s is %.40q; give a whole number", charter.ErrInvalid, name, given))
	}
	return int(n)
}

// An absence is a [charter.ErrNotFound] in the page's own words.
type absence struct{ error }

func (absence) Is(target error) bool { return target == charter.ErrNotFound }

func notFoundf(format string, args ...any) error { return absence{fmt.Errorf(format, args...)} }

// A view is the data of one template.
type view interface {
	// heading returns the window's title, and the entry of the menu that it lies under.
	heading() (title, menu string)
}

// frame is the data of the layout.
type frame struct {
	Base, Self, Project, Title, Menu, Pulse string
	Fault                                   error
	Main                                    template.HTML
}

// show serves a view in the layout.
func show[V view](s *site, name string, load func(*visit) (V, error)) http.Handler {
	return handle(s, load, func(w http.ResponseWriter, v *visit, data V) { s.render(w, v, http.StatusOK, name, data) })
}

// exact serves a text as it is.
func exact(s *site, load func(*visit) (string, error)) http.Handler {
	return handle(s, load, func(w http.ResponseWriter, _ *visit, text string) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprint(w, text)
	})
}

func handle[T any](s *site, load func(*visit) (T, error), reply func(http.ResponseWriter, *visit, T)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Request: r, ctx: r.Context(), lastBoard: s.watcher.current(r.Context())}
		if v.board == nil {
			s.fail(w, v, v.fault)
			return
		}
		data, err := load(v)
		if err := cmp.Or(v.invalid, err); err != nil {
			s.fail(w, v, err)
			return
		}
		reply(w, v, data)
	})
}

func (s *site) render(w http.ResponseWriter, v *visit, status int, name string, data view) {
	var main strings.Builder
	var page bytes.Buffer
	err := s.templates.ExecuteTemplate(&main, name, data)
	f := frame{Base: s.base(), Self: v.self(), Project: s.Project, Pulse: v.pulse(), Fault: v.fault, Main: template.HTML(main.String())}
	f.Title, f.Menu = data.heading()
	if err := cmp.Or(err, s.templates.ExecuteTemplate(&page, "layout", f)); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // An error means that the browser has gone.
}

type failure struct {
	Title string
	Cause error
}

func (f failure) heading() (title, menu string) { return f.Title, "" }

func (s *site) fail(w http.ResponseWriter, v *visit, err error) {
	status := http.StatusInternalServerError
	switch {
	case errors.Is(err, charter.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, charter.ErrInvalid):
		status = http.StatusBadRequest
	}
	s.render(w, v, status, "failure", failure{http.StatusText(status), err})
}
