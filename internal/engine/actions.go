package engine

import (
	"cmp"
	"context"
	"strconv"

	"github.com/stagework/stagework/internal/access"
	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

func lockItem(ctx context.Context, w *steps.Work, id string) (*schemas.Item, error) {
	item, err := w.LockItem(ctx, id)
	if err != nil {
		return nil, err
	}
	return item, access.From(ctx).Reach(item.Process)
}

// signed puts the caller's name on a command.
func signed(ctx context.Context, command schemas.Command) schemas.Command {
	caller := access.From(ctx)
	command.Actor, command.Authenticated = caller.Actor, caller.Authenticated
	return command
}

func (e *Engine) command(ctx context.Context, id string, command schemas.Command) (schemas.Item, error) {
	return e.commandIf(ctx, id, command, func(*schemas.Item) error { return nil })
}

// commandIf asks allow under the item's lock.
func (e *Engine) commandIf(ctx context.Context, id string, command schemas.Command, allow func(*schemas.Item) error) (schemas.Item, error) {
	item, err := e.onceForItem(ctx, func(w *steps.Work) (*schemas.Item, error) {
		item, err := lockItem(ctx, w, id)
		if err == nil {
			err = allow(item)
		}
		if err != nil {
			return nil, err
		}
		w.Staging = command.Verb == schemas.Verb(schemas.ActionRestart)
		return w.Step(ctx, item, signed(ctx, command))
	})
	return e.answer(ctx, item, err)
}

// Act holds, releases, cancels, restarts, approves, rejects or resolves an item.
func (e *Engine) Act(ctx context.Context, id string, action schemas.Action, options schemas.ActionOptions) (schemas.Item, error) {
	return e.command(ctx, id, schemas.Command{Verb: schemas.Verb(action), Options: options})
}

// ActAsSeen is Act from a page that showed the item at a revision. It refuses to decide a review that has changed since.
func (e *Engine) ActAsSeen(ctx context.Context, id, revision string, action schemas.Action, options schemas.ActionOptions) (schemas.Item, error) {
	return e.commandIf(ctx, id, schemas.Command{Verb: schemas.Verb(action), Options: options}, func(item *schemas.Item) error {
		if revision != "" && item.Hold == schemas.HoldReview && strconv.Itoa(item.Ledger.Revision) != revision {
			return schemas.ErrWrongState.Withf("the item %s has changed since you saw it; look at it again before you decide", cmp.Or(item.Key, id))
		}
		return nil
	})
}

// Edit changes an item.
func (e *Engine) Edit(ctx context.Context, id string, edit schemas.Edit) (schemas.Item, error) {
	return e.command(ctx, id, schemas.Command{Verb: schemas.Verb(schemas.ActionEdit), Edit: edit})
}

// Signal tells an item of an outside event.
func (e *Engine) Signal(ctx context.Context, id, name string, signal schemas.Signal) (schemas.Item, error) {
	return e.command(ctx, id, schemas.Command{Verb: schemas.VerbSignal, Name: name, Data: signal.Data})
}

// Delete removes an item and returns it as it was. With force, its key is free even if it was worked on.
func (e *Engine) Delete(ctx context.Context, id string, force bool) (schemas.Item, error) {
	item, err := e.onceForItem(ctx, func(w *steps.Work) (*schemas.Item, error) {
		item, err := lockItem(ctx, w, id)
		if err == nil {
			err = stages.Allow(item, schemas.ActionDelete)
		}
		if err != nil {
			return nil, err
		}
		return item, remove(ctx, w, access.From(ctx).Actor, force, item)
	})
	return e.answer(ctx, item, err)
}

// remove deletes locked items, each with a line in the audit log, since its timeline goes with it.
func remove(ctx context.Context, w *steps.Work, actor string, force bool, items ...*schemas.Item) error {
	for _, item := range items {
		subject := item.ID + ", " + string(item.State)
		if item.Key != "" {
			subject += ", key " + item.Key
		}
		if err := w.Audit(ctx, actor, "item.delete", item.Process, subject); err != nil {
			return err
		}
	}
	return w.Remove(ctx, force, items...)
}
