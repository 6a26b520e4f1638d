package stages

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKeys(t *testing.T) {
	const process = "key: [a, b, n]\nfields: {a: text, b: text, n: decimal}" + oneStage
	first := start(t, process, `{"a": "x/y", "b": "z", "n": 10.10}`).item
	assert.Equal(t, "x/y/z/10.10", first.Key)
	for data, same := range map[string]bool{
		`{"a": " x/y ", "b": "z", "n": 10.1}`: true,
		`{"a": "x", "b": "y/z", "n": 10.10}`:  false,
		`{"a": "x/y", "b": "z", "n": 101}`:    false,
	} {
		assert.Equal(t, same, start(t, process, data).item.Ledger.Identity == first.Ledger.Identity, data)
	}
	assert.Empty(t, start(t, process, `{"a": "x\ny", "b": "z", "n": 1}`).is("invalid").says("must be one line").item.Key)
}
