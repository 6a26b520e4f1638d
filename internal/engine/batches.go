package engine

import (
	"context"
	"errors"

	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
)

// promotePage is larger than stepPage, since an import's drafts are promoted without being read.
const promotePage = 2048

// pastDrafts runs work again if it met a draft whose batch has already ended, once that draft is out of the way.
func (e *Engine) pastDrafts(ctx context.Context, work func() error) error {
	for cleared := ""; ; {
		refusal := work()
		var clash *steps.DraftClash
		if !errors.As(refusal, &clash) || clash.BatchID == cleared {
			return refusal
		}
		if cleared = clash.BatchID; e.followBatch(ctx, cleared) != nil {
			return refusal
		}
	}
}

// followBatch makes the drafts of a batch that has ended into items, or deletes them.
func (e *Engine) followBatch(ctx context.Context, id string) error {
	release, err := e.turns.take(ctx, "batch "+id)
	if err != nil {
		return err
	}
	defer release()
	batch, err := e.store.Batch(ctx, id)
	if err != nil || batch == nil || (batch.State != store.BatchCommitted && batch.State != store.BatchDiscarded) {
		return err
	}
	size := stepPage
	if batch.State == store.BatchCommitted && batch.ParentID == "" {
		size = promotePage
	}
	// One page after another, so that a waiting bot gets them in their order.
	for from := ""; ; {
		ids, err := e.store.Drafts(ctx, batch, from, size)
		if err != nil {
			return err
		}
		if len(ids) == 0 {
			return e.stepper.DoBulk(ctx, func(w *steps.Work) error { return e.closeBatch(ctx, w, id) })
		}
		if err := e.followDrafts(ctx, batch, ids); err != nil {
			return err
		}
		from = ids[len(ids)-1] + "+" // sorts just after it
	}
}

func (e *Engine) followDrafts(ctx context.Context, batch *store.Batch, ids []string) error {
	drafts := store.Query{Filter: schemas.Filter{State: schemas.List{string(schemas.Draft)}}}
	if batch.State == store.BatchDiscarded {
		return e.stepper.DoBulk(ctx, func(w *steps.Work) error {
			items, err := w.LockItems(ctx, drafts, ids)
			gone := make([]*schemas.Item, len(items))
			for i := 0; err == nil && i < len(items); i++ {
				gone[i], err = &items[i], w.FreeKey(ctx, &items[i])
			}
			if err != nil {
				return err
			}
			return w.Delete(ctx, gone...)
		})
	}
	var others []string
	err := e.stepper.DoBulk(ctx, func(w *steps.Work) (err error) {
		others, err = w.Promote(ctx, batch.ID, ids)
		return err
	})
	for ; err == nil && len(others) > 0; others = others[min(stepPage, len(others)):] {
		err = e.stepper.DoBulk(ctx, func(w *steps.Work) error {
			return admitDrafts(ctx, w, drafts, others[:min(stepPage, len(others))])
		})
	}
	return err
}

// admitDrafts leaves none a draft. One that a new version has given a key that is taken becomes invalid.
func admitDrafts(ctx context.Context, w *steps.Work, drafts store.Query, ids []string) error {
	admit := schemas.Command{Verb: schemas.VerbAdmit}
	items, err := w.LockItems(ctx, drafts, ids)
	if err != nil {
		return err
	}
	refusals, err := w.StepAll(ctx, items, admit)
	if err != nil || len(refusals) == 0 {
		return err
	}
	items, err = w.LockItems(ctx, drafts, ids)
	for i := 0; err == nil && i < len(items); i++ {
		items[i].Ledger.Problem, items[i].Ledger.Garbled = "its key is taken", true
		_, err = w.Step(ctx, &items[i], admit)
	}
	return err
}

func (e *Engine) closeBatch(ctx context.Context, w *steps.Work, id string) error {
	batch, err := w.LockBatch(ctx, id)
	switch {
	case err != nil || batch == nil:
		return err
	case batch.State == store.BatchDiscarded || batch.ParentID != "":
		return w.DeleteBatch(ctx, id)
	case batch.State != store.BatchCommitted:
		return nil
	}
	batch.State = store.BatchDone
	if err := w.SaveBatch(ctx, batch); err != nil {
		return err
	}
	latest, err := w.Latest(ctx, batch.Process)
	if err != nil {
		return err
	}
	if latest.Version != batch.Version {
		// The new version's own job has passed over these items, which were drafts then.
		if _, err := e.addJob(ctx, w, task{Query: store.Query{Process: batch.Process, Batch: batch}, Verb: schemas.VerbTick}, false); err != nil {
			return err
		}
	}
	return w.WatchImport(ctx, latest, id)
}
