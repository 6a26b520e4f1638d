package batches

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/stages"
)

// promotePage is larger than stepPage, since an import's drafts are promoted without being read.
const promotePage = 2048

// PastDrafts runs work again if it met a draft whose batch has already ended, once that draft is out of the way.
func (s *Service) PastDrafts(ctx context.Context, work func() error) error {
	for cleared := ""; ; {
		refusal := work()
		var clash *steps.DraftClash
		if !errors.As(refusal, &clash) || clash.BatchID == cleared {
			return refusal
		}
		cleared = clash.BatchID
		if err := s.Follow(ctx, cleared); err != nil {
			return refusal
		}
	}
}

// Follow makes the drafts of a batch that has ended into items, or deletes them.
func (s *Service) Follow(ctx context.Context, id string) error {
	release, err := s.turns.Take(ctx, "batch "+id)
	if err != nil {
		return err
	}
	defer release()
	batch, err := s.store.Batch(ctx, id)
	if err != nil {
		return fmt.Errorf("read a batch: %w", err)
	}
	if batch == nil || (batch.State != store.BatchCommitted && batch.State != store.BatchDiscarded) {
		return nil
	}
	// Before any draft is promoted, since a later row may hold an earlier one.
	if err := s.followOffers(ctx, batch); err != nil {
		return err
	}
	size := stepPage
	if batch.State == store.BatchCommitted && batch.ParentID == "" {
		size = promotePage
	}
	// One page after another, so that a waiting bot gets them in their order.
	for from := ""; ; {
		ids, err := s.store.Drafts(ctx, batch, from, size)
		if err != nil {
			return fmt.Errorf("list the drafts of a batch: %w", err)
		}
		if len(ids) == 0 {
			return s.steps.DoBulk(ctx, func(tx *steps.Tx) error { return s.closeBatch(ctx, tx, id) })
		}
		if err := s.followDrafts(ctx, batch, ids); err != nil {
			return err
		}
		from = ids[len(ids)-1] + "+" // sorts just after it
	}
}

func (s *Service) followOffers(ctx context.Context, batch *store.Batch) error {
	for batch.ParentID == "" {
		waiting, err := s.store.HasOffers(ctx, batch.ID)
		if err != nil {
			return fmt.Errorf("look for the offers of import %s: %w", batch.ID, err)
		}
		if !waiting {
			return nil
		}
		err = s.steps.DoBulk(ctx, func(tx *steps.Tx) error {
			locked, err := tx.LockBatch(ctx, batch.ID)
			if err != nil || locked == nil {
				return err
			}
			return tx.FollowOffers(ctx, locked)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) followDrafts(ctx context.Context, batch *store.Batch, ids []string) error {
	if batch.State == store.BatchDiscarded {
		return s.lockInPages(ctx, steps.AllDrafts, ids, func(tx *steps.Tx, items []stages.Item) error {
			return tx.DropDrafts(ctx, items)
		})
	}
	var others []string
	err := s.steps.DoBulk(ctx, func(tx *steps.Tx) (err error) {
		others, err = tx.Promote(ctx, batch.ID, ids)
		return err
	})
	if err != nil {
		return fmt.Errorf("promote the drafts of batch %s: %w", batch.ID, err)
	}
	return s.lockInPages(ctx, steps.AllDrafts, others, func(tx *steps.Tx, items []stages.Item) error {
		admitted, dropped := partByRequest(items, batch.Unfinished)
		if err := tx.DropDrafts(ctx, dropped); err != nil {
			return err
		}
		return admitDrafts(ctx, tx, admitted)
	})
}

// partByRequest sets the drafts of unfinished requests apart.
func partByRequest(items []stages.Item, unfinished []string) (admitted, dropped []stages.Item) {
	for _, item := range items {
		if slices.Contains(unfinished, item.Ledger.Family.Request) {
			dropped = append(dropped, item)
			continue
		}
		item.Ledger.Family.Request = ""
		admitted = append(admitted, item)
	}
	return admitted, dropped
}

// admitDrafts leaves none a draft. One that a new version has given a key that is taken becomes invalid.
func admitDrafts(ctx context.Context, tx *steps.Tx, items []stages.Item) error {
	admit := steps.ByEngine(stages.Admit{})
	refusals, err := tx.StepAll(ctx, items, admit)
	if err != nil || len(refusals) == 0 {
		return err
	}
	refused, err := tx.LockItems(ctx, steps.AllDrafts, idsOf(items))
	if err != nil {
		return fmt.Errorf("lock a page of items: %w", err)
	}
	for _, item := range refused {
		item.Ledger.Problem, item.Ledger.Misshapen = "its key is taken", true
		if _, err := tx.Step(ctx, &item, admit); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) closeBatch(ctx context.Context, tx *steps.Tx, id string) error {
	batch, err := tx.LockBatch(ctx, id)
	switch {
	case err != nil || batch == nil:
		return err
	case batch.State == store.BatchDiscarded || batch.ParentID != "":
		return tx.DeleteBatch(ctx, id)
	case batch.State != store.BatchCommitted:
		return nil
	}
	batch.State = store.BatchDone
	if err := tx.SaveBatch(ctx, batch); err != nil {
		return fmt.Errorf("save a batch: %w", err)
	}
	latest, err := tx.Latest(ctx, batch.Process)
	if err != nil {
		return err
	}
	if latest.Version != batch.Version {
		// The new version's own job has passed over these items, which were drafts then.
		refresh := Task{Query: store.Query{Process: batch.Process, Batch: batch}}
		if _, err := s.AddJob(ctx, tx, refresh, false); err != nil {
			return err
		}
	}
	return tx.WatchImport(ctx, batch.Process, id)
}
