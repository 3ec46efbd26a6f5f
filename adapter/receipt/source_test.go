package receipt_test

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/core/reliance"
)

const authGo = "package auth\n\nfunc Renew() {}\n\nfunc Invoice() {}\n"

func TestWholeSourceKeepsTheDigestOfEarlierReceipts(t *testing.T) {
	digest := lo.Must(reliance.ParsePathScope("auth.go")).FirstDigest([]reliance.Reading{{Text: reliance.Parse("auth.go", []byte(authGo))}})
	assert.Equal(t, "72308c2c51003dd1d5c96aecd6987799839f011efd2846429cd4e5ed5f5b3d7d", digest)
}

func TestReceiptsOfSource(t *testing.T) {
	for scope, afterInvoice := range map[string][]string{"auth.go": {"auth.go"}, "auth.go#Renew": {}} {
		p := newProject(t, atRef, map[string]string{"auth.go": authGo})
		require.NoError(t, atRef(p, "auth.go"))
		p.rely(scope)
		p.main.change("auth.go", "}\n\n", "}\n\n\n")
		assert.Empty(t, p.topic.broken(), "blank lines are no change")
		p.main.change("auth.go", "Invoice()", "Invoice(cents int)")
		assert.Equal(t, afterInvoice, p.topic.broken())
		p.main.change("auth.go", "Renew()", "Renew(hours int)")
		assert.Equal(t, []string{scope}, p.topic.broken())
	}
}
