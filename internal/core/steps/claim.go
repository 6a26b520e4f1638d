package steps

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stagework/stagework/internal/core/catalog"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// mostPassedOver bounds how many stale heads one transaction clears away.
const mostPassedOver = 100

// Claimer is a bot that asks for an item.
type Claimer struct {
	Actor string
	Claim stages.Claim
}

// Grant gives the item that is first in line to a claimer, or says why there is none.
// With neither an item nor a reason, it has made progress and should be called again.
func (tx *Tx) Grant(ctx context.Context, ref schemas.StageRef, claimer Claimer) (*stages.Item, Verdict, error) {
	queue, err := tx.queue(ctx, ref.Process, ref.Stage)
	if err != nil {
		return nil, Verdict{}, err
	}
	if verdict := CheckRun(queue, ref); verdict.Reason != "" {
		return nil, verdict, nil
	}
	gate, err := tx.LockGate(ctx, ref.Process, ref.Stage)
	if err != nil {
		return nil, Verdict{}, err
	}
	for range mostPassedOver {
		verdict, err := Look(ctx, tx.Reader, queue, ref.ClaimFilter)
		if err != nil || verdict.Head == "" {
			return nil, verdict, err
		}
		item, err := tx.lockHead(ctx, queue, ref.ClaimFilter, verdict.Head)
		if err != nil {
			return nil, Verdict{}, err
		}
		if item == nil {
			continue
		}
		claimer.Claim.Probe, claimer.Claim.Assets = verdict.Probe, queue.Stage.Uses
		if item.Stage != ref.Stage {
			claimer.Claim.As = ref.Stage
		}
		item, err = tx.Step(ctx, item, stages.Request{Command: claimer.Claim, Actor: claimer.Actor})
		if err == nil && verdict.Probe {
			gate.ProbedAt, gate.ProbeClaim = store.At(Now()), claimer.Claim.ID
			err = tx.SaveGate(ctx, gate)
		}
		return item, verdict, err
	}
	return nil, Verdict{}, nil
}

// CheckRun keeps a stage's items from a worker that would do the work otherwise than the latest version says.
// For any other claimer the verdict is empty.
func CheckRun(queue catalog.Queue, ref schemas.StageRef) Verdict {
	if ref.Run == "" || ref.Run == queue.Stage.Run.Digest() {
		return Verdict{}
	}
	return Verdict{Reason: schemas.ReasonOtherRun, Detail: fmt.Sprintf(
		"Version %d of %s has another `run` for the stage %s than this worker's file. "+
			"Start the worker with that version's file, or apply this one.",
		queue.Process.Version, queue.Process.Name, queue.Stage.Name)}
}

// lockHead returns nil if the head has moved: by another engine's step, or by what was due for it.
func (tx *Tx) lockHead(
	ctx context.Context,
	queue catalog.Queue,
	filter schemas.ClaimFilter,
	id string,
) (*stages.Item, error) {
	found := tx.lastChanged()
	if found == nil || found.ID != id {
		var err error
		if found, err = tx.lockIfFirst(ctx, queue, filter, id); found == nil {
			return nil, err
		}
	}
	item, err := tx.Step(ctx, found, ByEngine(stages.Tick{}))
	if err != nil {
		return nil, err
	}
	was, is := found.Ledger.Place, item.Ledger.Place
	samePlace := bytes.Equal(was.Rank, is.Rank) && was.Group == is.Group && slices.Equal(found.Tags, item.Tags)
	if item.State != schemas.Pending || !slices.Contains(queue.Names(), item.Stage) || !samePlace {
		return nil, nil
	}
	return item, nil
}

func (tx *Tx) lockIfFirst(
	ctx context.Context, queue catalog.Queue, filter schemas.ClaimFilter, id string,
) (*stages.Item, error) {
	item, err := tx.LockItem(ctx, id)
	if errors.Is(err, schemas.ErrNotFound) {
		return nil, nil
	}
	if err != nil || !tx.stepper.store.Shared() {
		return item, err
	}
	// An edit may have come between the look and the lock.
	if verdict, err := Look(ctx, tx.Reader, queue, filter); err != nil || verdict.Head != id {
		return nil, err
	}
	return item, nil
}

// lastChanged returns the item of this transaction's last step, or nil.
func (tx *Tx) lastChanged() *stages.Item {
	if len(tx.saved) == 0 {
		return nil
	}
	return tx.saved[len(tx.saved)-1].After
}

// IsEmpty is true if a stage is known to have nothing for a claim. It takes no lock,
// so that the stages which a bot passes over do not make all bots wait for each other.
func (tx *Tx) IsEmpty(ctx context.Context, ref schemas.StageRef) (bool, error) {
	latest, err := tx.Latest(ctx, ref.Process)
	if err != nil {
		return false, err
	}
	item, names := tx.lastChanged(), latest.NamesOf(ref.Stage)
	isInLine := item != nil && item.State == schemas.Pending && item.Process == ref.Process
	if (isInLine && slices.Contains(names, item.Stage)) || tx.HadItemsInLine(ref.Process, ref.Stage) {
		return false, nil
	}
	head, err := tx.HeadOfAll(ctx, store.Pick{StageRef: ref, Names: names, Now: Now()})
	return head == "", err
}
