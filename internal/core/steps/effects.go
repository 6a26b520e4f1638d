package steps

import (
	"context"
	"reflect"
	"time"

	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// SafetyNet is when the outbox does what the request that left it there should have done by then.
const SafetyNet = 2 * time.Second

// follow writes all that a change brings with it, beside the item itself.
func (tx *Tx) follow(ctx context.Context, change *store.Change) error {
	effects := []func(context.Context, *store.Change) error{
		tx.followLease, tx.followChildren, tx.followEnding, tx.postHooks, tx.tellWorkflow, tx.sealOlderEvents,
		tx.followErasure,
	}
	for _, effect := range effects {
		if err := effect(ctx, change); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) sealOlderEvents(ctx context.Context, change *store.Change) error {
	if change.After.Ledger.Place.Sealed && !change.Before.Ledger.Place.Sealed {
		return tx.rows.SealEvents(ctx, change.After.ID)
	}
	return nil
}

// sameRow compares what a step without events can change.
func sameRow(a, b *stages.Item) bool {
	return a.State == b.State && a.Version == b.Version && a.Children == b.Children &&
		reflect.DeepEqual(a.Ledger, b.Ledger)
}

func (tx *Tx) followLease(ctx context.Context, change *store.Change) error {
	before, after := change.Before, change.After
	was, is := before.Ledger.Lease, after.Ledger.Lease
	if was.ClaimID == is.ClaimID {
		return nil
	}
	if was.ClaimID != "" {
		// A bot from which the item was taken may still be at work.
		var countsTill time.Time
		if after.Ledger.TakenClaim == was.ClaimID {
			countsTill = was.Until
		}
		if err := tx.rows.CloseClaim(ctx, change, countsTill); err != nil {
			return err
		}
		if err := tx.countOutcome(ctx, change); err != nil {
			return err
		}
		if err := tx.beginStageWait(ctx, change); err != nil {
			return err
		}
	}
	if is.ClaimID != "" {
		return tx.rows.OpenClaim(ctx, after)
	}
	return nil
}

// followChildren commits or discards the drafts of an attempt or split that has ended.
func (tx *Tx) followChildren(ctx context.Context, change *store.Change) error {
	was, is := &change.Before.Ledger, &change.After.Ledger
	ended := ""
	if was.Lease.HasDrafts() && was.Lease.ClaimID != is.Lease.ClaimID {
		ended = was.Lease.ClaimID
	} else if was.Family.Split != is.Family.Split {
		ended = was.Family.Split
	}
	if ended != "" {
		if err := tx.EndBatch(ctx, ended, is.Family.ChildBatch == ended); err != nil {
			return err
		}
	}
	waitsForChildren := is.Wait != "" && is.Wait != stages.WaitSignal
	isNewWait := is.Wait != was.Wait || is.Family.Split != was.Family.Split ||
		is.Family.Round != was.Family.Round || is.Family.ChildBatch != was.Family.ChildBatch
	isNewCancel := is.Family.Cancelling && is.Family.Cancellation != was.Family.Cancellation
	if (waitsForChildren && isNewWait) || isNewCancel {
		return tx.Post(ctx, store.Message{Lane: store.LaneFamily, Ref: change.After.ID, DueAt: store.At(Now())})
	}
	return nil
}

// EndBatch is the one commit that decides for all of a batch's drafts.
func (tx *Tx) EndBatch(ctx context.Context, id string, commit bool) error {
	batch, err := tx.LockBatch(ctx, id)
	if err != nil || batch == nil || batch.State != store.BatchOpen {
		return err
	}
	batch.State = store.BatchCommitted
	if !commit {
		batch.State, batch.Digest = store.BatchDiscarded, ""
	}
	if err := tx.SaveBatch(ctx, batch); err != nil {
		return err
	}
	return tx.Post(ctx, store.Message{Lane: store.LaneBatch, Ref: id, DueAt: store.At(Now())})
}

// followEnding tells the relatives of an item that has come to rest, or moves again.
func (tx *Tx) followEnding(ctx context.Context, change *store.Change) error {
	before, after := change.Before.State, change.After.State
	atRest := func(state schemas.State) bool { return state.Finished() || state == schemas.Invalid }
	if before == after || (!atRest(before) && !atRest(after)) {
		return nil
	}
	return tx.tellRelatives(ctx, change.After)
}

// tellRelatives has an item's parent count again, and its import see whether it is worked off.
func (tx *Tx) tellRelatives(ctx context.Context, item *stages.Item) error {
	if item.ParentID != "" {
		return tx.Post(ctx, store.Message{Lane: store.LaneFamily, Ref: item.ParentID, DueAt: store.At(Now())})
	}
	return tx.WatchImport(ctx, item.Process, item.ImportID)
}

// WatchImport has the engine look whether an import is worked off, if a webhook wants to know.
func (tx *Tx) WatchImport(ctx context.Context, process, id string) error {
	const gathering = 100 * time.Millisecond
	latest, err := tx.Latest(ctx, process)
	if err != nil || id == "" || len(receivers(latest, "import.finished")) == 0 {
		return err
	}
	return tx.Post(ctx, store.Message{Lane: store.LaneImport, Ref: id, DueAt: store.At(Now().Add(gathering))})
}
