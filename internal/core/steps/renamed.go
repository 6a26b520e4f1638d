package steps

import (
	"context"
	"time"

	"github.com/stagework/stagework/internal/core/catalog"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
)

// A renamed stage has one gate, one line and one set of limits, whichever of its names an item or a bot uses.

// LockGate locks the gate of a stage by any of its names, or for "" that of the process.
func (tx *Tx) LockGate(ctx context.Context, process, stage string) (store.Gate, error) {
	latest, err := tx.Latest(ctx, process)
	if err != nil {
		return store.Gate{}, err
	}
	return tx.rows.LockGate(ctx, process, latest.GateOf(stage))
}

// lockGates begins the transaction of a company.
func (tx *Tx) lockGates(ctx context.Context, refs []schemas.StageRef) error {
	for _, ref := range refs {
		if _, err := tx.LockGate(ctx, ref.Process, ref.Stage); err != nil {
			return err
		}
	}
	return tx.rows.LookAtLines(ctx, refs)
}

// CountingClaims lists the claims that count against a stage's limits.
func CountingClaims(ctx context.Context, r store.Reader, queue catalog.Queue, now time.Time) ([]store.Claim, error) {
	var all []store.Claim
	for _, name := range queue.Names() {
		claims, err := r.CountingClaims(ctx, queue.Process.Name, name, now)
		if err != nil {
			return nil, err
		}
		all = append(all, claims...)
	}
	return all, nil
}
