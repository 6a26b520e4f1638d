package stages

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/schemas"
)

func TestAnAmountThatWasStoredAsTextIsSummedIfItHasOneMeaning(t *testing.T) {
	before := mustParse(t, "name: p"+oneStage)
	latest := mustParse(t, "name: p\nfields: {amount: {type: decimal, total: true}}"+oneStage)
	for text, want := range map[string]json.Number{
		"879.60": "879.60", " 879,60": "879.60", "1,250.75": "1250.75", "-1.250,75": "-1250.75", "0070": "70",
		"0.125": "0.125", "1.250.000": "1250000", "1.250": "", "1,250": "", "twelve": "", "": "",
	} {
		item := &Item{}
		item.Data = schemas.Data{"amount": text}
		sums, totals := SumsOf(latest, before, item), latest.NewTotals()
		totals.Add(item.Data)
		require.Equal(t, want, sums["amount"], text)
		switch {
		case want != "":
			require.Equal(t, []any{0, want}, []any{sums.Unsummed("amount"), totals.Sums()["amount"]}, text)
		case text != "":
			require.Equal(t, []any{1, nil}, []any{sums.Unsummed("amount"), totals.Sums()["amount"]}, text)
		default:
			require.Empty(t, sums)
		}
	}
}
