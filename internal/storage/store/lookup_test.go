package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/testing/testdb"
	"github.com/stagework/stagework/schemas"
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
			read := rowsRead(t, tx, index)
			require.Positive(t, read, index)
			require.Less(t, read, stored/100, index)
		}
		return nil
	})
}

func TestPostgresReadsOnlyTheMessagesClaimsAndTagsThatAreAskedFor(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), open(t, testdb.URL(t))
	const stored = 2000
	series := fmt.Sprintf(` FROM generate_series(1, %d) AS n`, stored)
	commit(t, s, func(tx *Tx) error {
		return tx.execAll(ctx,
			bound(`INSERT INTO outbox SELECT 'later', n, n, n, 0, '', ''`+series),
			bound(`INSERT INTO claims SELECT n, n, 'p', 's' || n % 2, '', '', '', n, 0, '', ''`+series),
			bound(`INSERT INTO rare_tags SELECT n, n, 'p', 's'`+series))
	})
	commit(t, s, func(tx *Tx) error {
		taken := must(tx.TakeMessages(ctx, LaneLater, []string{"7", "70", "none"}, time.Now()))
		require.Len(t, taken, 2)
		require.NoError(t, tx.FinishMessages(ctx, LaneLater, taken))
		require.Nil(t, must(tx.Message(ctx, LaneLater, "70")))
		require.Less(t, rowsRead(t, tx, "outbox", "outbox_pkey", "outbox_due"), stored/100)

		third := must(tx.NthLatestClaim(ctx, "p", []string{"s0", "s1"}, 3, time.Time{}))
		require.Equal(t, Millis(stored-2), At(third))
		require.Equal(t, []int64{stored - 1, stored}, must(tx.ClaimTimes(ctx, "p", []string{"s0", "s1"}, time.Time{}, 2)))
		require.Less(t, rowsRead(t, tx, "claims", "claims_by_time"), stored/100)

		var pick Pick
		pick.Process, pick.Stage, pick.Tags = "p", "s", []string{"7", "70"}
		query := tx.line(pick, schemas.Pending, byRank).withRareTag()
		require.NoError(t, tx.execAll(ctx, query))
		require.Less(t, rowsRead(t, tx, "rare_tags", "rare_tags_pkey", "rare_tags_by_tag"), stored/100)
		return nil
	})
}

// rowsRead counts what the transaction has read of these tables and indexes.
func rowsRead(t *testing.T, tx *Tx, relations ...string) (total int) {
	for _, relation := range relations {
		var read int
		const query = `SELECT pg_stat_get_xact_tuples_returned(CAST(? AS regclass))`
		require.NoError(t, tx.get(t.Context(), &read, query, relation))
		total += read
	}
	return total
}
