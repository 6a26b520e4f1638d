package stages

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShortenCutsBetweenLetters(t *testing.T) {
	assert.Equal(t, "aü…", shorten("aüü", 4))
	assert.Equal(t, "…", shorten(strings.Repeat("\x80", 9), 4))
}
