package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
)

const (
	// stepPage is how many items one transaction of a long task changes. Claims get their turn between two.
	stepPage = 256
	// overslept is how long past its time an item's own workflow has to take a step, before the sweeper does.
	overslept = 5 * time.Second
)

// sweep applies what is due to the items that have no workflow, or whose workflow has not done so.
func (e *Engine) sweep(ctx context.Context) error {
	for staged, by := range map[bool]time.Time{false: time.Now(), true: time.Now().Add(-overslept)} {
		var last []string
		for {
			ids, err := e.store.Due(ctx, staged, by, stepPage)
			if err != nil {
				return err
			}
			if len(ids) == 0 || slices.Equal(ids, last) {
				break
			}
			if last = ids; e.tick(ctx, ids...) != nil {
				// One item that cannot be read must not hold up the others.
				for _, id := range ids {
					err = errors.Join(err, e.tick(ctx, id))
				}
				return err
			}
		}
	}
	return nil
}

func (e *Engine) tick(ctx context.Context, ids ...string) error {
	return e.stepper.DoBulk(ctx, func(w *steps.Work) error { return lockAndTick(ctx, w, ids) })
}

func lockAndTick(ctx context.Context, w *steps.Work, ids []string) error {
	items, err := w.LockItems(ctx, store.Query{}, ids)
	if err == nil {
		_, err = w.StepAll(ctx, items, schemas.Command{Verb: schemas.VerbTick})
	}
	return err
}

// inPages locks a query's items a batch at a time, each in a transaction of its own.
func (e *Engine) inPages(ctx context.Context, query store.Query, work func(*steps.Work, []schemas.Item) error) error {
	for {
		ids, err := e.store.ListIDs(ctx, query, stepPage)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := e.stepper.DoBulk(ctx, func(w *steps.Work) error {
			items, err := w.LockItems(ctx, query, ids)
			if err != nil {
				return err
			}
			return work(w, items)
		}); err != nil {
			return err
		}
		query.After = ids[len(ids)-1]
	}
}
