package store

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/stagework/stagework/schemas"
)

// Count is [Reader.CountByState], from the counters wherever they can tell.
func (r Reader) Count(ctx context.Context, q Query) (map[schemas.State]int, error) {
	rest := q
	rest.State, rest.Stage, rest.StageNames, rest.Hold = nil, "", nil, ""
	if !reflect.DeepEqual(rest, Query{Process: q.Process}) {
		return r.CountByState(ctx, q)
	}
	counters, err := r.Counters(ctx, q.Process)
	counts, states := map[schemas.State]int{}, q.states()
	for _, c := range counters {
		isInState := states == nil || slices.Contains(states, string(c.State))
		isAtStage := q.Stage == "" || slices.Contains(q.stages(), c.Stage)
		if isInState && isAtStage && (q.Hold == "" || q.Hold == c.Detail) {
			counts[c.State] += c.Items
		}
	}
	return counts, err
}

// CountEnded counts the items that are in a finished state, and have come to it since a time. It stops at most.
func (r Reader) CountEnded(
	ctx context.Context, process string, state schemas.State, since time.Time, most int,
) (int, error) {
	query := `SELECT COUNT(*) FROM (SELECT 1 FROM items` + r.store.dialect.using("items_by_end") +
		` WHERE process = ? AND state = ? AND finished_at >= ? AND finished_at <> 0
		ORDER BY finished_at LIMIT ?) AS ended`
	var n int
	err := r.get(ctx, &n, query, process, string(state), At(since), most)
	return n, err
}
