package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/stagework/stagework/internal/access"
	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
)

func digestOf(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return hex.EncodeToString(sum[:16])
}

// receiptID is "" for a request without an Idempotency-Key. Each token has its own keys.
func receiptID(ctx context.Context) string {
	caller := access.From(ctx)
	switch {
	case caller.IdempotencyKey == "":
		return ""
	case caller.Authenticated:
		return digestOf(caller.Actor, caller.IdempotencyKey)
	}
	return digestOf(caller.IdempotencyKey)
}

// firstAnswer returns the receipt of a request that has come before, or nil.
func firstAnswer(ctx context.Context, r store.Reader) (*store.Receipt, error) {
	id := receiptID(ctx)
	if id == "" {
		return nil, nil
	}
	receipt, err := r.Receipt(ctx, id)
	if receipt != nil && receipt.Fingerprint != access.From(ctx).Fingerprint {
		return nil, schemas.ErrKeyReused
	}
	return receipt, err
}

func keepAnswer(ctx context.Context, w *steps.Work, answer string) error {
	if id := receiptID(ctx); id != "" {
		return w.AddReceipt(ctx, id, access.From(ctx).Fingerprint, answer)
	}
	return nil
}

// once runs work in a transaction, unless the request is a repeat: that gets the first answer.
func (e *Engine) once(ctx context.Context, work func(*steps.Work) (string, error)) (answer string, repeat bool, err error) {
	err = e.pastDrafts(ctx, func() error {
		return e.stepper.Do(ctx, func(w *steps.Work) error {
			receipt, err := firstAnswer(ctx, w.Reader)
			if repeat = receipt != nil; repeat {
				answer = receipt.Answer
			}
			if repeat || err != nil {
				return err
			}
			if answer, err = work(w); err != nil {
				return err
			}
			return keepAnswer(ctx, w, answer)
		})
	})
	if steps.Refusal(err) && e.store.Shared() {
		// It may have waited for the lock of its own first copy, and met what that has done.
		if receipt, _ := firstAnswer(ctx, e.store.Reader); receipt != nil {
			return receipt.Answer, true, nil
		}
	}
	return answer, repeat, err
}

// onceForItem is once for work whose answer is an item.
func (e *Engine) onceForItem(ctx context.Context, work func(*steps.Work) (*schemas.Item, error)) (item *schemas.Item, err error) {
	answer, repeat, err := e.once(ctx, func(w *steps.Work) (_ string, err error) {
		if item, err = work(w); err != nil || receiptID(ctx) == "" {
			return "", err
		}
		return e.store.PackAnswer(item)
	})
	if err == nil && repeat {
		return e.store.ReadAnswer(ctx, answer)
	}
	return item, err
}
