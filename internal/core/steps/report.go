package steps

import (
	"context"
	"errors"
	"time"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// Report applies a bot's report to the locked item that its claim holds. Every kind of bot's report comes here.
// The drafts are those of a completion's `items`.
func (tx *Tx) Report(
	ctx context.Context, item *stages.Item, claimID string, report schemas.Report, drafts Drafts,
) (*stages.Item, error) {
	command := stages.Report{ClaimID: claimID, Report: report}
	if !drafts.IsEmpty() {
		parent, _, err := tx.AddChildren(ctx, item, claimID, drafts)
		switch {
		case errors.Is(err, schemas.ErrDuplicate):
			command.Report = stages.DuplicateChild(*report.Complete, err)
		case err != nil:
			return nil, err
		default:
			item = parent
		}
	}
	return tx.endAttempt(ctx, item, command, report.Verb(), Now())
}

// endAttempt takes the verb that the bot has sent, by which a repeat is known.
func (tx *Tx) endAttempt(
	ctx context.Context, item *stages.Item, report stages.Report, sent string, at time.Time,
) (*stages.Item, error) {
	change, err := tx.try(ctx, item, ByEngine(report), at)
	if err != nil {
		return nil, err
	}
	change.Report = sent
	if lease := item.Ledger.Lease; lease.TaskQueue != "" && lease.Started {
		tx.activityEnds = item.ID
	}
	if err := tx.follow(ctx, change); err != nil {
		return nil, err
	}
	return change.After, tx.save(ctx, change)
}

// UnknownOutcome is the report for work that may or may not be done.
func UnknownOutcome(code, message string) schemas.Report {
	said := schemas.Checkpoint{Message: message}
	return schemas.Report{Fail: &schemas.Fault{Type: schemas.UnknownError, Code: code, Checkpoint: said}}
}
