package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// These bound the drafts that one transaction stores under a claim, so that heartbeats need not wait long.
const (
	draftPageRows  = 1024
	draftPageBytes = 2 << 20
)

// AllDrafts picks the items that are drafts.
var AllDrafts = store.Query{Filter: schemas.Filter{State: schemas.List{string(schemas.Draft)}}}

// Drafts is the children of one request, ready to be stored. The zero value has none.
type Drafts struct {
	all     []*store.Change
	request string
	// stored says how many of the first have been stored ahead.
	stored int
}

// IsEmpty reports whether there are none.
func (d Drafts) IsEmpty() bool { return len(d.all) == 0 }

func idsOf(drafts []*store.Change) []string {
	ids := make([]string, len(drafts))
	for i, draft := range drafts {
		ids[i] = draft.After.ID
	}
	return ids
}

// pageAhead is the page to store ahead after so many drafts. It is nil if the rest fits into the step that adds them.
func (d Drafts) pageAhead(after int) []*store.Change {
	rest, size := d.all[after:], 0
	for i, draft := range rest {
		if i == draftPageRows || size >= draftPageBytes {
			return rest[:i]
		}
		size += draft.Size()
	}
	return nil
}

// leftToSave is the drafts that are not stored yet, and the stored ones whose keys have turned out to have twins.
func (d Drafts) leftToSave(twins map[string]*stages.Twin) (changes []*store.Change) {
	for i, draft := range d.all {
		twin, isStored := twins[draft.After.ID], i < d.stored
		switch {
		case twin != nil && isStored:
			changes = append(changes, &store.Change{Before: draft.After, After: asTwin(draft, twin).After, Latest: draft.Latest})
		case twin != nil:
			changes = append(changes, asTwin(draft, twin))
		case !isStored:
			changes = append(changes, draft)
		}
	}
	return changes
}

// DraftChildren makes a parent's children, for the batch of its claim or its split, and stores nothing.
// Where there can be many, call it before the transaction, so that other writes need not wait for it.
func (s *Stepper) DraftChildren(
	ctx context.Context, r store.Reader, parent *stages.Item, batchID string, children []schemas.NewItem,
) (Drafts, error) {
	if len(children) > schemas.MaxChildren {
		return Drafts{}, schemas.ErrTooLarge.Withf(
			"one request may add at most %d children; add more in batches under the claim", schemas.MaxChildren)
	}
	latestOf := s.latestOnce(r)
	latest, err := latestOf(ctx, parent.Process)
	if err != nil {
		return Drafts{}, err
	}
	own, err := s.catalog.ReadVersion(ctx, r, parent.Process, parent.Version)
	if err != nil {
		return Drafts{}, err
	}
	maker := stages.Parent{Item: parent, Own: own, Latest: latest, Batch: batchID}
	drafts := Drafts{all: make([]*store.Change, len(children)), request: store.NewID()}
	for i, child := range children {
		name, err := maker.ProcessOf(child)
		if err != nil {
			return Drafts{}, err
		}
		process, err := latestOf(ctx, name)
		if err != nil {
			return Drafts{}, err
		}
		draft, events, err := maker.Draft(process, store.NewID(), child, Now())
		if err != nil {
			return Drafts{}, err
		}
		draft.Ledger.Family.Request = drafts.request
		drafts.all[i] = &store.Change{After: &draft, Events: events, Latest: process}
		if err := s.store.Encode(drafts.all[i]); err != nil {
			return Drafts{}, fmt.Errorf("encode a child: %w", err)
		}
	}
	return drafts, nil
}

// StoreAhead stores all but the last page of a claim's drafts, each in a transaction of its own.
// They take no keys, and are dropped with their batch unless [Tx.AddDrafts] follows. So a request counts whole
// or not at all, and one that has broken off can be sent again. A refusal is left for that last step to give.
func (s *Stepper) StoreAhead(ctx context.Context, parentID, claimID string, drafts Drafts) (Drafts, error) {
	for page := drafts.pageAhead(drafts.stored); page != nil; page = drafts.pageAhead(drafts.stored) {
		err := s.DoBulk(ctx, func(tx *Tx) error { return tx.storeAhead(ctx, parentID, claimID, drafts.request, page) })
		if Refusal(err) {
			break
		}
		if err != nil {
			return Drafts{}, fmt.Errorf("store a page of children: %w", err)
		}
		drafts.stored += len(page)
	}
	return drafts, nil
}

func (tx *Tx) storeAhead(ctx context.Context, parentID, claimID, request string, page []*store.Change) error {
	parent, err := tx.LockItem(ctx, parentID)
	if err != nil {
		return err
	}
	heartbeat, err := tx.prepare(ctx, parent, ByEngine(stages.Heartbeat{ClaimID: claimID}))
	if err != nil {
		return err
	}
	if err := tx.checkSealed(ctx, page); err != nil {
		return err
	}
	batch, err := tx.batchWith(ctx, parent, claimID, page)
	if err != nil {
		return err
	}
	if !slices.Contains(batch.Unfinished, request) {
		batch.Unfinished = append(batch.Unfinished, request)
	}
	if err := tx.SaveBatch(ctx, batch); err != nil {
		return err
	}
	if err := tx.rows.Save(ctx, page...); err != nil {
		return err
	}
	heartbeat.After.Ledger.Lease.StoredAhead = true
	return tx.save(ctx, heartbeat)
}

// DropAhead deletes what was stored ahead of a request that was refused, since its bot may send it again and again.
// After any other failure the request may yet count. What this leaves is dropped when the claim ends.
func (s *Stepper) DropAhead(ctx context.Context, claimID string, drafts Drafts, outcome error) {
	if !Refusal(outcome) {
		return
	}
	for dropped := 0; dropped < drafts.stored; {
		page := drafts.pageAhead(dropped)
		if s.DoBulk(ctx, func(tx *Tx) error { return tx.dropAhead(ctx, claimID, drafts.request, page) }) != nil {
			return
		}
		dropped += len(page)
	}
}

func (tx *Tx) dropAhead(ctx context.Context, claimID, request string, page []*store.Change) error {
	batch, err := tx.LockBatch(ctx, claimID)
	if err != nil || batch == nil || !slices.Contains(batch.Unfinished, request) {
		return err
	}
	stored, err := tx.LockItems(ctx, AllDrafts, idsOf(page))
	if err != nil {
		return err
	}
	return tx.DropDrafts(ctx, stored)
}
