package dispatch

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// Report ends an attempt, and returns the item as the report left it. A repeat gets the same answer.
func (s *Service) Report(ctx context.Context, claimID string, report schemas.Report) (schemas.Item, error) {
	result, err := s.report(ctx, claimID, report, nil)
	return s.batches.Answer(ctx, result.item, err)
}

// ReportAndClaim is Report for a bot that asks for its next claim with it, which saves a request and a commit.
// If no item is to be had at once, or the request has a fault, the answer is empty, and the bot claims as usual.
func (s *Service) ReportAndClaim(
	ctx context.Context, claimID string, report schemas.Report,
) (schemas.ClaimResult, error) {
	next := s.nextWish(ctx, claimID, report.Next)
	result, err := s.report(ctx, claimID, report, next)
	if err != nil {
		return schemas.ClaimResult{}, err
	}
	s.batches.Settle(ctx, result.item)
	switch {
	case result.next != nil:
		return s.granted(ctx, result.next)
	case result.isRepeat && next != nil:
		return s.nextAgain(ctx, next.Claim.ID)
	}
	return schemas.ClaimResult{}, nil
}

// nextWish returns nil for a claim that cannot be granted with a report.
func (s *Service) nextWish(ctx context.Context, reportedID string, given *schemas.ClaimRequest) *wish {
	if given == nil {
		return nil
	}
	request := *given
	// A repeat of the report must find the claim that the first has got.
	request.ID = cmp.Or(request.ID, uuid.NewSHA1(uuid.Nil, []byte("after "+reportedID)).String())
	next, err := s.checkRequest(ctx, request)
	if err != nil || s.mayHandOut(next.Claim) != nil {
		return nil
	}
	s.meet(next)
	if next, _, err = s.undrained(ctx, next); err != nil {
		return nil
	}
	return &next
}

// nextAgain gives a repeated report the claim that the first one got, if that still holds its item.
func (s *Service) nextAgain(ctx context.Context, id string) (schemas.ClaimResult, error) {
	claim, err := s.store.Claim(ctx, id)
	if err != nil || claim == nil {
		return schemas.ClaimResult{}, err
	}
	result, err := s.claimAgain(ctx, claim)
	if steps.Refusal(err) {
		return schemas.ClaimResult{}, nil
	}
	return result, err
}

// reported is the item as a report has left it, and the one that the same transaction has granted, if any.
type reported struct {
	item, next *stages.Item
	// hasDrafts is set if the attempt had added children.
	hasDrafts bool
	isRepeat  bool
}

// report locks the item, applies the report and commits.
func (s *Service) report(
	ctx context.Context, claimID string, report schemas.Report, next *wish,
) (result reported, err error) {
	claim, err := s.ownClaim(ctx, claimID)
	if err != nil {
		return result, s.refuse(ctx, claim, report.Verb(), err)
	}
	defer s.steps.Hear(claimID)()
	if report, err = s.maskReport(ctx, claim, report); err != nil {
		return result, err
	}
	drafts, err := s.draftChildren(ctx, claim, report.Children())
	if err != nil {
		return result, err
	}
	var gates []schemas.StageRef
	if next != nil && drafts.IsEmpty() {
		gates = next.stages
	}
	err = s.batches.PastDrafts(ctx, func() error {
		return s.steps.DoAtGates(ctx, gates, func(tx *steps.Tx) (err error) {
			result, err = applyReport(ctx, tx, claim, report, drafts, next)
			return err
		})
	})
	s.steps.DropAhead(ctx, claimID, drafts, err)
	if errors.Is(err, schemas.ErrNotHeld) {
		return s.answerLate(ctx, claimID, report.Verb(), err)
	}
	if err != nil {
		return result, err
	}
	s.lastClaim.Store(time.Now().UnixMilli())
	if result.hasDrafts {
		_ = s.batches.Follow(ctx, claimID) // or else the outbox does
	}
	return result, nil
}

func applyReport(
	ctx context.Context, tx *steps.Tx, claim *store.Claim, report schemas.Report, drafts steps.Drafts, next *wish,
) (reported, error) {
	// This read comes first, so that the writes of the report and of the claim go to the database together.
	if next != nil {
		if err := requireUnused(ctx, tx, next.Claim.ID); errors.Is(err, errGranted) {
			next = nil
		} else if err != nil {
			return reported{}, err
		}
	}
	item, err := lockClaimed(ctx, tx, claim)
	if err != nil {
		return reported{}, err
	}
	result := reported{hasDrafts: item.Ledger.Lease.HasDrafts() || !drafts.IsEmpty()}
	if result.item, err = tx.Report(ctx, item, claim.ID, report, drafts); err != nil {
		return reported{}, err
	}
	// Children, and a parent that may now go on, must be in line before the next claim is decided.
	childHasEnded := item.ParentID != "" && result.item.State.Finished()
	hasFamily := result.hasDrafts || result.item.State == schemas.Waiting || childHasEnded
	if next != nil && !hasFamily {
		result.next, err = grantNext(ctx, tx, *next)
	}
	return result, err
}

// grantNext returns nil rather than a refusal, since the report counts whatever becomes of the claim.
func grantNext(ctx context.Context, tx *steps.Tx, next wish) (*stages.Item, error) {
	for _, ref := range next.stages {
		if empty, err := tx.IsEmpty(ctx, ref); err != nil {
			return nil, err
		} else if empty {
			continue
		}
		item, verdict, err := tx.Grant(ctx, ref, next.Claimer)
		if steps.Refusal(err) {
			return nil, nil
		}
		if item != nil || err != nil || verdict.Reason == "" {
			return item, err
		}
	}
	return nil, nil
}

// answerLate answers a report whose claim has ended: a repeat as the first time, and any other with the refusal.
func (s *Service) answerLate(ctx context.Context, claimID, verb string, refusal error) (reported, error) {
	claim, err := s.ownClaim(ctx, claimID)
	if err != nil {
		return reported{}, err
	}
	if claim.Verb == "" || claim.Verb != verb {
		return reported{}, s.refuse(ctx, claim, verb, refusal)
	}
	item, err := s.store.ReadAnswer(ctx, claim.Answer)
	return reported{item: item, isRepeat: true}, err
}
