package store

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/testing/testdb"
)

func TestPostgresReadsOnlyTheKeysAndRowsThatAreAskedFor(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), open(t, testdb.URL(t))
	const stored = 2000
	commit(t, s, func(tx *Tx) error {
		return tx.execAll(ctx,
			bound(fmt.Sprintf(`INSERT INTO taken_keys SELECT 'p', n, 0, n, n FROM generate_series(1, %d) AS n`, stored)),
			bound(fmt.Sprintf(`INSERT INTO known_rows SELECT 'p', n, 'b', 1 FROM generate_series(1, %d) AS n`, stored)))
	})
	commit(t, s, func(tx *Tx) error {
		rows := must(tx.lockKeyRows(ctx, "p", []string{"7", "70", "7", "none"}))
		require.Len(t, rows, 2)
		require.Equal(t, []string{"7", "70"}, []string{rows[0].Likeness, rows[1].Likeness})
		must(tx.KnownRows(ctx, "p", []int64{7, 70, -1}))
		for _, index := range []string{"taken_keys_pkey", "known_rows_pkey"} {
			var read int
			require.NoError(t, tx.get(ctx, &read, `SELECT pg_stat_get_xact_tuples_returned(CAST(? AS regclass))`, index))
			require.Positive(t, read, index)
			require.Less(t, read, stored/100, index)
		}
		return nil
	})
}
