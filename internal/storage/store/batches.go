package store

import (
	"context"
	"slices"
	"time"

	"github.com/stagework/stagework/schemas"
)

// BatchState is how far a batch of drafts has come.
type BatchState string

// A batch is open while drafts are added. One commit then decides for all of them, and they follow.
const (
	BatchOpen      BatchState = "open"
	BatchCommitted BatchState = "committed"
	BatchDiscarded BatchState = "discarded"
	BatchDone      BatchState = "done"
	// BatchWorkedOff is a done import none of whose items is left to work on.
	BatchWorkedOff BatchState = "worked off"
)

// Batch is drafts that become items together: an import, or the children of one attempt or split.
type Batch struct {
	ID       string
	Process  string
	ParentID string `db:"parent_id"`
	State    BatchState
	// Digest identifies an import's file, and Owner the engine that reads it.
	Digest, Owner string
	Version       int
	Items         int
	// The ids of its items lie from FirstID to LastID.
	FirstID   string `db:"first_id"`
	LastID    string `db:"last_id"`
	TouchedAt Millis `db:"touched_at"`
	// Result is an import's packed result.
	Result string
	// Unfinished lists the requests that have stored only some of their drafts. Those never become items.
	Unfinished Names
}

// IsSealed reports whether its result is encrypted.
func (b *Batch) IsSealed() bool { return isSealed(b.Result) }

// Include counts an item in.
func (b *Batch) Include(id string) {
	if b.Items++; b.FirstID == "" || id < b.FirstID {
		b.FirstID = id
	}
	b.LastID = max(b.LastID, id)
}

// Batch returns nil if there is no such batch.
func (r Reader) Batch(ctx context.Context, id string) (*Batch, error) {
	return first[Batch](ctx, r, `SELECT * FROM batches WHERE id = ?`, clean(id))
}

// LockBatch is Batch for a transaction that will change it.
func (tx *Tx) LockBatch(ctx context.Context, id string) (*Batch, error) {
	return first[Batch](ctx, tx.Reader, `SELECT * FROM batches WHERE id = ?`+tx.store.dialect.lock, id)
}

// BatchByDigest finds the import of a file, or nil.
func (r Reader) BatchByDigest(ctx context.Context, process, digest string) (*Batch, error) {
	return first[Batch](
		ctx,
		r,
		`SELECT * FROM batches WHERE process = ? AND digest = ? AND digest <> ''`,
		process,
		digest,
	)
}

// OpenImports lists the imports that are being read, or were when their engine died.
func (r Reader) OpenImports(ctx context.Context) ([]Batch, error) {
	// The || keeps the planner from the index of all imports, of which a source makes very many.
	return list[Batch](ctx, r, `SELECT * FROM batches WHERE state = 'open' AND parent_id || '' = ''`)
}

// IsPromotingImport reports whether the drafts of a committed import are becoming items just now.
// One that has failed at that does not count, so that nothing waits for it for long.
func (r Reader) IsPromotingImport(ctx context.Context) (bool, error) {
	const query = `SELECT ref FROM outbox CROSS JOIN batches
		WHERE lane = ? AND tries = 0 AND id = ref AND state || '' = 'committed' AND parent_id || '' = '' LIMIT 1`
	return r.exists(ctx, query, string(LaneBatch))
}

// Imports lists a process's committed imports before the one with the given id, or the newest.
func (r Reader) Imports(ctx context.Context, process, before string, limit int) ([]string, error) {
	c := &conditions{terms: []string{"parent_id = ''", "state NOT IN ('open', 'discarded')"}}
	c.add("process = ?", process)
	c.ifSet("id < ?", before)
	query := `SELECT id FROM batches WHERE ` + c.String() + ` ORDER BY id DESC LIMIT ?`
	return list[string](ctx, r.slow(), query, append(c.args, limit)...)
}

// SaveBatch writes a batch.
func (tx *Tx) SaveBatch(ctx context.Context, b *Batch) error {
	const changing = "state, digest, items, first_id, last_id, touched_at, result, unfinished"
	b.TouchedAt = At(time.Now())
	_, err := tx.insert(
		ctx,
		"batches",
		"id, process, parent_id, owner, version, "+changing,
		replacing("id", changing),
		[]any{
			b.ID, b.Process, b.ParentID, b.Owner, b.Version,
			string(b.State), b.Digest, b.Items, b.FirstID, b.LastID, b.TouchedAt, b.Result, b.Unfinished,
		},
	)
	return err
}

// DeleteBatch forgets a batch whose drafts have followed it.
func (tx *Tx) DeleteBatch(ctx context.Context, id string) error {
	if err := tx.exec(ctx, `DELETE FROM duplicates WHERE batch_id = ?`, id); err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM batches WHERE id = ?`, id)
}

// NoteDuplicates records the existing items that rows of an import name.
func (tx *Tx) NoteDuplicates(ctx context.Context, batchID string, itemIDs []string) error {
	var args []any
	for _, id := range itemIDs {
		args = append(args, batchID, id)
	}
	_, err := tx.insert(ctx, "duplicates", "batch_id, item_id", "ON CONFLICT DO NOTHING", args)
	return err
}

// FirstDuplicate returns the oldest of those items, or nil.
func (r Reader) FirstDuplicate(ctx context.Context, batchID string) (*string, error) {
	return first[string](ctx, r, `SELECT item_id FROM duplicates WHERE batch_id = ? ORDER BY item_id LIMIT 1`, batchID)
}

// Drafts returns the ids of a batch's drafts, from the given id on.
func (r Reader) Drafts(ctx context.Context, b *Batch, from string, limit int) ([]string, error) {
	return list[string](ctx, r.slow(), `SELECT id FROM items
		WHERE id >= ? AND id <= ? AND batch_id = ? AND state || '' = 'draft' ORDER BY id LIMIT ?`,
		max(from, b.FirstID), b.LastID, b.ID, limit)
}

// CountChildren counts the children that one batch made, by state.
func (r Reader) CountChildren(ctx context.Context, batchID string) (map[schemas.State]int, error) {
	return r.byState(
		ctx,
		`SELECT state, COUNT(*) AS items FROM items WHERE batch_id = ? AND parent_id <> '' GROUP BY state`,
		batchID,
	)
}

// ClaimedChild returns the id of a child in a batch that a bot holds, or "".
func (r Reader) ClaimedChild(ctx context.Context, batchID string) (string, error) {
	ids, err := list[string](ctx, r,
		`SELECT id FROM items WHERE batch_id = ? AND parent_id <> '' AND state IN ('running', 'overdue') LIMIT 1`, batchID)
	if len(ids) == 0 {
		return "", err
	}
	return ids[0], err
}

// CountDuplicates counts the items that an import's duplicate rows name, by state.
func (r Reader) CountDuplicates(ctx context.Context, batchID string) (map[schemas.State]int, error) {
	return r.byState(
		ctx,
		`SELECT state, COUNT(*) AS items FROM duplicates JOIN items ON id = item_id WHERE duplicates.batch_id = ? GROUP BY state`,
		batchID,
	)
}

func (r Reader) byState(ctx context.Context, query string, args ...any) (map[schemas.State]int, error) {
	groups, err := list[Counter](ctx, r.slow(), query, args...)
	counts := map[schemas.State]int{}
	for _, group := range groups {
		counts[group.State] = group.Items
	}
	return counts, err
}

// draftKind is what the drafts have in common that one update promotes.
type draftKind struct {
	CounterKey
	// Minute is when they were made.
	Minute          int64
	Counted, Sealed bool
}

// pageOfDrafts picks the drafts of a batch from one id to another.
const pageOfDrafts = `id >= ? AND id <= ? AND batch_id = ? AND state || '' = 'draft'`

// Promote turns a page of [Reader.Drafts] into what they were stored to become, without
// reading them. It returns the ids of the others, which need a step of their own.
func (tx *Tx) Promote(ctx context.Context, batchID string, ids []string) ([]string, error) {
	page := []any{ids[0], ids[len(ids)-1], batchID}
	// One update for each kind of draft, of which a page has few. Counting what it has changed is
	// right also when two engines promote the same drafts.
	for left := len(ids); left > 0; {
		kind, err := first[draftKind](ctx, tx.Reader, `SELECT process, next_stage AS stage, next_state AS state,
			detail, late, created_at / 60000 AS minute, counted, body LIKE '!%' AS sealed
			FROM items WHERE `+pageOfDrafts+` AND next_state <> '' ORDER BY id LIMIT 1`, page...)
		if err != nil {
			return nil, err
		}
		if kind == nil {
			return list[string](ctx, tx.Reader, `SELECT id FROM items WHERE `+pageOfDrafts, page...)
		}
		items, err := tx.promoteKind(ctx, page, *kind)
		if err != nil {
			return nil, err
		}
		tx.tally.count(CounterKey{Process: kind.Process, State: schemas.Draft}, -items, 0)
		tx.tally.count(kind.CounterKey, items, 0)
		tx.Announce(StageTopic(kind.Process, kind.Stage))
		left -= items
	}
	return nil, nil
}

func (tx *Tx) promoteKind(ctx context.Context, page []any, kind draftKind) (items int, err error) {
	// The columns swap, so that a row keeps its size and SQLite overwrites it in place.
	const update = `UPDATE items SET state = next_state, stage = next_stage, next_state = state, next_stage = stage
		WHERE ` + pageOfDrafts + ` AND process || '' = ? AND next_stage = ? AND next_state = ?
		AND detail || '' = ? AND late + 0 = ? AND created_at / 60000 = ? AND counted + 0 = ?`
	args := slices.Concat(page, []any{
		kind.Process, kind.Stage, string(kind.State), kind.Detail, flag(kind.Late), kind.Minute, flag(kind.Counted),
	})
	var ended []string
	if kind.State.Finished() {
		ended, err = list[string](ctx, tx.Reader, update+" RETURNING body", args...)
		items = len(ended)
	} else {
		items, err = tx.count(ctx, update, args...)
	}
	if err != nil {
		return 0, err
	}
	return items, tx.countPromoted(kind, items, ended)
}
