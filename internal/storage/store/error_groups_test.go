package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

func failingAt(stage, code, message string) func(*stages.Item) {
	return func(item *stages.Item) {
		item.State, item.Stage, item.FinishedAt, item.Data["vendor"] = schemas.Failed, stage, now, "Acme"
		item.Error = &schemas.Failure{Type: schemas.BusinessError, Code: code, Message: message, Stage: stage}
	}
}

func commonErrors(t *testing.T, s *Store) []schemas.ErrorGroup {
	return must(s.CommonErrors(t.Context(), &stages.Process{Name: "invoices"}, 5))
}

// errorCounts also holds each group to its list, and the counters to the rows.
func errorCounts(t *testing.T, s *Store) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for _, group := range commonErrors(t, s) {
		filter := schemas.Filter{State: schemas.List{"failed"}, ErrorGroup: group.Group}
		require.Len(t, must(s.List(t.Context(), Query{Process: "invoices", Filter: filter}, 100)), group.Count)
		counts[group.Group] = group.Count
	}
	require.Zero(t, must(s.MendCounters(t.Context())))
	return counts
}

func TestErrorsAreGroupedByCodeOrElseByTheMessageWithoutItsValues(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *Store) {
		corrected := newItem("a", failingAt("post", "", "Acme has no order 17"))
		add(t, s, corrected,
			newItem("b", failingAt("post", "", "Acme has no order 18")),
			newItem("c", failingAt("check", "", "Acme has no order 19")),
			newItem("d", failingAt("post", "locked", "closed since 3 May")),
			newItem("e", failingAt("pay", "locked", "in use")))
		want := map[string]int{"… has no order …": 3, "locked": 2}
		require.Equal(t, want, errorCounts(t, s))
		groups := commonErrors(t, s)
		require.Equal(t, []string{"post", "check"}, groups[0].Stages)
		require.Equal(t, "in use", groups[1].Message)

		commit(t, s, editing(t, corrected.ID, func(item *stages.Item) { item.Data = schemas.Data{"vendor": "Bolt"} }))
		require.Equal(t, want, errorCounts(t, s), "an item stays with its kind when its data is corrected")
	})
}

func TestAnItemThatFailsTwiceHasEndedOnce(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *Store) {
		item := newItem("a", failing("no route"))
		add(t, s, item, newItem("b"))
		commit(t, s, editing(t, item.ID, func(item *stages.Item) { item.FinishedAt = now.Add(time.Minute) }))
		require.Equal(t, 1, must(s.CountEnded(t.Context(), "invoices", schemas.Failed, now, 5)))
		require.Zero(t, must(s.CountEnded(t.Context(), "invoices", schemas.Failed, now.Add(time.Hour), 5)))
	})
}
