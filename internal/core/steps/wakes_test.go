package steps_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/internal/testing/rig"
	"github.com/stagework/stagework/stages"
)

func TestTheWakesOfOneItemBecomeOne(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Apply("invoices", `stages: [{name: check}, {name: post}]`)
		id := r.Add("invoices", nil)
		first := rig.Must(r.Store.Wakes(r.Ctx, id))[0]
		r.Work("invoices", "check", rig.Completed)
		r.Work("invoices", "post", rig.Completed)

		wakes := rig.Must(r.Store.Wakes(r.Ctx, id))
		require.Len(t, wakes, 1)
		require.Equal(t, store.LaneLater, wakes[0].Lane)
		require.Equal(t, steps.WakeNew, wakes[0].Body)
		require.Equal(t, first.DueAt, wakes[0].DueAt, "later changes do not put it off")
		require.Greater(t, first.DueAt, store.At(r.Item(id).CreatedAt))
	})
}

func TestOnlyAnActivitysClaimWakesAtOnce(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		r.Apply("invoices", `stages: [{name: check}, {name: post}, {name: tell}, {name: file}]`)
		id := r.Add("invoices", nil)
		wakesLeft := func() (lanes []store.Lane) {
			for _, wake := range rig.Must(r.Store.Wakes(r.Ctx, id)) {
				lanes = append(lanes, wake.Lane)
				r.Drop(wake.Lane, wake)
			}
			return lanes
		}
		later, atOnce := []store.Lane{store.LaneLater}, []store.Lane{store.LaneWake}
		r.Work("invoices", "check", rig.Completed)
		require.Equal(t, later, wakesLeft(), "a REST bot's attempt")

		r.Give(id, stages.Claim{ID: "first", TaskQueue: "bot"})
		require.Equal(t, atOnce, wakesLeft(), "a Go bot's claim")
		r.Give(id, stages.Heartbeat{ClaimID: "first"})
		wakesLeft()
		r.Give(id, stages.Heartbeat{ClaimID: "first"})
		require.Empty(t, wakesLeft(), "a heartbeat")

		require.NoError(t, r.OnItem(id, func(tx *steps.Tx, item *stages.Item) error {
			item = rig.Must(tx.Report(r.Ctx, item, "first", rig.Completed, steps.Drafts{}))
			_, err := tx.Step(r.Ctx, item, steps.ByEngine(stages.Claim{ID: "second", TaskQueue: "bot"}))
			return err
		}))
		require.Equal(t, later, wakesLeft(), "a claim that the end of the item's activity will tell of")
	})
}
