package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// AddDrafts adds children to a locked parent's open batch, and returns their ids.
// If it refuses one, none of them can become an item.
func (tx *Tx) AddDrafts(ctx context.Context, parent *stages.Item, batchID string, drafts Drafts) ([]string, error) {
	if err := tx.checkSealed(ctx, drafts.all); err != nil {
		return nil, err
	}
	twins, err := tx.takeChildKeys(ctx, batchID, drafts.all)
	if err != nil {
		return nil, err
	}
	batch, err := tx.batchWith(ctx, parent, batchID, drafts.all[drafts.stored:])
	if err != nil {
		return nil, err
	}
	batch.Unfinished = slices.DeleteFunc(batch.Unfinished, func(request string) bool { return request == drafts.request })
	if err := tx.SaveBatch(ctx, batch); err != nil {
		return nil, err
	}
	return idsOf(drafts.all), tx.rows.Save(ctx, drafts.leftToSave(twins)...)
}

// checkSealed refuses drafts that were made just before their process was encrypted.
func (tx *Tx) checkSealed(ctx context.Context, drafts []*store.Change) error {
	for _, draft := range drafts {
		latest, err := tx.Latest(ctx, draft.After.Process)
		if err != nil {
			return err
		}
		if latest.Encrypt && !draft.After.Ledger.Place.Sealed {
			return schemas.ErrBusy.Withf("%s has just been encrypted; send the children again", latest.Name)
		}
	}
	return nil
}

// batchWith locks or begins a parent's batch, and counts more drafts in. The caller saves it.
func (tx *Tx) batchWith(
	ctx context.Context, parent *stages.Item, batchID string, drafts []*store.Change,
) (*store.Batch, error) {
	batch, err := tx.LockBatch(ctx, batchID)
	if err != nil {
		return nil, fmt.Errorf("lock a batch: %w", err)
	}
	if batch == nil {
		batch = &store.Batch{ID: batchID, Process: parent.Process, ParentID: parent.ID, State: store.BatchOpen}
	}
	for _, draft := range drafts {
		batch.Include(draft.After.ID)
	}
	return batch, nil
}

// AddChildren adds drafts under the claim that holds a locked item. They become items if the attempt completes.
func (tx *Tx) AddChildren(
	ctx context.Context,
	item *stages.Item,
	claimID string,
	drafts Drafts,
) (*stages.Item, []string, error) {
	change, err := tx.prepare(ctx, item, ByEngine(stages.Heartbeat{ClaimID: claimID}))
	if err != nil {
		return nil, nil, err
	}
	ids := []string{}
	if !drafts.IsEmpty() {
		if ids, err = tx.AddDrafts(ctx, item, claimID, drafts); err != nil {
			return nil, nil, err
		}
	}
	change.After.Ledger.Lease.Children += len(ids)
	return change.After, ids, tx.save(ctx, change)
}

// childAtWork is what the rules must know to guard the cancel of a parent.
func childAtWork(ctx context.Context, r store.Reader, item *stages.Item, command stages.Command) (string, error) {
	cancel, cancels := command.(stages.Cancel)
	if !cancels || cancel.Force || item.Ledger.Family.Joining == "" {
		return "", nil
	}
	id, err := r.ClaimedChild(ctx, item.Ledger.Family.ChildBatch)
	if err != nil {
		return "", fmt.Errorf("look for a running child of %s: %w", item.ID, err)
	}
	return id, nil
}
