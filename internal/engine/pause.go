package engine

import (
	"cmp"
	"context"

	"github.com/stagework/stagework/internal/access"
	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// Pause stops claims at a stage, or at all stages if that is "". Attempts under way go on.
func (e *Engine) Pause(ctx context.Context, name, stage string, pause schemas.Pause) (schemas.Stats, error) {
	if len(pause.Reason) > longestName {
		return schemas.Stats{}, schemas.ErrTooLarge.Withf("a reason may have at most %d bytes", longestName)
	}
	return e.changeGate(ctx, name, stage, func(w *steps.Work, process *stages.Process, gate store.Gate) error {
		if gate.Paused() && !gate.Automatic {
			return nil
		}
		if stage == "" {
			if err := awaitClaims(ctx, w, process); err != nil {
				return err
			}
		}
		return w.Pause(ctx, process, gate, access.From(ctx).Actor, pause.Reason, false)
	})
}

// awaitClaims locks the gate of each stage that any version has, since a claim under way holds its stage's gate.
func awaitClaims(ctx context.Context, w *steps.Work, latest *stages.Process) error {
	names, err := w.StageNames(ctx, latest, func(*stages.Stage) bool { return true })
	if err != nil {
		return err
	}
	for _, name := range names {
		if _, err := w.LockGate(ctx, latest.Name, name); err != nil {
			return err
		}
	}
	return nil
}

// Resume undoes the pause of a stage. For the stage "" it undoes that of the process, and leaves the stages' own.
func (e *Engine) Resume(ctx context.Context, name, stage string) (schemas.Stats, error) {
	return e.changeGate(ctx, name, stage, func(w *steps.Work, _ *stages.Process, gate store.Gate) error {
		if !gate.Paused() {
			return nil
		}
		if err := w.SaveGate(ctx, store.Gate{Process: name, Stage: stage}); err != nil {
			return err
		}
		return w.Audit(ctx, access.From(ctx).Actor, "stage.resume", name, cmp.Or(stage, "all stages"))
	})
}

func (e *Engine) changeGate(ctx context.Context, name, stage string, change func(*steps.Work, *stages.Process, store.Gate) error) (schemas.Stats, error) {
	process, err := e.Latest(ctx, name)
	if err == nil && stage != "" {
		_, err = e.stepper.Queue(ctx, e.store.Reader, process, stage)
	}
	if err != nil {
		return schemas.Stats{}, err
	}
	if _, _, err = e.once(ctx, func(w *steps.Work) (string, error) {
		gate, err := w.LockGate(ctx, name, stage)
		if err != nil {
			return "", err
		}
		return "", change(w, process, gate)
	}); err != nil {
		return schemas.Stats{}, err
	}
	return e.Stats(ctx, name)
}
