package steps

import (
	"context"
	"errors"

	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
)

// Visit is one step that an item's own workflow takes.
type Visit struct {
	ItemID, RunID string
	// Durable is false if only an Update has caused the step. Temporal forgets such a workflow task
	// if it fails, so the item's wakes must stay in the outbox.
	Durable bool
	// Commands come before the tick. One that no longer applies is passed over, as it may be a repeat.
	Commands []schemas.Command
}

// Visit applies what is due, a waiting report above all. It returns a nil item if that has been deleted.
func (s *Stepper) Visit(ctx context.Context, visit Visit) (item *schemas.Item, events []schemas.Event, err error) {
	err = s.Do(ctx, func(w *Work) error {
		w.runID, events = visit.RunID, nil
		item, err = w.LockItem(ctx, visit.ItemID)
		if err != nil && !errors.Is(err, schemas.ErrNotFound) {
			return err
		}
		if visit.Durable {
			if err := w.ClearWakes(ctx, visit.ItemID); err != nil {
				return err
			}
		}
		if item == nil || item.State == schemas.Draft {
			item = nil
			return nil
		}
		held := item.Ledger.Lease
		for _, command := range append(visit.Commands, schemas.Command{Verb: schemas.VerbTick}) {
			var change *store.Change
			item, command, err = w.draftChildren(ctx, item, command)
			if err == nil {
				change, err = w.prepare(ctx, item, command)
			}
			if FinalRefusal(err) && command.Verb != schemas.VerbTick {
				continue
			}
			if err == nil {
				err = w.save(ctx, change)
			}
			if err != nil {
				return err
			}
			item, events = change.After, append(events, change.Events...)
		}
		if held.Report != nil && held.Report.Next != nil {
			item, err = w.handOn(ctx, item, held)
		}
		return err
	})
	return item, events, err
}
