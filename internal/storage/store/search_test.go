package store

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/stages"
)

func TestAWordIsRareByHowManyItemsHaveItWhereverTheyStand(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		// The newest 300 are from Acme, and one more than rare words may pick are in the north.
		fill := fmt.Sprintf(`INSERT INTO search_texts (%s)
			WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
			SELECT 'item ' || (900000 - n), 'invoices', 1, 1, 'invoice ' || CASE WHEN n <= 300 THEN 'acme' ELSE '' END
				|| CASE WHEN n %% 2 = 1 THEN ' north' ELSE '' END FROM numbers`, searchTextColumns, 2*mostRare+1)
		commit(t, s, func(tx *Tx) error { return tx.exec(ctx, fill) })
		for search, isRare := range map[string]bool{
			"acme": true, "invoice acme": true, "nobody": true, "north": false, "invoice": false,
		} {
			require.Equal(t, isRare, must(s.PlanSearch(ctx, &stages.Process{Name: "invoices"}, search)).Rare, search)
		}
		require.True(t, must(s.PlanSearch(ctx, &stages.Process{Name: "orders"}, "invoice")).Rare)
		if s.Shared() {
			require.Equal(t, []string{"invoice"}, must(s.commonWords(ctx, []string{"invoice", "nobody"})))
			require.Empty(t, must(s.commonWords(ctx, []string{"invoice", "acme"})), "the index must be asked for one")
		}
	})
}
