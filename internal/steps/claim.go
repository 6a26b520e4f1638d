package steps

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
)

// mostPassedOver bounds how many stale heads one transaction clears away.
const mostPassedOver = 100

// Grant gives the item that is first in line to the command's claim, or says why there is none.
// With neither an item nor a reason, it has made progress and should be called again.
func (w *Work) Grant(ctx context.Context, queue Queue, filter schemas.ClaimFilter, command schemas.Command) (*schemas.Item, Verdict, error) {
	return w.grant(ctx, queue, filter, command, nil)
}

// grant gives out no item but only, if that is set. It must be locked, and up to date.
func (w *Work) grant(ctx context.Context, queue Queue, filter schemas.ClaimFilter, command schemas.Command, only *schemas.Item) (*schemas.Item, Verdict, error) {
	gate, err := w.LockGate(ctx, queue.Process.Name, queue.Stage.Name)
	if err != nil {
		return nil, Verdict{}, err
	}
	for range mostPassedOver {
		verdict, err := queue.Look(ctx, w.Reader, filter)
		if err != nil || verdict.Head == "" || (only != nil && verdict.Head != only.ID) {
			return nil, verdict, err
		}
		item := only
		if item == nil {
			if item, err = w.lockHead(ctx, queue, filter, verdict.Head); err != nil {
				return nil, Verdict{}, err
			}
		}
		if item == nil {
			continue
		}
		command.Verb, command.Probe, verdict.Staged = schemas.VerbClaim, verdict.Probe, item.Ledger.Staged
		if verdict.Probe {
			gate.ProbedAt, gate.ProbeClaim = store.At(Now()), command.ClaimID
			if err := w.SaveGate(ctx, gate); err != nil {
				return nil, Verdict{}, err
			}
		}
		item, err = w.Step(ctx, item, command)
		return item, verdict, err
	}
	return nil, Verdict{}, nil
}

// lockHead returns nil if the head has moved: by another engine's step, or by what was due for it.
func (w *Work) lockHead(ctx context.Context, queue Queue, filter schemas.ClaimFilter, id string) (*schemas.Item, error) {
	found, err := w.LockItem(ctx, id)
	if errors.Is(err, schemas.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if w.stepper.Store.Shared() {
		// An edit may have come between the look and the lock.
		if verdict, err := queue.Look(ctx, w.Reader, filter); err != nil || verdict.Head != id {
			return nil, err
		}
	}
	item, err := w.Step(ctx, found, schemas.Command{Verb: schemas.VerbTick})
	if err != nil {
		return nil, err
	}
	was, is := found.Ledger.Place, item.Ledger.Place
	if item.State != schemas.Pending || item.Stage != queue.Stage.Name || !bytes.Equal(was.Rank, is.Rank) || was.Lane != is.Lane ||
		!slices.Equal(found.Tags, item.Tags) {
		return nil, nil
	}
	return item, nil
}

// handOn grants a bot's next claim in the step that applied its report, if the same item is now
// first in line for that bot. Its workflow is then running already, and needs no wake.
func (w *Work) handOn(ctx context.Context, item *schemas.Item, ended schemas.Lease) (*schemas.Item, error) {
	next := ended.Report.Next
	at := slices.IndexFunc(next.Stages, func(ref schemas.StageRef) bool { return ref.Process == item.Process && ref.Stage == item.Stage })
	if at < 0 || item.State != schemas.Pending {
		return item, nil
	}
	if taken, err := w.Claim(ctx, next.ID); err != nil || taken != nil {
		return item, err
	}
	// The stages stand in the order in which the bot takes them, so those before this one must have nothing.
	for i, ref := range next.Stages[:at+1] {
		latest, err := w.Latest(ctx, ref.Process)
		if err != nil {
			return nil, err
		}
		queue, err := w.stepper.Queue(ctx, w.Reader, latest, ref.Stage)
		if err != nil {
			return nil, err
		}
		if i < at {
			if verdict, err := queue.Look(ctx, w.Reader, ref.ClaimFilter); err != nil || verdict.Head != "" {
				return item, err
			}
			continue
		}
		granted, _, err := w.grant(ctx, queue, ref.ClaimFilter, schemas.Command{Actor: ended.Actor, ClaimID: next.ID, Claim: *next}, item)
		if granted != nil || err != nil {
			return granted, err
		}
	}
	return item, nil
}
