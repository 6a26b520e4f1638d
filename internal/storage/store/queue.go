package store

import (
	"context"
	"slices"
	"time"

	"github.com/stagework/stagework/schemas"
)

// Pick says which items a claim may take.
type Pick struct {
	schemas.StageRef
	// Names, if there are any, are all that the stage has been called; see renamed.go.
	Names []string
	// FreeGroup leaves out the items whose one_at_a_time value a claim holds.
	FreeGroup bool
	// InOrder then also leaves out those behind an earlier one of their value; see in_order.go.
	InOrder bool
	Now     time.Time
}

// Head returns the id of the item that is first in line, or "". A deferred item that is due stands
// in line too, whether or not its timer has fired.
func (r Reader) Head(ctx context.Context, p Pick) (string, error) {
	if id, isKnown := r.knownHead(p); isKnown {
		return id, nil
	}
	pending := r.line(p, schemas.Pending, byRank)
	due := r.line(p, schemas.Deferred, byRank).dueOnly()
	if p.Key != "" {
		found, err := r.candidates(ctx, pending.withKey(), due.withKey())
		return byRank.first(found).ID, err
	}
	// Mostly nothing is due, and this one statement gives the answer.
	dueByTime := r.line(p, schemas.Deferred, byTime).dueOnly()
	found, err := r.candidates(ctx, append(pending.front(), dueByTime.longerThan(0, signDue)...)...)
	if err != nil {
		return "", err
	}
	if !signalled(found, signDue) {
		head, err := r.firstOf(ctx, pending, found)
		return head.ID, err
	}
	firstDue, err := r.firstDue(ctx, due, dueByTime)
	if err != nil {
		return "", err
	}
	// The pending items are read last, so that one whose timer fires meanwhile is not missed.
	firstPending, err := r.firstIn(ctx, pending)
	return byRank.first([]candidate{firstDue, firstPending}).ID, err
}

// firstIn returns the first item of a line that its pick may take. The ID is empty if there is none.
func (r Reader) firstIn(ctx context.Context, l line) (candidate, error) {
	found, err := r.candidates(ctx, l.front()...)
	if err != nil {
		return candidate{}, err
	}
	return r.firstOf(ctx, l, found)
}

// firstOf goes on from what a line's front has shown.
func (r Reader) firstOf(ctx context.Context, l line, front []candidate) (candidate, error) {
	if signalled(front, signMore) && !signalled(front, signFiled) {
		behind, err := r.candidates(ctx, l.firstByFiling())
		return l.order.first(append(front, behind...)), err
	}
	return l.order.first(front), nil
}

// firstDue finds the due item of the best rank. No index has the due items in that order. If they are few,
// they are sorted. If they are many, one soon comes by in the order of rank. It widens both looks until one serves.
func (r Reader) firstDue(ctx context.Context, ranked, timed line) (candidate, error) {
	for reach := frontLength; ; reach *= 4 {
		found, err := r.candidates(ctx, append(timed.longerThan(reach, signDue), ranked.notDueFor(reach)...)...)
		switch {
		case err != nil:
			return candidate{}, err
		case !signalled(found, signDue):
			found, err = r.candidates(ctx, timed.sortedByRank()...)
			return byRank.first(found), err
		case !signalled(found, signNotDue):
			return r.firstIn(ctx, ranked)
		}
	}
}

// NextDue returns when the first deferred item that the pick may take is due, or the zero time.
func (r Reader) NextDue(ctx context.Context, p Pick) (time.Time, error) {
	deferred := r.line(p, schemas.Deferred, byTime)
	if p.Key != "" {
		found, err := r.candidates(ctx, deferred.withKey())
		return byTime.first(found).NextRun.Time(), err
	}
	next, err := r.firstIn(ctx, deferred)
	return next.NextRun.Time(), err
}

// Unstaged returns those among the first pending items of a stage that have no workflow yet, in queue order.
func (r Reader) Unstaged(ctx context.Context, process, stage string, among int) ([]string, error) {
	pending := r.line(Pick{StageRef: schemas.StageRef{Process: process, Stage: stage}}, schemas.Pending, byRank)
	var parts []fragment
	for _, half := range pending.halves() {
		parts = append(parts, compose("SELECT * FROM (SELECT id, has_workflow, rank", half,
			"ORDER BY rank, id", bound("LIMIT ?", among), ") AS half"))
	}
	query := compose("SELECT id FROM (", union(parts), "ORDER BY rank, id", bound("LIMIT ?", among),
		") AS head WHERE has_workflow = 0 ORDER BY rank, id")
	return list[string](ctx, r, query.text, query.args...)
}

// Due returns items, with or without a workflow, to which something should have happened by the given time.
func (r Reader) Due(ctx context.Context, staged bool, by time.Time, limit int) ([]string, error) {
	return list[string](
		ctx,
		r,
		`SELECT id FROM items WHERE has_workflow = ? AND wake_at > 0 AND wake_at <= ?
			AND state <> 'draft' ORDER BY wake_at LIMIT ?`,
		flag(staged),
		At(by),
		limit,
	)
}

func (r Reader) candidates(ctx context.Context, parts ...fragment) ([]candidate, error) {
	query := union(parts)
	return list[candidate](ctx, r, query.text, query.args...)
}

func signalled(found []candidate, s sign) bool {
	return slices.ContainsFunc(found, func(c candidate) bool { return c.Sign == s })
}
