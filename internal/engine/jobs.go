package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// task is one command for many items, as a job stores it.
type task struct {
	Query store.Query
	// IDs, if there are any, are sorted, and narrow the query.
	IDs           []string
	Verb          schemas.Verb
	Edit          schemas.Edit
	Options       schemas.ActionOptions
	Actor         string
	Authenticated bool
}

func (t task) command() schemas.Command {
	return schemas.Command{Verb: t.Verb, Edit: t.Edit, Options: t.Options, Actor: t.Actor, Authenticated: t.Authenticated}
}

func (e *Engine) addJob(ctx context.Context, w *steps.Work, t task, sealed bool) (string, error) {
	request, err := e.store.Pack(t, sealed)
	if err != nil {
		return "", err
	}
	job := &store.Job{ID: store.NewID(), CreatedAt: store.At(steps.Now()), Request: request}
	if err := w.AddJob(ctx, job); err != nil {
		return "", err
	}
	return job.ID, w.Post(ctx, store.Message{Lane: store.LaneJob, Ref: job.ID, DueAt: store.At(steps.Now().Add(steps.SafetyNet))})
}

func (e *Engine) resumeJob(ctx context.Context, id string) error {
	_, err := e.runJob(ctx, id)
	return err
}

func (e *Engine) runJob(ctx context.Context, id string) (schemas.BulkResult, error) {
	release, err := e.turns.take(ctx, "job "+id)
	if err != nil {
		return schemas.BulkResult{}, err
	}
	defer release()
	job, err := e.store.Job(ctx, id)
	if err != nil || job == nil {
		return schemas.BulkResult{}, err
	}
	var t task
	if !job.Done {
		err = e.store.Unpack(job.Request, &t)
	}
	for err == nil && !job.Done {
		job, err = e.advanceJob(ctx, job, t)
	}
	if err != nil {
		return schemas.BulkResult{}, err
	}
	return schemas.BulkResult{Changed: job.Changed, Skipped: job.Skipped, Reason: job.Reason}, nil
}

func (e *Engine) nextIDs(ctx context.Context, t task, after string) ([]string, error) {
	if len(t.IDs) == 0 {
		t.Query.After = after
		return e.store.ListIDs(ctx, t.Query, stepPage)
	}
	from, found := slices.BinarySearch(t.IDs, after)
	if found {
		from++
	}
	return t.IDs[from:min(from+stepPage, len(t.IDs))], nil
}

func (e *Engine) advanceJob(ctx context.Context, seen *store.Job, t task) (job *store.Job, err error) {
	ids, err := e.nextIDs(ctx, t, seen.Position)
	if err != nil {
		return nil, err
	}
	var parents []string
	err = e.stepper.DoBulk(ctx, func(w *steps.Work) error {
		if job, err = w.LockJob(ctx, seen.ID); err != nil || job.Done || job.Position != seen.Position {
			return err // another engine has done this batch
		}
		if job.Done = len(ids) == 0; job.Done {
			return w.SaveJob(ctx, job)
		}
		items, err := w.LockItems(ctx, t.Query, ids)
		if err != nil {
			return err
		}
		refusals, err := t.apply(ctx, w, items)
		if err != nil {
			return err
		}
		parents = t.parentsAmong(items)
		result := schemas.BulkResult{Changed: job.Changed, Skipped: job.Skipped, Reason: job.Reason}
		t.count(&result, len(ids), len(items), refusals)
		job.Position, job.Changed, job.Skipped, job.Reason = ids[len(ids)-1], result.Changed, result.Skipped, result.Reason
		return w.SaveJob(ctx, job)
	})
	for i := 0; err == nil && i < len(parents); i++ {
		_, _ = e.tend(ctx, parents[i]) // or else the outbox does
	}
	return job, err
}

// parentsAmong lists the items whose children are cancelled or restarted with them, and those that count these as children.
func (t task) parentsAmong(items []schemas.Item) (ids []string) {
	if action := schemas.Action(t.Verb); action != schemas.ActionCancel && action != schemas.ActionRestart && action != schemas.ActionDelete {
		return nil
	}
	for i := range items {
		if items[i].Ledger.Family.Brood != "" {
			ids = append(ids, items[i].ID)
		}
		ids = append(ids, items[i].ParentID)
	}
	return slices.DeleteFunc(union(ids), func(id string) bool { return id == "" })
}

func (t task) apply(ctx context.Context, w *steps.Work, items []schemas.Item) (refusals []error, err error) {
	if t.Verb != schemas.Verb(schemas.ActionDelete) {
		return w.StepAll(ctx, items, t.command())
	}
	var allowed []*schemas.Item
	for i := range items {
		if refusal := stages.Allow(&items[i], schemas.ActionDelete); refusal != nil {
			refusals = append(refusals, refusal)
		} else {
			allowed = append(allowed, &items[i])
		}
	}
	return refusals, remove(ctx, w, t.Actor, t.Options.Force, allowed...)
}

func (t task) count(result *schemas.BulkResult, named, found int, refusals []error) {
	result.Changed, result.Skipped = result.Changed+found-len(refusals), result.Skipped+len(refusals)
	if len(refusals) > 0 {
		result.Reason = cmp.Or(result.Reason, refusals[0].Error())
	}
	if len(t.IDs) > 0 && found < named {
		result.Skipped += named - found
		result.Reason = cmp.Or(result.Reason, "an id names no item of "+t.Query.Process)
	}
}
