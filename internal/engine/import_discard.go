package engine

import (
	"context"
	"time"

	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/internal/store"
)

// staleAfter is how long an import can go without a sign of life before it counts as dead.
const staleAfter = 15 * time.Second

func (e *Engine) discardOwnImports(ctx context.Context) error {
	return e.discardImports(ctx, func(batch store.Batch) bool { return batch.Owner == e.config.ID })
}

func (e *Engine) discardStaleImports(ctx context.Context) error {
	return e.discardImports(ctx, func(batch store.Batch) bool {
		_, alive := e.importing.Load(batch.ID)
		return !alive && (batch.Owner == e.config.ID || time.Since(batch.TouchedAt.Time()) > staleAfter)
	})
}

func (e *Engine) discardImports(ctx context.Context, dead func(store.Batch) bool) error {
	open, err := e.store.OpenImports(ctx)
	for i := 0; err == nil && i < len(open); i++ {
		if dead(open[i]) {
			err = e.discard(ctx, open[i].ID)
		}
	}
	return err
}

func (e *Engine) discard(ctx context.Context, batchID string) error {
	return e.stepper.Do(ctx, func(w *steps.Work) error { return w.EndBatch(ctx, batchID, false) })
}
