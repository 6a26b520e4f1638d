package steps

import (
	"context"

	"github.com/stagework/stagework/schemas"
)

// Remove deletes locked items. A key stays taken once work has begun under it, unless freeKeys is set.
func (w *Work) Remove(ctx context.Context, freeKeys bool, items ...*schemas.Item) error {
	return w.remove(ctx, freeKeys, false, items)
}

// Expire deletes locked items that are past their `keep`. Their parents' counts stay as they are.
func (w *Work) Expire(ctx context.Context, items ...*schemas.Item) error {
	return w.remove(ctx, false, true, items)
}

func (w *Work) remove(ctx context.Context, freeKeys, expired bool, items []*schemas.Item) error {
	for _, item := range items {
		untouched := !expired && item.StartedAt.IsZero() && item.State != schemas.Done && item.Children.Total == 0
		latest, err := w.Latest(ctx, item.Process)
		if err != nil {
			return err
		}
		ended := *item
		ended.State = schemas.Cancelled
		if freeKeys || untouched || !latest.Place(&ended).HoldsKey {
			if err := w.FreeKey(ctx, item); err != nil {
				return err
			}
		}
		if !expired {
			if err := w.tellRelatives(ctx, latest, item, &ended, true); err != nil {
				return err
			}
		}
		if item.Ledger.Staged {
			if err := w.wake(ctx, item.ID, 0); err != nil {
				return err
			}
		}
	}
	return w.Delete(ctx, items...)
}
