package steps

import (
	"cmp"
	"context"
	"errors"

	"github.com/stagework/stagework/schemas"
)

// draftChildren turns the `items` of a completion into drafts, and returns the item and the report
// to go on with. A duplicate key among them turns the report into a business error.
func (w *Work) draftChildren(ctx context.Context, item *schemas.Item, command schemas.Command) (*schemas.Item, schemas.Command, error) {
	if command.Report.Complete == nil || len(command.Report.Complete.Items) == 0 {
		return item, command, nil
	}
	completion := *command.Report.Complete
	parent, _, err := w.AddChildren(ctx, item, command.ClaimID, completion.Items)
	if errors.Is(err, schemas.ErrDuplicate) {
		completion.Message = err.Error()
		command.Report.Complete = nil
		command.Report.Fail = &schemas.Fault{Type: schemas.BusinessError, Code: schemas.ErrDuplicate.Code, Checkpoint: completion.Checkpoint}
		return item, command, nil
	}
	completion.Items, command.Report.Complete = nil, &completion
	return cmp.Or(parent, item), command, err
}

// KeepReport leaves a bot's report on a locked item, for its workflow to apply.
func (w *Work) KeepReport(ctx context.Context, item *schemas.Item, claimID string, report schemas.Report) (*schemas.Item, error) {
	report.Sent = report.Verb()
	item, command, err := w.draftChildren(ctx, item, schemas.Command{Verb: schemas.VerbReport, ClaimID: claimID, Report: report})
	if err != nil {
		return nil, err
	}
	return w.Step(ctx, item, command)
}
