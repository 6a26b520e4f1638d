package steps

import (
	"context"
	"time"

	"github.com/stagework/stagework/internal/storage/store"
)

// mergeWindow is how long a wake waits in the outbox, so that the next wakes of its item become one with it.
const mergeWindow = 2 * time.Second

// WakeNew is the body of a wake for an item that should have no workflow running. The only other
// body is the one that the migration from format 1 writes.
const WakeNew = "new"

// tellWorkflow leaves a wake for the workflow of a changed item, if it has one or is to get one.
func (tx *Tx) tellWorkflow(ctx context.Context, change *store.Change) error {
	before, after := change.Before, change.After
	wasStaged := before.Ledger.Staged
	if !wasStaged && !tx.stages(change) {
		return nil
	}
	after.Ledger.Staged = !after.State.Finished()
	if tx.visiting || (wasStaged && !isNews(change)) {
		return nil
	}
	wake := store.Message{Lane: store.LaneLater, Ref: after.ID, DueAt: store.At(Now().Add(mergeWindow))}
	if isClaim(change) && after.Ledger.Lease.TaskQueue != "" && tx.activityEnds != after.ID {
		wake.Lane, wake.DueAt = store.LaneWake, store.At(Now())
	}
	if !wasStaged {
		wake.Body = WakeNew
	}
	if last := tx.lastWake; last.Lane == wake.Lane && last.Ref == wake.Ref {
		return nil // the outbox would make them one
	}
	tx.lastWake = wake
	return tx.Post(ctx, wake)
}

// stages reports whether a change gives an item a workflow. An item that has been worked on always has one.
func (tx *Tx) stages(change *store.Change) bool {
	if change.Before.State.Finished() && change.After.State.Finished() {
		return false
	}
	return tx.Staging || tx.visiting || !change.After.StartedAt.IsZero()
}

func isClaim(change *store.Change) bool {
	id := change.After.Ledger.Lease.ClaimID
	return id != "" && id != change.Before.Ledger.Lease.ClaimID
}

// isNews is false for a change that a workflow need not hear of, such as a heartbeat.
func isNews(change *store.Change) bool {
	before, after := change.Before, change.After
	was, is := before.Ledger.WakeAt, after.Ledger.WakeAt
	sooner := !is.IsZero() && (was.IsZero() || is.Before(was))
	return len(change.Events) > 0 || before.State != after.State || before.State.Finished() || sooner
}
