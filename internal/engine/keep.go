package engine

import (
	"context"
	"errors"
	"time"

	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// purge deletes the items that have been finished for longer than their process's `keep`.
func (e *Engine) purge(ctx context.Context) error {
	return e.eachProcess(ctx, func(process *stages.Process) error {
		if process.Keep == 0 {
			return nil
		}
		query := store.Query{Process: process.Name, Finished: store.Span{Before: time.Now().Add(-process.Keep)}}
		query.State = schemas.List{string(schemas.Done), string(schemas.Failed), string(schemas.Cancelled)}
		return e.inPages(ctx, query, func(w *steps.Work, items []schemas.Item) error {
			var old []*schemas.Item
			for i := range items {
				if needed, err := neededByParent(ctx, w, &items[i]); err != nil {
					return err
				} else if !needed && !items[i].Ledger.Family.Cancelling {
					old = append(old, &items[i])
				}
			}
			return w.Expire(ctx, old...)
		})
	})
}

// neededByParent reports whether an item's parent may yet join it or read it.
func neededByParent(ctx context.Context, w *steps.Work, item *schemas.Item) (bool, error) {
	if item.ParentID == "" {
		return false, nil
	}
	parent, err := w.Item(ctx, item.ParentID)
	if errors.Is(err, schemas.ErrNotFound) {
		return false, nil
	}
	return err == nil && (!parent.State.Finished() || parent.Ledger.Family.Joining != ""), err
}
