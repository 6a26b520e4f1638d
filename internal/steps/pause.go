package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// countOutcome keeps a stage's run of errors, pauses it at pause_after, and resumes it after a good probe.
func (w *Work) countOutcome(ctx context.Context, latest *stages.Process, change *store.Change) error {
	lease, name := change.Before.Ledger.Lease, change.Before.Stage
	queue, err := w.stepper.Queue(ctx, w.Reader, latest, name)
	if err != nil || (queue.Stage.PauseAfter == 0 && !lease.Probe) {
		return err
	}
	gate, err := w.LockGate(ctx, latest.Name, name)
	if err != nil {
		return err
	}
	before := gate
	if gate.ProbeClaim == lease.ClaimID {
		gate.ProbeClaim = ""
	}
	ending := slices.IndexFunc(change.Events, func(event schemas.Event) bool {
		return event.Attempt > 0 && (event.Type == schemas.EventCompleted || event.Type == schemas.EventError)
	})
	switch {
	case ending < 0: // deferred or given back, which says nothing about the system
	case change.Events[ending].Error == nil || change.Events[ending].Error.Type == schemas.BusinessError:
		if gate.Errors = 0; lease.Probe && gate.Automatic {
			gate = store.Gate{Process: gate.Process, Stage: gate.Stage}
			err = w.Audit(ctx, "engine", "stage.resume", latest.Name, name)
		}
	default:
		if gate.Errors++; gate.Errors >= queue.Stage.PauseAfter && queue.Stage.PauseAfter > 0 && !gate.Paused() {
			reason := fmt.Sprintf("%d system errors in a row (the last: %s)", gate.Errors, change.Events[ending].Error.Message)
			return w.Pause(ctx, latest, gate, "engine", reason, true)
		}
	}
	if err != nil || gate == before {
		return err
	}
	return w.SaveGate(ctx, gate)
}

// Pause shuts a gate that the transaction has locked.
func (w *Work) Pause(ctx context.Context, latest *stages.Process, gate store.Gate, actor, reason string, automatic bool) error {
	gate.PausedAt, gate.PausedBy, gate.Reason, gate.Automatic = store.At(Now()), actor, reason, automatic
	if err := w.SaveGate(ctx, gate); err != nil {
		return err
	}
	if err := w.Audit(ctx, actor, "stage.pause", latest.Name, cmp.Or(gate.Stage, "all stages")); err != nil {
		return err
	}
	return w.Notify(ctx, latest, Notice{Event: "stage.paused", Stage: gate.Stage, Reason: reason})
}
