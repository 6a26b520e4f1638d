package store

import "context"

// KnownRow says that an import has brought a row to a process without a key.
type KnownRow struct {
	Digest  int64
	BatchID string `db:"batch_id"`
	// Copies is how often the row stood in that import's file.
	Copies int
}

// AddKnownRows is quickest in the order of the digests. The rows count once their batch is committed.
func (tx *Tx) AddKnownRows(ctx context.Context, process string, rows []KnownRow) error {
	var args []any
	for _, row := range rows {
		args = append(args, process, row.Digest, row.BatchID, int64(row.Copies))
	}
	_, err := tx.insert(ctx, "known_rows", "process, digest, batch_id, copies", "", args)
	return err
}

// HasKnownRows reports whether a process has any.
func (r Reader) HasKnownRows(ctx context.Context, process string) (bool, error) {
	return r.exists(ctx, `SELECT batch_id FROM known_rows WHERE process = ? LIMIT 1`, process)
}

// KnownRows finds the committed imports that have brought rows with these digests, of which there must be some.
func (r Reader) KnownRows(ctx context.Context, process string, digests []int64) ([]KnownRow, error) {
	query := lookUp(&r.store.dialect, "k.digest", digests, func(isWanted fragment) fragment {
		return compose("SELECT k.digest, k.batch_id, k.copies FROM known_rows k WHERE", isWanted, bound(`AND k.process = ?
			AND (SELECT state FROM batches WHERE id = k.batch_id) NOT IN ('open', 'discarded')`, process))
	})
	return list[KnownRow](ctx, r.slow(), query.text, query.args...)
}
