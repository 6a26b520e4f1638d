package processes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stagework/stagework/internal/core/access"
	"github.com/stagework/stagework/internal/core/outbox"
	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// removalRounds is how often a removal deletes the items that have come while it was under way.
const removalRounds = 5

var errHasItems = errors.New("the process has items")

// RemovalHandler deletes the records of removed processes, where the request has not.
func (s *Service) RemovalHandler() outbox.Handler {
	return outbox.Handler{
		Lane: store.LaneRemoval, Workers: 1, Handle: outbox.ByRef(s.store.ClearRemoved), LongestPause: 10 * time.Second,
	}
}

// Remove deletes a process with its versions, keys and records. With force its items go too, in any state.
// The audit log stays.
func (s *Service) Remove(ctx context.Context, name string, force bool) (schemas.Removal, error) {
	latest, err := s.catalog.Latest(ctx, name)
	if err != nil {
		return schemas.Removal{}, err
	}
	removal := schemas.Removal{Process: name}
	if removal.Warnings, err = s.checkRemoval(ctx, latest, force); err != nil {
		return removal, err
	}
	// A caller who leaves must not leave half of the items.
	ctx = context.WithoutCancel(ctx)
	entry := schemas.AuditEntry{
		ID: store.NewID(), At: steps.Now(), Actor: access.From(ctx).Actor, Action: "process.remove", Process: name,
	}
	for range removalRounds {
		if force {
			if err := s.deleteItems(ctx, &entry); err != nil {
				return removal, err
			}
		}
		err = s.steps.Do(ctx, func(tx *steps.Tx) (err error) {
			removal.Versions, err = removeEmpty(ctx, tx, entry)
			return err
		})
		if !errors.Is(err, errHasItems) {
			break
		}
	}
	if errors.Is(err, errHasItems) {
		return removal, schemas.ErrWrongState.Withf(
			"items are being added to %s; stop what adds them, and try again", name)
	} else if err != nil {
		return removal, err
	}
	removal.Items = entry.Parts
	return removal, s.store.ClearRemoved(ctx, name)
}

// checkRemoval refuses before anything is deleted. It returns the warnings for a removal that may go ahead.
func (s *Service) checkRemoval(ctx context.Context, latest *stages.Process, force bool) (warnings []string, err error) {
	name := latest.Name
	counts, err := s.store.CountByState(ctx, store.Query{Process: name})
	if err != nil {
		return nil, fmt.Errorf("count the items: %w", err)
	}
	items := 0
	for _, count := range counts {
		items += count
	}
	switch {
	case counts[schemas.Draft] > 0:
		return nil, schemas.ErrWrongState.Withf("an import or a bot is adding items to %s; wait until it ends", name)
	case items > 0 && !force:
		return nil, schemas.ErrWrongState.Withf(
			"%s has items (%d); with force they are deleted too, with their timelines and files", name, items)
	}
	isFed, err := s.isFedByAnother(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case isFed && !force:
		return nil, schemas.ErrWrongState.Withf(
			"another process has `into: %s`, and could make no more children; change that first, or use force", name)
	case isFed:
		warnings = append(warnings, fmt.Sprintf("another process has `into: %s`, and can make no more children", name))
	}
	if _, isLocal := s.catalog.Local(name); isLocal {
		warnings = append(warnings, "the engine was started with this process's file; "+
			"take that off the command line, or the next start applies it again")
	}
	return warnings, s.checkNoneIsKept(ctx, latest)
}

func (s *Service) isFedByAnother(ctx context.Context, name string) (isFed bool, err error) {
	feeds := func(stage *stages.Stage) bool { return stage.Into == name }
	err = s.catalog.Each(access.AsSystem(ctx), func(other *stages.Process) error {
		isFed = isFed || (other.Name != name && slices.ContainsFunc(other.Stages, feeds))
		return nil
	})
	return isFed, err
}

func (s *Service) checkNoneIsKept(ctx context.Context, latest *stages.Process) error {
	keepsItems := func(version *stages.Process) bool { return version.KeepAtLeast > 0 }
	if !slices.ContainsFunc(slices.Collect(latest.Versions()), keepsItems) {
		return nil
	}
	return s.eachItem(ctx, store.Query{Process: latest.Name}, func(item *stages.Item) error {
		if refusal, kept := errors.AsType[*schemas.Error](latest.CheckRetention(item, steps.Now())); kept {
			return refusal.In(fmt.Sprintf("%s cannot be removed while it has item %s", latest.Name, item.ID))
		}
		return nil
	})
}

// deleteItems keeps the removal's entry in the audit log in step, so that it is true after a crash too.
func (s *Service) deleteItems(ctx context.Context, entry *schemas.AuditEntry) error {
	query := store.Query{Process: entry.Process, Filter: schemas.Filter{State: stages.AdmittedStates()}}
	// A transaction may run twice, so each page is counted under its first item.
	pages := map[string]int{}
	return s.batches.InPages(ctx, query, func(tx *steps.Tx, items []stages.Item) error {
		if len(items) == 0 {
			return nil
		}
		page, ids := make([]*stages.Item, len(items)), make([]string, len(items))
		for i := range items {
			page[i], ids[i] = &items[i], items[i].ID
			if err := discardDrafts(ctx, tx, page[i]); err != nil {
				return err
			}
		}
		// Or else an add to a new process of the name would be answered with the old item, and add nothing.
		if err := tx.DeleteReceiptsOf(ctx, ids); err != nil {
			return fmt.Errorf("delete the answers about its items: %w", err)
		}
		entry.Parts += len(items) - pages[items[0].ID]
		pages[items[0].ID] = len(items)
		entry.Subject = fmt.Sprintf("begun, with force; items deleted so far: %d", entry.Parts)
		if err := tx.SaveAudit(ctx, *entry); err != nil {
			return fmt.Errorf("record the removal: %w", err)
		}
		return tx.Remove(ctx, steps.Removal{Actor: entry.Actor, PartOf: entry.ID}, page...)
	})
}

// discardDrafts drops the children that an item has begun to make, which would keep their keys for ever.
func discardDrafts(ctx context.Context, tx *steps.Tx, item *stages.Item) error {
	if lease := item.Ledger.Lease; lease.HasDrafts() {
		return tx.EndBatch(ctx, lease.ClaimID, false)
	}
	if split := item.Ledger.Family.Split; split != "" {
		return tx.EndBatch(ctx, split, false)
	}
	return nil
}

// removeEmpty returns how many versions the process had.
func removeEmpty(ctx context.Context, tx *steps.Tx, entry schemas.AuditEntry) (int, error) {
	name := entry.Process
	if err := tx.LockProcesses(ctx); err != nil {
		return 0, err
	}
	latest, err := tx.Latest(ctx, name)
	if err != nil {
		return 0, err
	}
	has, err := hasItems(ctx, tx.Reader, name)
	if err != nil {
		return 0, err
	}
	imports, err := tx.OpenImports(ctx)
	if err != nil {
		return 0, err
	}
	if has || slices.ContainsFunc(imports, func(batch store.Batch) bool { return batch.Process == name }) {
		return 0, errHasItems
	}
	entry.Subject = fmt.Sprintf("at version %d; items deleted: %d; all its keys are freed", latest.Version, entry.Parts)
	return latest.Version, errors.Join(
		tx.RemoveProcess(ctx, name),
		tx.Post(ctx, store.Message{Lane: store.LaneSchedules, Ref: name, DueAt: store.At(steps.Now())}),
		tx.SaveAudit(ctx, entry),
	)
}
