package steps

import (
	"context"
	"errors"
	"fmt"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// Visit is what an item's own workflow brings to its next step: what it knows and the item's row does not.
type Visit struct {
	ItemID, RunID string
	// Report is the outcome of the activity for ClaimID, where no bot of ours has reported it.
	ClaimID string
	Report  *schemas.Report
	Orders  []Order
}

// Order is a command that a person has given in Temporal.
type Order struct {
	// Receipt is the same each time that this order comes, whether by a replay, a reset or a crash.
	Receipt string
	// Inherited is set if the order may have come to an earlier run, which was reset.
	Inherited bool
	Name      string
	Request   stages.Request
	// Problem is set in place of a command if the order cannot be read.
	Problem error
}

// Visit returns the item after what the visit brings and what is due, or nil if it has been deleted.
// Most visits bring nothing, and only read.
func (s *Stepper) Visit(ctx context.Context, visit Visit) (*stages.Item, error) {
	item, err := s.store.Item(ctx, visit.ItemID)
	if err == nil && item.State != schemas.Draft && visit.changes(item) {
		item, err = s.takeVisit(ctx, visit)
	}
	if FinalRefusal(err) && visit.Report != nil {
		if bare := visit.Report.WithoutLabels("they are past a limit"); bare != nil {
			visit.Report = bare
			item, err = s.takeVisit(ctx, visit)
		}
	}
	if FinalRefusal(err) && visit.Report != nil {
		visit.Report = misfit(*visit.Report)
		item, err = s.takeVisit(ctx, visit)
	}
	if errors.Is(err, schemas.ErrNotFound) || (err == nil && item.State == schemas.Draft) {
		return nil, nil
	}
	return item, err
}

func (v Visit) changes(item *stages.Item) bool {
	ledger := &item.Ledger
	due := !ledger.WakeAt.IsZero() && !ledger.WakeAt.After(Now())
	newToThisRun := ledger.Lease.Activity != "" && ledger.Lease.RunID != v.RunID
	return v.Report != nil || len(v.Orders) > 0 || due || newToThisRun || ledger.Staged == item.State.Finished()
}

// misfit stands in for a plain activity's report that is refused for what it holds.
func misfit(refused schemas.Report) *schemas.Report {
	report := UnknownOutcome("bad_result", "the activity's result does not fit the process's fields or stages")
	if refused.Fail != nil && refused.Fail.Type == schemas.BusinessError {
		report.Fail.Type = schemas.BusinessError // which is never retried, as an unknown outcome may be
	}
	return &report
}

func (s *Stepper) takeVisit(ctx context.Context, visit Visit) (item *stages.Item, err error) {
	err = s.Do(ctx, func(tx *Tx) (err error) {
		tx.visiting = true
		if item, err = tx.LockItem(ctx, visit.ItemID); err != nil {
			return err
		}
		if item, err = tx.followActivity(ctx, item, visit); err != nil {
			return err
		}
		for _, order := range visit.Orders {
			if item, err = tx.obeyOnce(ctx, item, visit.RunID, order); err != nil {
				return err
			}
		}
		change, err := tx.prepare(ctx, item, ByEngine(stages.Tick{}))
		if err != nil {
			return err
		}
		item = change.After
		if item.Ledger.Lease.Activity != "" {
			item.Ledger.Lease.RunID = visit.RunID
		}
		return tx.save(ctx, change)
	})
	return item, err
}

// followActivity ends the attempt of an activity that has answered, or whose answer can no longer come.
func (tx *Tx) followActivity(ctx context.Context, item *stages.Item, visit Visit) (*stages.Item, error) {
	lease := item.Ledger.Lease
	switch {
	case visit.Report != nil && visit.ClaimID == lease.ClaimID:
		drafts, err := tx.stepper.DraftChildren(ctx, tx.Reader, item, lease.ClaimID, visit.Report.Children())
		if err != nil {
			return nil, err
		}
		return tx.Report(ctx, item, lease.ClaimID, *visit.Report, drafts)
	case lease.Activity != "" && lease.RunID != "" && lease.RunID != visit.RunID:
		lost := UnknownOutcome("workflow_ended", "the workflow that had started the activity was ended")
		return tx.Report(ctx, item, lease.ClaimID, lost, Drafts{})
	}
	return item, nil
}

// obeyOnce records an order that the item's state forbids as refused.
func (tx *Tx) obeyOnce(ctx context.Context, item *stages.Item, runID string, order Order) (*stages.Item, error) {
	fresh, err := tx.takeReceipt(ctx, runID, order)
	if err != nil || !fresh {
		return item, err
	}
	refusal := order.Problem
	if refusal == nil {
		var after *stages.Item
		after, refusal = tx.Step(ctx, item, order.Request)
		if !Refusal(refusal) {
			return after, refusal
		}
	}
	event := schemas.Event{
		At: Now(), Type: schemas.EventRefused, Stage: item.Stage, Actor: order.Request.Actor, Revision: item.Revision,
		Message: fmt.Sprintf("%s from Temporal changed nothing: %v", order.Name, refusal),
	}
	if err := tx.Note(ctx, item, event); err != nil {
		return nil, err
	}
	return tx.LockItem(ctx, item.ID)
}

// takeReceipt reports whether an order is new. It leaves two receipts: one for this run, and one for
// the runs that a reset may make of it. An order that is not inherited is judged by the first alone,
// since a reset that drops orders frees their numbers.
func (tx *Tx) takeReceipt(ctx context.Context, runID string, order Order) (fresh bool, err error) {
	newToRun, err := tx.Once(ctx, order.Receipt+" in "+runID)
	if err != nil || !newToRun {
		return false, err
	}
	newToAll, err := tx.Once(ctx, order.Receipt)
	return newToAll || !order.Inherited, err
}

// Once reports whether this is the first time that something of this name is done.
func (tx *Tx) Once(ctx context.Context, name string) (first bool, err error) {
	receipt, err := tx.Receipt(ctx, name)
	if err != nil || receipt != nil {
		return false, err
	}
	return true, tx.rows.AddLastingReceipt(ctx, name)
}
