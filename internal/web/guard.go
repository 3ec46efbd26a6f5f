package web

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/charter/charter/internal/text"
)

const (
	tokenName = "token"
	// policy lets the page load its own three files, and talk to its own server.
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
)

// Link is the address by which a person enters.
func Link(listener net.Addr, token string) string {
	return "http://" + listener.String() + "/?" + url.Values{tokenName: {token}}.Encode()
}

// base is the path that every view lies below. A browser sends a host's cookies
// to all its ports, so only a path that no other local server can guess keeps
// the token from them.
func (s *site) base() string { return "/" + text.Hash(s.Token)[:12] + "/" }

func (s *site) guard(views http.Handler) http.Handler {
	views = http.StripPrefix(strings.TrimSuffix(s.base(), "/"), views)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "X-DNS-Prefetch-Control": "off",
		} {
			w.Header().Set(name, value)
		}
		switch {
		case foreign(r):
			http.Error(w, "This page answers only at 127.0.0.1 or localhost, and to no other site.", http.StatusForbidden)
		case r.URL.Path == "/favicon.ico": // A browser asks for it beside a plain text.
			w.WriteHeader(http.StatusNoContent)
		case s.isToken(r.URL.Query().Get(tokenName)):
			// Lax, or the cookie would be held back when the link is followed from another page.
			http.SetCookie(w, &http.Cookie{Name: tokenName, Value: s.Token, Path: s.base(), HttpOnly: true, SameSite: http.SameSiteLaxMode})
			http.Redirect(w, r, s.base(), http.StatusSeeOther)
		case slices.ContainsFunc(r.CookiesNamed(tokenName), func(c *http.Cookie) bool { return s.isToken(c.Value) }):
			views.ServeHTTP(w, r)
		default:
			http.Error(w, `Enter by the link that "charter ui" printed, which holds a token.`, http.StatusUnauthorized)
		}
	})
}

func foreign(r *http.Request) bool {
	host, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin")
	return host != "127.0.0.1" && host != "localhost" || origin != "" && origin != "http://"+r.Host
}

func (s *site) isToken(given string) bool {
	return given != "" && subtle.ConstantTimeCompare([]byte(given), []byte(s.Token)) == 1
}
