package engine

import (
	"cmp"
	"context"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
)

// EndActivity is Report for a bot whose attempt is an activity. It saves the report, ends the activity,
// which has the workflow apply it, and returns the bot's next claim if one is to be had at once.
func (e *Engine) EndActivity(ctx context.Context, claimID string, report schemas.Report) (schemas.ClaimResult, error) {
	// The report counts whatever becomes of the claim, and the bot hears of an error when it asks again.
	var next schemas.Command
	if request := report.Next; request != nil {
		var err error
		report.Next = nil
		if next, err = e.claimCommand(ctx, *request); err == nil {
			report.Next = &next.Claim
		}
	}
	// Any step may apply the report as soon as it is saved.
	applied := e.waiters.join(interest{topic: store.ClaimTopic(claimID)})
	defer e.waiters.leave(applied)
	item, err := e.keepReport(ctx, claimID, report, nil)
	if err != nil {
		return schemas.ClaimResult{}, err
	}
	if item != nil {
		e.awaitEffect(ctx, item, report, applied)
	}
	if report.Next == nil {
		return schemas.ClaimResult{}, nil
	}
	e.sightings.note(next.Claim.Bot, next.Claim.Stages, 0)
	result, _ := e.awaitItem(ctx, next, 0, true)
	return result, nil
}

// awaitEffect waits a moment for a saved report to be applied, so that its item competes for the
// bot's next claim. If Temporal is away, the sweeper applies it later.
func (e *Engine) awaitEffect(ctx context.Context, item *schemas.Item, report schemas.Report, applied *waiter) {
	if e.endActivity(context.WithoutCancel(ctx), item, outcomeOf(report)) != nil {
		return
	}
	for patience := time.After(steps.SafetyNet); ; {
		select {
		case <-applied.woken:
		case <-patience:
			return
		}
		// Where engines share the database, every waiter is woken once a second.
		if !e.store.Shared() {
			return
		}
		if claim, err := e.store.Claim(ctx, item.Ledger.Lease.ClaimID); err != nil || claim == nil || claim.CountsTill != store.Holding {
			return
		}
	}
}

// outcomeOf is what Temporal's history shows of an attempt. It leaves out the message, which may hold business data.
func outcomeOf(report schemas.Report) error {
	if report.Fail == nil {
		return nil
	}
	errorType := string(cmp.Or(report.Fail.Type, schemas.SystemError))
	return temporal.NewApplicationError(errorType+" error; see the item's timeline", errorType)
}
