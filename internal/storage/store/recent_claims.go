package store

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// EndedClaims lists the last claims at a stage that have an outcome, under any of its names, newest first.
func (r Reader) EndedClaims(ctx context.Context, process string, names []string, limit int) (all []Claim, err error) {
	query := `SELECT item_id, bot, claimed_at, attempt, outcome, ended_at FROM claims` +
		r.store.dialect.using("claims_by_time") +
		` WHERE process = ? AND stage = ? AND outcome <> '' ORDER BY claimed_at DESC LIMIT ?`
	for _, name := range names {
		claims, err := list[Claim](ctx, r.slow(), query, process, name, limit)
		if err != nil {
			return nil, err
		}
		all = append(all, claims...)
	}
	slices.SortStableFunc(all, func(a, b Claim) int { return cmp.Compare(b.ClaimedAt, a.ClaimedAt) })
	return all[:min(limit, len(all))], nil
}

// ClaimTimes lists when the last claims at a stage were granted after a time, oldest first.
func (r Reader) ClaimTimes(
	ctx context.Context, process string, names []string, after time.Time, limit int,
) ([]int64, error) {
	query := compose(r.latestClaimTimes(process, names, after, limit), bound("LIMIT ?", limit))
	times, err := list[int64](ctx, r.slow(), query.text, query.args...)
	slices.Reverse(times)
	return times, err
}

// LastClaims lists when the last claims under one name of a stage began, and when and how they ended.
func (r Reader) LastClaims(ctx context.Context, process, stage string, limit int) ([]Claim, error) {
	query := `SELECT claimed_at, ended_at, outcome FROM claims` + r.store.dialect.using("claims_by_time") +
		` WHERE process = ? AND stage = ? ORDER BY claimed_at DESC LIMIT ?`
	return list[Claim](ctx, r, query, process, stage, limit)
}
