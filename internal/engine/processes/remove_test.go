package processes_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/core/access"
	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/internal/testing/rig"
	"github.com/stagework/stagework/internal/testing/testdb"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

func TestARemovedProcessLeavesNothingToOneOfItsName(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		s, invoice := newService(r, false), schemas.Data{"n": "1", "old": "x"}
		r.Apply("orders", `key: n, stages: [{name: post}]`)
		r.Add("orders", invoice)
		r.Apply("invoices", `key: n, stages: [{name: post}]`)
		r.Add("invoices", invoice)
		r.Work("invoices", "post", rig.Completed)
		r.Add("invoices", schemas.Data{"n": "2"})
		_, _, err := r.Grant("invoices", "post")
		require.NoError(t, err)
		require.NoError(t, s.Pause(r.Ctx, "invoices", "", schemas.Pause{}))

		_, err = s.Remove(r.Ctx, "invoices", false)
		require.ErrorIs(t, err, schemas.ErrWrongState)
		require.Equal(t, schemas.Removal{Process: "invoices", Versions: 1, Items: 2}, rig.Must(s.Remove(r.Ctx, "invoices", true)))
		_, err = s.Process(r.Ctx, "invoices", 0)
		require.ErrorIs(t, err, schemas.ErrNoProcess)
		entries := rig.Must(r.Store.AuditLog(r.Ctx, store.AuditQuery{Action: "process.remove"}, 9))
		require.Len(t, rig.Must(r.Store.AuditLog(r.Ctx, store.AuditQuery{PartOf: entries[0].ID}, 9)), 2)

		again := rig.Must(s.Apply(r.Ctx, "invoices", file(`key: n, stages: [{name: pay, concurrency: 1}]`)))
		require.Equal(t, []any{1, []string{"pay"}}, []any{again.Version, again.Stages})
		r.Add("invoices", schemas.Data{"n": "1"})
		r.Work("invoices", "pay", rig.Completed)
		fields, _, err := r.Store.Fields(r.Ctx, "invoices")
		require.NoError(t, err)
		require.Equal(t, []string{"n"}, fields)
		require.Zero(t, rig.Must(r.Store.MendCounters(r.Ctx)))
		_, err = r.TryAdd("orders", schemas.NewItem{Data: invoice})
		require.ErrorIs(t, err, schemas.ErrDuplicate, "the other process has kept its keys")
	})
}

func TestAnIdempotencyKeyOfARemovedItemAddsToTheNewProcess(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		caller := access.From(r.Ctx)
		caller.IdempotencyKey = "invoice-1"
		ctx := access.With(r.Ctx, caller)
		for range 2 {
			r.Apply("invoices", `stages: [{name: post}]`)
			rig.Must(r.Batches.OnceForItem(ctx, func(tx *steps.Tx) (*stages.Item, error) {
				return tx.AddItem(ctx, "invoices", stages.Item{}, "ann", stages.Draft{})
			}))
			require.Equal(t, 1, rig.Must(newService(r, false).Remove(r.Ctx, "invoices", true)).Items)
		}
	})
}

func TestAnotherEngineTellsANewProcessFromTheRemovedOne(t *testing.T) {
	t.Parallel()
	east := rig.Open(t, testdb.URL(t))
	west := rig.Open(t, east.Location)
	east.Apply("invoices", `stages: [{name: post}]`)
	west.Add("invoices", schemas.Data{"n": "1"})
	rig.Must(newService(east, false).Remove(east.Ctx, "invoices", true))
	east.Apply("invoices", `stages: [{name: pay}]`)
	require.Equal(t, "pay", west.Item(west.Add("invoices", schemas.Data{"n": "1"})).Stage)
	fields, _, err := west.Store.Fields(west.Ctx, "invoices")
	require.NoError(t, err)
	require.Equal(t, []string{"n"}, fields)
}

func TestARemovalDoesNotGetRoundKeepAtLeast(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		r.Apply("invoices", `keep_at_least: 10d, stages: [{name: post}]`)
		r.Give(r.Add("invoices", nil), stages.Hold{})
		r.Add("invoices", nil)
		r.Work("invoices", "post", rig.Completed)
		r.Apply("invoices", `stages: [{name: post}]`)
		_, err := newService(r, false).Remove(r.Ctx, "invoices", true)
		require.ErrorIs(t, err, schemas.ErrKept)
		require.Equal(t, map[schemas.State]int{schemas.Held: 1, schemas.Done: 1}, r.States("invoices"))
	})
}

func TestRelativesInOtherProcessesGoOnAfterARemoval(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		s := newService(r, false)
		r.Apply("lines", `stages: [{name: pick}]`)
		r.Apply("orders", `stages: [{name: read, into: lines, join: all_ended}]`)
		_, err := s.Remove(r.Ctx, "lines", false)
		require.ErrorContains(t, err, "`into: lines`")

		r.Add("orders", nil)
		order := r.Work("orders", "read", schemas.Report{Complete: &schemas.Completion{Items: []schemas.NewItem{{}}}})
		require.Equal(t, schemas.Waiting, r.Batches.Settle(r.Ctx, r.Item(order)).State)
		require.Len(t, rig.Must(s.Remove(r.Ctx, "lines", true)).Warnings, 1)
		require.NotNil(t, rig.Must(r.Store.Message(r.Ctx, store.LaneFamily, order)))
		require.Equal(t, 1, r.Batches.Settle(r.Ctx, r.Item(order)).Children.Cancelled)

		r.Apply("lines", `stages: [{name: pick}]`)
		r.Add("orders", nil)
		order = r.Work("orders", "read", schemas.Report{Complete: &schemas.Completion{Items: []schemas.NewItem{{}}}})
		r.Batches.Settle(r.Ctx, r.Item(order))
		rig.Must(s.Remove(r.Ctx, "orders", true))
		require.Equal(t, schemas.Done, r.Item(r.Work("lines", "pick", rig.Completed)).State)
	})
}

func TestOnlyTheKeyOfADeletedItemIsForgotten(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		const keys = `key: [a, b], fields: {a: text, b: decimal}, stages: [{name: post}]`
		r.Apply("invoices", keys)
		s, invoice := newService(r, false), schemas.Data{"a": "2027/7", "b": "10.10"}
		forget := func(key string) error {
			_, err := s.Forget(r.Ctx, "invoices", key)
			return err
		}
		r.Add("invoices", invoice)
		id := r.Work("invoices", "post", rig.Completed)
		key := r.Item(id).Key
		require.ErrorIs(t, forget(key), schemas.ErrWrongState)
		r.Remove(id)

		r.Apply("invoices", `keep_at_least: 10d, `+keys)
		require.ErrorIs(t, forget(key), schemas.ErrKept)
		r.Apply("invoices", keys)
		require.ErrorIs(t, forget("2027/8/10.10"), schemas.ErrNotFound)
		require.NoError(t, forget(key))
		require.ErrorIs(t, forget(key), schemas.ErrNotFound)
		require.Contains(t, rig.Must(r.Store.AuditLog(r.Ctx, store.AuditQuery{Action: "key.forget"}, 9))[0].Subject, id)
		r.Add("invoices", invoice)
	})
}

func TestChildrenInAnotherProcessFollowTheirBatchAfterTheParentsRemoval(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Apply("lines", `stages: [{name: pick}]`)
		r.Apply("orders", `stages: [{name: read, into: lines}]`)
		r.Add("orders", nil)
		r.Work("orders", "read", schemas.Report{Complete: &schemas.Completion{Items: []schemas.NewItem{{}}}})
		require.Equal(t, map[schemas.State]int{schemas.Draft: 1}, r.States("lines"))

		rig.Must(newService(r, false).Remove(r.Ctx, "orders", true))
		require.NoError(t, r.Store.ClearRemoved(r.Ctx, "orders"))
		r.Carry(r.Batches.Handlers()...)
		require.Equal(t, map[schemas.State]int{schemas.Pending: 1}, r.States("lines"))
	})
}
