package words_test

import (
	"fmt"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/words"
)

func TestAListCountsTheSpansThatHaveNoName(t *testing.T) {
	for _, spans := range []int{11, 100, 101, 120} {
		keys := lo.Times(spans, func(i int) markdown.Key { return markdown.Key(fmt.Sprint("Section ", i)) })
		assert.Contains(t, words.List(words.SpanNames(keys)), fmt.Sprintf("and %d more", spans-words.MaxListed))
	}
}
