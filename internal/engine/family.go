package engine

import (
	"context"
	"errors"
	"time"

	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/internal/times"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// smallBrood is the most children that are counted again for each one that ends.
const smallBrood = 200

// settle does at once what the outbox would do for an item's children and parent, and returns the
// item as it is then. What fails here is left to the outbox.
func (e *Engine) settle(ctx context.Context, item *schemas.Item) *schemas.Item {
	if item.State == schemas.Waiting && item.Ledger.Wait != schemas.WaitSignal || item.Ledger.Family.Cancelling {
		if tended, err := e.tend(ctx, item.ID); err == nil && tended != nil {
			item = tended
		}
	}
	if item.ParentID != "" {
		parent, err := e.store.Item(ctx, item.ParentID)
		if due, _ := e.store.Message(ctx, store.LaneFamily, item.ParentID); err == nil && due != nil && parent.Children.Total <= smallBrood {
			_, _ = e.tend(ctx, item.ParentID)
		}
	}
	return item
}

// tendAtLeisure pauses for a large brood, so that one count covers many children.
func (e *Engine) tendAtLeisure(ctx context.Context, m store.Message) error {
	parent, err := e.tend(ctx, m.Ref)
	if parent != nil && parent.Children.Total > smallBrood {
		times.Sleep(ctx, 200*time.Millisecond)
	}
	return err
}

// tend does whatever a parent's state asks for: it makes, restarts, cancels and counts its children.
// It is safe to call at any time and any number of times. A deleted parent gives nil.
func (e *Engine) tend(ctx context.Context, id string) (*schemas.Item, error) {
	release, err := e.turns.take(ctx, "family "+id)
	if err != nil {
		return nil, err
	}
	defer release()
	parent, err := e.store.Item(ctx, id)
	for counted := false; err == nil; {
		switch {
		case parent.Ledger.Wait == schemas.WaitSplit:
			parent, err = e.split(ctx, id)
			counted = false
		case parent.Ledger.Family.Brood == "" || (counted && parent.Ledger.Wait != schemas.WaitRestart):
			return parent, nil
		default:
			parent, err = e.tendBrood(ctx, parent)
			counted = true
		}
	}
	if errors.Is(err, schemas.ErrNotFound) {
		return nil, nil
	}
	return nil, err
}

// split makes the next batch of a parent's children, and ends the split after the last.
func (e *Engine) split(ctx context.Context, id string) (parent *schemas.Item, err error) {
	err = e.pastDrafts(ctx, func() error {
		return e.stepper.DoBulk(ctx, func(w *steps.Work) error {
			if parent, err = w.LockItem(ctx, id); err != nil || parent.Ledger.Wait != schemas.WaitSplit {
				return err
			}
			command := schemas.Command{Verb: schemas.VerbSplit, Name: parent.Ledger.Family.Split}
			left, err := addSplitDrafts(ctx, w, parent)
			var refusal *schemas.Error
			if steps.FinalRefusal(err) && errors.As(err, &refusal) {
				command.Failure = &schemas.Failure{Code: refusal.Code, Message: "split: " + refusal.Detail}
			} else if err != nil || left > 0 {
				return err
			}
			// Its children link to its workflow.
			w.Staging = true
			parent, err = w.Step(ctx, parent, command)
			return err
		})
	})
	return parent, err
}

func addSplitDrafts(ctx context.Context, w *steps.Work, parent *schemas.Item) (left int, err error) {
	// Large enough for most lists to go in whole, so that two splits cannot wait for each other's keys.
	const most = 4 * stepPage
	rest := stages.SplitData(parent)
	if batch, err := w.LockBatch(ctx, parent.Ledger.Family.Split); err != nil {
		return 0, err
	} else if batch != nil {
		rest = rest[batch.Items:]
	}
	children := make([]schemas.NewItem, min(most, len(rest)))
	for i := range children {
		children[i].Data = rest[i]
	}
	_, err = w.AddDrafts(ctx, parent, parent.Ledger.Family.Split, children)
	return len(rest) - len(children), err
}

func broodQuery(parent *schemas.Item, states ...string) store.Query {
	return store.Query{Filter: schemas.Filter{ParentID: parent.ID, State: states}, Brood: parent.Ledger.Family.Brood}
}

func (e *Engine) tendBrood(ctx context.Context, parent *schemas.Item) (*schemas.Item, error) {
	family, restart := parent.Ledger.Family, parent.Ledger.Wait == schemas.WaitRestart
	err := e.followBatch(ctx, family.Brood)
	tell := func(command schemas.Command, states ...string) error {
		return e.inPages(ctx, broodQuery(parent, states...), func(w *steps.Work, children []schemas.Item) error {
			_, err := w.StepAll(ctx, children, command)
			return err
		})
	}
	if err == nil && restart {
		err = tell(schemas.Command{
			Verb: schemas.Verb(schemas.ActionRestart), Round: family.Round, Options: schemas.ActionOptions{Note: "with its parent"},
		}, string(schemas.Failed), string(schemas.Cancelled))
	}
	if err == nil && family.Cancelling {
		err = tell(schemas.Command{
			Verb: schemas.Verb(schemas.ActionCancel), Options: schemas.ActionOptions{Force: true, Note: "with its parent"},
		}, unfinishedStates()...)
	}
	if err != nil {
		return nil, err
	}
	id := parent.ID
	err = e.stepper.Do(ctx, func(w *steps.Work) error {
		if parent, err = w.LockItem(ctx, id); err != nil {
			return err
		}
		counts, err := w.Brood(ctx, family.Brood)
		if err != nil {
			return err
		}
		parent, err = w.Step(ctx, parent, schemas.Command{
			Verb: schemas.VerbCount, Name: family.Brood, Round: family.Round, Restarted: restart, Children: childrenOf(parent.Children.Total, counts),
		})
		return err
	})
	return parent, err
}

// childrenOf counts those of a brood that are no longer there as cancelled.
func childrenOf(total int, counts map[schemas.State]int) schemas.Children {
	deleted := total
	for _, n := range counts {
		deleted -= n
	}
	return schemas.Children{
		Total: total, Done: counts[schemas.Done], Failed: counts[schemas.Failed],
		Cancelled: counts[schemas.Cancelled] + deleted, Invalid: counts[schemas.Invalid],
	}
}
