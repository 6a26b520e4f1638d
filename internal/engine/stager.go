package engine

import (
	"context"

	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// stagedAhead is how many of a stage's next items are staged: they have a workflow before they are claimed.
const stagedAhead = 200

// stageHeads starts the workflows of the items that are next in line, while no bot needs Temporal's time.
func (e *Engine) stageHeads(ctx context.Context) error {
	if e.botsAtWork() || e.temporalDown.Load() {
		return nil
	}
	return e.eachProcess(ctx, func(process *stages.Process) error {
		counters, err := e.store.Counters(ctx, process.Name)
		for _, c := range counters {
			if err == nil && c.State == schemas.Pending && c.Items > 0 {
				err = e.stageHeadOf(ctx, process.Name, c.Stage)
			}
		}
		return err
	})
}

func (e *Engine) stageHeadOf(ctx context.Context, process, stage string) error {
	// A few at a time, so that little is wasted if bots come.
	const most = 25
	// Items behind a pause are likely to be changed or cancelled, which costs less without a workflow.
	if whole, own, err := e.store.Gates(ctx, process, stage); err != nil || whole.Paused() || own.Paused() {
		return err
	}
	ids, err := e.store.Unstaged(ctx, process, stage, stagedAhead)
	if err != nil || len(ids) == 0 {
		return err
	}
	return e.stepper.DoBulk(ctx, func(w *steps.Work) error {
		w.Staging = true
		return lockAndTick(ctx, w, ids[:min(most, len(ids))])
	})
}
