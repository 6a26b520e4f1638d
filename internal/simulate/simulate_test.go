package simulate

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/tabular"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

func simulate(t *testing.T, source, csv string, choices ...string) ([]Journey, error) {
	t.Helper()
	process, err := stages.Parse("p.yaml", []byte("name: p\n"+source))
	require.NoError(t, err)
	plan, err := NewPlan(process, choices)
	if err != nil {
		return nil, err
	}
	plan.Start, plan.Takes = time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC), time.Second
	format, err := tabular.FormatOf("rows.csv")
	require.NoError(t, err)
	return plan.Table(io.NewSectionReader(strings.NewReader(csv), 0, int64(len(csv))), tabular.Options{Format: format}, nil)
}

const withSecret = "key: id\nfields: {id: text, iban: {type: text, secret: true}, note: text}\nstages: [{name: post}]"

func TestARowWithASurplusCellGetsNoKeyAndShowsNoSecret(t *testing.T) {
	journeys, err := simulate(t, withSecret, "id,iban,note\n1,DE01,a\n2,5,DE02,b\n3,DE03,c\n")
	require.NoError(t, err)
	item := journeys[1].Item
	require.Equal(t, schemas.Invalid, item.State)
	require.Empty(t, item.Key)
	require.Equal(t, schemas.Masked, item.Data["note"])
}

func TestARowThatIsTooLargeIsOneInvalidItem(t *testing.T) {
	journeys, err := simulate(t, withSecret, "id,iban,note\n1,DE01,"+strings.Repeat("x", schemas.MaxDataBytes)+"\n2,DE02,b\n")
	require.NoError(t, err)
	require.Equal(t, []schemas.State{schemas.Invalid, schemas.Done}, []schemas.State{journeys[0].Item.State, journeys[1].Item.State})
	require.Contains(t, journeys[0].Item.Error.Message, "256 KB")
}
