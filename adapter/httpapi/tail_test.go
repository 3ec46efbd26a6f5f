package httpapi

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheTailKeepsOnlyTheEndOfTheLog(t *testing.T) {
	const events, kept = 100, 8
	message := func(seq int) []byte { return bytes.Repeat([]byte{byte(seq)}, tailBytes/kept) }
	log := &tail{changed: make(chan struct{})}
	for seq := 1; seq <= events; seq++ {
		log.add(message(seq), nil)
	}
	assert.Len(t, log.messages, kept)

	_, held, _ := log.held(events - kept - 1)
	assert.False(t, held, "that is left to the store")
	b, held, err := log.held(events - kept)
	require.NoError(t, err)
	assert.True(t, held)
	assert.EqualValues(t, kept, b.events)
	assert.True(t, bytes.HasPrefix(b.text, message(events-kept+1)))
}
