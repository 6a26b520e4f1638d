package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The search attributes by which an operator finds an item's workflow.
var (
	ProcessAttribute = temporal.NewSearchAttributeKeyKeyword("StageworkProcess")
	KeyAttribute     = temporal.NewSearchAttributeKeyKeyword("StageworkKey")
	StageAttribute   = temporal.NewSearchAttributeKeyKeyword("StageworkStage")
	ParentAttribute  = temporal.NewSearchAttributeKeyKeyword("StageworkParent")
)

// labelDelay is how far the stage that the Temporal UI shows may lag while an attempt runs.
const labelDelay = 10 * time.Second

// label keeps what the Temporal UI shows up to date. It writes only what has changed, since every write costs.
func (r *itemRun) label() error {
	if r.position.State == "" {
		return nil
	}
	workflow.SetCurrentDetails(r.ctx, fmt.Sprintf("**%s** at `%s`", r.position.State, r.position.Stage))
	var updates []temporal.SearchAttributeUpdate
	shown := workflow.GetTypedSearchAttributes(r.ctx)
	for _, label := range []struct {
		key   temporal.SearchAttributeKeyKeyword
		value string
	}{{ProcessAttribute, r.position.Process}, {KeyAttribute, r.position.Key}, {StageAttribute, r.position.Stage}} {
		if value, _ := shown.GetKeyword(label.key); value != label.value && label.value != "" {
			updates = append(updates, label.key.ValueSet(label.value))
		}
	}
	// An item that goes straight on to its next attempt may be through in a moment. Its label waits,
	// and then costs one write, or none beside the one that ends the workflow.
	now := workflow.Now(r.ctx)
	if len(updates) > 0 && r.position.Attempt != nil && r.labelAt.IsZero() {
		r.labelAt = now.Add(labelDelay)
	}
	if len(updates) > 0 && r.position.Attempt != nil && r.labelAt.After(now) {
		return nil
	}
	if r.labelAt = (time.Time{}); len(updates) == 0 {
		return nil
	}
	return workflow.UpsertTypedSearchAttributes(r.ctx, updates...)
}
