package dispatch

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/stagework/stagework/internal/core/access"
	"github.com/stagework/stagework/internal/core/batches"
	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// AddChildren adds drafts under a claim. They become items if its attempt completes.
func (s *Service) AddChildren(
	ctx context.Context, claimID string, children schemas.NewChildren,
) (schemas.AddedChildren, error) {
	claim, err := s.ownClaim(ctx, claimID)
	if err != nil {
		return schemas.AddedChildren{}, err
	}
	defer s.steps.Hear(claimID)()
	// A repeat is known before it has stored any drafts.
	if receipt, err := batches.FirstAnswer(ctx, s.store.Reader); err != nil {
		return schemas.AddedChildren{}, err
	} else if receipt != nil {
		return schemas.AddedChildren{IDs: strings.Fields(receipt.Answer)}, nil
	}
	mask, _, err := s.maskOf(ctx, claim)
	if err != nil {
		return schemas.AddedChildren{}, err
	}
	drafts, err := s.draftChildren(ctx, claim, mask.Children(children.Items))
	if err != nil {
		return schemas.AddedChildren{}, err
	}
	ids, _, err := s.batches.Once(ctx, func(tx *steps.Tx) (string, error) {
		item, err := lockClaimed(ctx, tx, claim)
		if err != nil {
			return "", err
		}
		_, ids, err := tx.AddChildren(ctx, item, claimID, drafts)
		return strings.Join(ids, " "), err
	})
	s.steps.DropAhead(ctx, claimID, drafts, err)
	return schemas.AddedChildren{IDs: strings.Fields(ids)}, err
}

// draftChildren makes the drafts of a request, and stores all but their last page.
// It makes none for a claim that has ended, which the step then refuses.
func (s *Service) draftChildren(
	ctx context.Context, claim *store.Claim, children []schemas.NewItem,
) (steps.Drafts, error) {
	if len(children) == 0 {
		return steps.Drafts{}, nil
	}
	// A bot's own choice of process must be within its scope. A stage's `into` is the designer's.
	for _, child := range children {
		if err := access.From(ctx).Reach(child.Process); child.Process != "" && err != nil {
			return steps.Drafts{}, err
		}
	}
	parent, err := s.store.Item(ctx, claim.ItemID)
	if errors.Is(err, schemas.ErrNotFound) || (err == nil && parent.Ledger.Lease.ClaimID != claim.ID) {
		return steps.Drafts{}, nil
	} else if err != nil {
		return steps.Drafts{}, err
	}
	if err := s.mayAddChildren(ctx, parent, children); err != nil {
		return steps.Drafts{}, err
	}
	drafts, err := s.steps.DraftChildren(ctx, s.store.Reader, parent, claim.ID, children)
	if err != nil {
		return steps.Drafts{}, err
	}
	return s.steps.StoreAhead(ctx, parent.ID, claim.ID, drafts)
}

// mayAddChildren holds a token to its stages. Beyond them go only the children that the stage's `into` or `join`
// expects, by the way that the designer gave them.
func (s *Service) mayAddChildren(ctx context.Context, parent *stages.Item, children []schemas.NewItem) error {
	caller := access.From(ctx)
	if len(caller.Stages) == 0 {
		return nil
	}
	own, err := s.catalog.ReadVersion(ctx, s.store.Reader, parent.Process, parent.Version)
	if err != nil {
		return err
	}
	stage := own.Stage(parent.Stage)
	into, expectsChildren := cmp.Or(stage.Into, parent.Process), stage.Into != "" || stage.Join != ""
	type way struct{ process, skipUntil string }
	allowed := map[way]bool{{process: into}: expectsChildren}
	for _, child := range children {
		asked := way{cmp.Or(child.Process, into), child.SkipUntil}
		if allowed[asked] {
			continue
		}
		process, err := s.catalog.ReadLatest(ctx, s.store.Reader, asked.process)
		if err != nil {
			return err
		}
		after := ""
		if asked.process == parent.Process {
			after = parent.Stage
		}
		if err := caller.MayAdd(process, after, asked.skipUntil); err != nil {
			return err
		}
		allowed[asked] = true
	}
	return nil
}
