package notify

import (
	"context"
	"fmt"
	"time"

	"github.com/stagework/stagework/internal/core/catalog"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// survey finds the conditions that hold in one process. Their messages quote no item, no error and no file's name.
type survey struct {
	*Service
	*scene
	process *stages.Process

	found []finding
	// unknown lists the kinds of which this look can tell nothing.
	unknown []schemas.Condition
}

func (v *survey) findAll(ctx context.Context) error {
	if v.passedOver[v.process.Name] {
		v.unknown = append(v.unknown, schemas.WhenStalled, schemas.WhenNoBot)
	}
	for _, stage := range v.stageNames() {
		if err := v.findAtStage(ctx, stage); err != nil {
			return err
		}
	}
	for _, source := range v.process.Sources {
		if err := v.findAtSource(ctx, source); err != nil {
			return err
		}
	}
	v.findRefusals()
	if err := v.findRisk(ctx); err != nil {
		return err
	}
	return v.findNoArrivals(ctx)
}

func (v *survey) findAtSource(ctx context.Context, source *stages.Source) error {
	id := catalog.SourceID(v.process.Name, source)
	trouble, err := v.troubleOf(ctx, id)
	if trouble != "" {
		v.found = append(v.found, finding{
			kind: schemas.WhenSourceRefused, subject: id, page: processPage(v.process.Name) + "#sources",
			message: fmt.Sprintf(trouble, source.Place()),
		})
	}
	return err
}

// troubleOf returns a format for the source's place, or "".
func (v *survey) troubleOf(ctx context.Context, sourceID string) (string, error) {
	known, err := v.store.Source(ctx, sourceID)
	switch {
	case err != nil:
		return "", fmt.Errorf("read the state of a source: %w", err)
	case known.Problem != "":
		return "The source %s cannot be reached or read.", nil
	case time.Since(max(known.LookedAt, known.HeldUntil).Time()) > catalog.UnwatchedAfter:
		return "No engine watches the source %s.", nil
	case known.Refused == 0:
		return "", nil
	}
	refused, err := v.store.LastArrivals(ctx, sourceID, true, 1)
	if err != nil || len(refused) == 0 {
		return "", err
	}
	taken, err := v.store.LastArrivals(ctx, sourceID, false, 1)
	if err != nil || (len(taken) > 0 && !refused[0].At.After(taken[0].At)) {
		return "", err
	}
	return "The last file at the source %s was refused.", nil
}

func (v *survey) findRefusals() {
	refusals := v.refusals[v.process.Name]
	if len(refusals) == 0 {
		return
	}
	for _, receiver := range receiversOf(v.process, refusals) {
		if refused, found := refusalOf(receiver, refusals); found {
			v.found = append(v.found, finding{
				kind: schemas.WhenDeliveryRefused, subject: receiver.ID, page: alertsPage + "#receivers",
				message:   fmt.Sprintf("A message to %s cannot be delivered: %s.", receiver.Name, refused.Cause),
				notBefore: refused.Since.Time(), isExact: true,
			})
		}
	}
}

// findNoArrivals goes by the newest item. If that is deleted, the condition's own row still knows its time.
func (v *survey) findNoArrivals(ctx context.Context) error {
	if len(v.process.AlertsFor(schemas.WhenNothingArrived, "")) == 0 {
		return nil
	}
	query := store.Query{Process: v.process.Name, Newest: true}
	newest, err := v.store.List(ctx, query, 1)
	if err == nil && len(newest) > 0 && newest[0].State == schemas.Draft {
		query.State = stages.AdmittedStates()
		newest, err = v.store.List(ctx, query, 1)
	}
	if err != nil {
		return fmt.Errorf("find the newest item: %w", err)
	}
	f := finding{
		kind: schemas.WhenNothingArrived, page: processPage(v.process.Name),
		message: fmt.Sprintf("No item has been added to %s.", v.process.Name),
	}
	if len(newest) > 0 {
		f.notBefore, f.isExact = newest[0].CreatedAt, true
	}
	v.found = append(v.found, f)
	return nil
}
