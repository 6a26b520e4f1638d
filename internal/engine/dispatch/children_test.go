package dispatch_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/testing/rig"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// morePagesThanOne is a number of children that one transaction does not take.
const morePagesThanOne = 1030

func onBothWithLines(t *testing.T, test func(*testing.T, bench, string)) {
	onBoth(t, func(t *testing.T, b bench) {
		b.Apply("lines", `key: [n], fields: {n: text}, stages: [{name: reserve}]`)
		test(t, b, b.claim("check"))
	})
}

func manyLines() (lines []schemas.NewItem) {
	for n := range morePagesThanOne {
		lines = append(lines, schemas.NewItem{Process: "lines", Data: schemas.Data{"n": fmt.Sprint("line", n)}})
	}
	return lines
}

// breakOff leaves what a request leaves whose engine dies before its last transaction.
func (b bench) breakOff(t *testing.T, claimID string) {
	drafts := rig.Must(b.Steps.DraftChildren(b.Ctx, b.Store.Reader, b.Item(b.ids[0]), claimID, manyLines()))
	rig.Must(b.Steps.StoreAhead(b.Ctx, b.ids[0], claimID, drafts))
	require.Positive(t, b.States("lines")[schemas.Draft])
}

func TestChildrenThatAreSentAgainAfterABreakComeOnce(t *testing.T) {
	onBothWithLines(t, func(t *testing.T, b bench, claimID string) {
		b.breakOff(t, claimID)
		repeating, lines := rig.WithKey(b.bot, "once", "lines"), schemas.NewChildren{Items: manyLines()}
		added := rig.Must(b.AddChildren(repeating, claimID, lines))
		drafts := b.States("lines")
		require.Equal(t, added, rig.Must(b.AddChildren(repeating, claimID, lines)))
		require.Equal(t, drafts, b.States("lines"))

		parent := rig.Must(b.report(claimID, rig.Completed))
		require.Equal(t, morePagesThanOne, parent.Children.Total)
		require.Equal(t, map[schemas.State]int{schemas.Pending: morePagesThanOne}, b.States("lines"))
		require.Equal(t, "line0", b.Item(added.IDs[0]).Key)
		_, err := b.TryAdd("lines", schemas.NewItem{Data: schemas.Data{"n": "line0"}})
		require.ErrorIs(t, err, schemas.ErrDuplicate)
	})
}

func TestARequestForChildrenThatBrokeOffLeavesNone(t *testing.T) {
	onBothWithLines(t, func(t *testing.T, b bench, claimID string) {
		b.breakOff(t, claimID)
		require.Zero(t, rig.Must(b.report(claimID, rig.Completed)).Children.Total)
		require.Empty(t, b.States("lines"))
	})
}

func TestATakenKeyOnTheLastPageRefusesAllChildren(t *testing.T) {
	onBothWithLines(t, func(t *testing.T, b bench, claimID string) {
		b.Add("lines", schemas.Data{"n": fmt.Sprint("line", morePagesThanOne-1)})
		_, err := b.AddChildren(b.bot, claimID, schemas.NewChildren{Items: manyLines()})
		require.ErrorIs(t, err, schemas.ErrDuplicate)
		require.Equal(t, map[schemas.State]int{schemas.Pending: 1}, b.States("lines"))

		rig.Must(b.report(claimID, schemas.Report{Complete: &schemas.Completion{Items: manyLines()[:1]}}))
		require.Equal(t, map[schemas.State]int{schemas.Pending: 2}, b.States("lines"))
	})
}

func TestATwinOnAnEarlierPageOfChildrenIsHeld(t *testing.T) {
	onBothWithLines(t, func(t *testing.T, b bench, claimID string) {
		known := b.Add("lines", schemas.Data{"n": "LINE0"})
		added := rig.Must(b.AddChildren(b.bot, claimID, schemas.NewChildren{Items: manyLines()}))
		rig.Must(b.report(claimID, rig.Completed))
		require.Equal(t, map[schemas.State]int{schemas.Pending: morePagesThanOne, schemas.Held: 1}, b.States("lines"))
		require.Equal(t, &stages.Twin{Key: "LINE0", ItemID: known, Told: true}, b.Item(added.IDs[0]).Ledger.Twin)
	})
}
