package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneIsRefusedAndThenBothLand(t *testing.T) {
	var out strings.Builder
	require.NoError(t, quickstart(t.Context(), &out))
	assert.Regexp(t, `(?s)fresh:.*rebase-required:.*by security.*\+Keys last an hour.*fresh:.*Version 3.*an hour.*weekly`, out.String())
}
