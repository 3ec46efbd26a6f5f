package postgres

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

func TestRedact(t *testing.T) {
	for in, want := range map[string]string{
		"postgres://ann:secret@db:5432/app?sslmode=require": "postgres://ann:xxxxx@db:5432/app?sslmode=require",
		"postgres://ann@db:5432/app":                        "postgres://ann@db:5432/app",
		"postgres://db/app?user=ann&password=se&cret":       "postgres://db/app?user=ann&password=xxxxx",
		"postgres://db/app?p%61ssword=secret":               "postgres://db/app?p%61ssword=xxxxx",
		"postgres://ann:secret@db/app?sslpassword=secret":   "postgres://ann:xxxxx@db/app?sslpassword=xxxxx",
		"postgres://ann:se@c/r?e#t@db/app":                  "postgres://ann:xxxxx@db/app",
		"postgres://ann:secret/app":                         "postgres://ann:xxxxx",
		"postgres://[::1]:5432,db:5433/app?host=a:b":        "postgres://[::1]:5432,db:5433/app?host=a:b",
		"postgres:/ann:secret@db":                           "postgres:/ann:xxxxx@db",
		"ann:secret@db":                                     "ann:xxxxx@db",
		"host=db password = 'se cret'":                      "host=db password =xxxxx",
		"charter.db":                                        "charter.db",
	} {
		assert.Equal(t, want, Redact(in))
	}
}

func TestNoErrorHoldsAPassword(t *testing.T) {
	// Each URL names a socket in an empty folder, so nothing is reached.
	socket := "host=" + url.QueryEscape(t.TempDir())
	for _, form := range []string{
		"postgres://ann:PASSWORD@/app?SOCKET",
		"postgres://ann:PASSWORD@/app?SOCKET&sslmode=wrong",
		"postgres://ann:PASSWORD@:port/app?SOCKET",
		"postgres:///app?SOCKET&password=PASSWORD",
		"postgres:///app?SOCKET&port=x&password=PASSWORD",
		"postgre://ann:PASSWORD@/app?SOCKET",
		"SOCKET password=PASSWORD",
	} {
		for _, middle := range []string{"", "@", "/", "?", "#", "%", "%zz", "%40", ":", " ", "&", "'", "\n", "[", "?password=", "=@"} {
			in := strings.NewReplacer("SOCKET", socket, "PASSWORD", "first"+middle+"second").Replace(form)
			_, err := Open(t.Context(), in)
			require.Error(t, err, in)
			assert.NotRegexp(t, "first|second", err.Error(), in)
		}
	}
}

func TestAMalformedURLIsExplained(t *testing.T) {
	for in, says := range map[string]string{
		"postgres://ann:secret@db/app?sslmode=wrong": "sslmode",
		"postgres://ann:se@cret@db/app":              "percent-encode",
		"postgres://ann:secret/app":                  "user:password@host",
		"charter.db":                                 "must start with postgres://",
	} {
		_, err := parse(in)
		assert.ErrorIs(t, err, charter.ErrInvalid)
		assert.ErrorContains(t, err, says)
		assert.NotContains(t, err.Error(), "cret")
	}
}

func TestTheSchemaComesFromTheSearchPath(t *testing.T) {
	t.Setenv("PGOPTIONS", "")
	for query, want := range map[string]string{
		"":                                    "",
		"search_path=Team,public":             "team",
		"search_path=%22$user%22,%20team":     "team",
		"search_path=%22A,%22%22b%22,public":  `A,"b`,
		"options=-csearch_path%3Dteam":        "team",
		"options=-c%20search_path%3Dteam,app": "team",
	} {
		config, err := parse("postgres://db/app?" + query)
		require.NoError(t, err)
		assert.Equal(t, want, firstSchema(takeSearchPath(config)), query)
	}
}

func TestOtherOptionsAreStillSent(t *testing.T) {
	config, err := parse("postgres://db/app?options=-c%20jit%3Doff%20--search_path%3Da,%5C%20b%20-c%20work_mem%3D8MB")
	require.NoError(t, err)
	assert.Equal(t, "a, b", takeSearchPath(config))
	assert.Equal(t, []string{"-c", "jit=off", "-c", "work_mem=8MB"}, strings.Fields(config.RuntimeParams["options"]))
}
