package store

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/schemas"
)

func TestEveryTableOfAProcessIsClearedWithItOrKeptOnPurpose(t *testing.T) {
	known := []string{
		"items", "rare_tags", "search_texts", "item_keys", // empty by then
		"audit", "tokens", "sources", // kept
	}
	for _, table := range recordTables {
		known = append(known, table.name)
	}
	const query = `SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
		WHERE t.type = 'table' AND c.name = 'process'`
	require.ElementsMatch(t, known, must(list[string](t.Context(), open(t, sqliteFile(t)).Reader, query)))
}

func TestTheRecordsOfARemovedProcessFollowIt(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		fillEveryTable(t, s)
		left := func() (names []string) {
			for _, table := range recordTables {
				if must(first[string](ctx, s.Reader, "SELECT process FROM "+table.name+" WHERE process = 'invoices'")) != nil {
					names = append(names, table.name)
				}
			}
			return names
		}
		before := left()
		require.NoError(t, s.ClearRemoved(ctx, "invoices"))
		require.Equal(t, before, left(), "it has not been removed")
		require.True(t, slices.Contains(before, "claims"))

		commit(t, s, func(tx *Tx) error { return tx.RemoveProcess(ctx, "invoices") })
		require.NotNil(t, must(s.Message(ctx, LaneRemoval, "invoices")))
		require.NoError(t, s.ClearRemoved(ctx, "invoices"))
		require.Empty(t, left())
		require.True(t, must(s.HasKnownRows(ctx, "orders")))
	})
}

func TestItemsOfFormat1AreFoundByTheirVersion(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		first, second := newItem("a"), newItem("b")
		first.Version, second.Version = 1, 2
		add(t, s, first, second)
		commit(t, s, func(tx *Tx) error { return tx.exec(ctx, `UPDATE items SET version = 0`) })
		require.Equal(t, []VersionCount{{1, 1, first.Stage}, {2, 1, first.Stage}},
			must(s.CountByVersion(ctx, "invoices", schemas.List{string(first.State)})))
		query := Query{Process: "invoices", Filter: schemas.Filter{Version: "2"}}
		require.Equal(t, []string{second.ID}, must(s.ListIDs(ctx, query, 9)))
	})
}
