package store

import (
	"context"
	"slices"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// A taken key has a row under each of its likenesses. The rows of one likeness have seats, and as long as there
// are any, one has seat 0. So a key that gets seat 0 has no kin, and most keys are taken by one insert.

const keyColumns = "process, likeness, seat, identity, item_id"

// KeyHolder is the item that has a key. Its State is empty if it has been deleted, or is not stored yet.
type KeyHolder struct {
	ItemID  string `db:"item_id"`
	State   schemas.State
	BatchID string `db:"batch_id"`
}

// KeyFind is the taken key that is closest to a new one.
type KeyFind = stages.KeyFind[KeyHolder]

type keyRow struct {
	KeyHolder
	Likeness, Identity string
	Seat               int64
}

// TakeKeys gives a process's items their keys. It returns, by id, what those of them have met whose key has kin.
// An item whose key is the same as another does not get it. Of two such items, the first does.
func (tx *Tx) TakeKeys(ctx context.Context, process *stages.Process, items ...*stages.Item) (map[string]KeyFind, error) {
	var (
		wanting    []*stages.Item
		likenesses []string
		args       []any
	)
	for _, item := range items {
		if !item.Ledger.Place.HoldsKey {
			continue
		}
		wanting = append(wanting, item)
		for _, likeness := range stages.Likenesses(item.Ledger.Identity) {
			likenesses = append(likenesses, likeness)
			args = append(args, process.Name, likeness, int64(0), item.Ledger.Identity, item.ID)
		}
	}
	seated, err := tx.insert(ctx, "taken_keys", keyColumns, "ON CONFLICT DO NOTHING", args)
	if err != nil || seated == len(likenesses) {
		return nil, err
	}
	rows, err := tx.lockKeyRows(ctx, process.Name, likenesses)
	if err != nil {
		return nil, err
	}
	return tx.settleKeys(ctx, process, wanting, rows)
}

// lockKeyRows reads after it has locked, so that it sees what it has waited for.
// It does both again if a seat 0 has come between them.
func (tx *Tx) lockKeyRows(ctx context.Context, process string, likenesses []string) ([]keyRow, error) {
	for tx.store.dialect.shared {
		locked := map[string]bool{}
		for some := range slices.Chunk(slices.Sorted(slices.Values(likenesses)), 512) {
			query := lookUp(&tx.store.dialect, "likeness", cleanAll(some), func(isWanted fragment) fragment {
				return compose("SELECT likeness FROM taken_keys WHERE", isWanted,
					bound("AND process = ? AND seat = 0", process), tx.store.dialect.lock)
			})
			found, err := list[string](ctx, tx.Reader, query.text, query.args...)
			if err != nil {
				return nil, err
			}
			for _, likeness := range found {
				locked[likeness] = true
			}
		}
		rows, err := tx.keyRows(ctx, process, likenesses)
		if err != nil || !slices.ContainsFunc(rows, func(row keyRow) bool { return row.Seat == 0 && !locked[row.Likeness] }) {
			return rows, err
		}
	}
	return tx.keyRows(ctx, process, likenesses)
}

func (r Reader) keyRows(ctx context.Context, process string, likenesses []string) (rows []keyRow, err error) {
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(likenesses))), 512) {
		query := lookUp(&r.store.dialect, "k.likeness", cleanAll(some), func(isWanted fragment) fragment {
			return compose(`SELECT k.likeness, k.seat, k.identity, k.item_id,
					COALESCE(i.state, '') AS state, COALESCE(i.batch_id, '') AS batch_id
				FROM taken_keys k LEFT JOIN items i ON i.id = k.item_id WHERE`,
				isWanted, bound("AND k.process = ? ORDER BY k.likeness, k.seat", process))
		})
		found, err := list[keyRow](ctx, r, query.text, query.args...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return rows, nil
}

// settleKeys decides for items that may have some of their seats already, and gives or takes the rest.
func (tx *Tx) settleKeys(
	ctx context.Context, process *stages.Process, items []*stages.Item, rows []keyRow,
) (map[string]KeyFind, error) {
	seats, isNew := newSeating(rows), map[string]bool{}
	for _, item := range items {
		isNew[item.ID] = true
	}
	book := bookOf(slices.DeleteFunc(rows, func(row keyRow) bool { return isNew[row.ItemID] }))
	finds := map[string]KeyFind{}
	var (
		args    []any
		refused []*stages.Item
		refusal error
	)
	for _, item := range items {
		find, err := book.Take(process, item.Ledger.Identity, KeyHolder{ItemID: item.ID})
		if err != nil {
			args, refused, refusal = nil, items, err
			break
		}
		if find.Kinship != stages.OtherKey {
			finds[item.ID] = find
		}
		if find.Kinship == stages.SameKey {
			refused = append(refused, item)
		} else {
			args = append(args, seats.complete(process.Name, item.Ledger.Identity, item.ID)...)
		}
	}
	// A seat that another transaction has taken meanwhile makes this one run again.
	if _, err := tx.insert(ctx, "taken_keys", keyColumns, "", args); err != nil {
		return nil, err
	}
	for _, item := range refused {
		if !seats.hasAny(item.Ledger.Identity, item.ID) {
			continue
		}
		if err := tx.FreeKey(ctx, item); err != nil {
			return nil, err
		}
	}
	return finds, refusal
}

type seatHolder struct{ likeness, identity, itemID string }

// seating knows who has a seat, and the next free one of each likeness.
type seating struct {
	seated map[seatHolder]bool
	next   map[string]int64
}

func newSeating(rows []keyRow) seating {
	s := seating{seated: map[seatHolder]bool{}, next: map[string]int64{}}
	for _, row := range rows {
		s.seated[seatHolder{row.Likeness, row.Identity, row.ItemID}] = true
		s.next[row.Likeness] = max(s.next[row.Likeness], row.Seat+1)
	}
	return s
}

// complete returns the values of the rows that a key still lacks.
func (s seating) complete(process, identity, itemID string) (args []any) {
	for _, likeness := range stages.Likenesses(identity) {
		if !s.seated[seatHolder{likeness, identity, itemID}] {
			args = append(args, process, likeness, s.next[likeness], identity, itemID)
			s.next[likeness]++
		}
	}
	return args
}

func (s seating) hasAny(identity, itemID string) bool {
	return slices.ContainsFunc(stages.Likenesses(identity), func(likeness string) bool {
		return s.seated[seatHolder{likeness, identity, itemID}]
	})
}

func bookOf(rows []keyRow) stages.KeyBook[KeyHolder] {
	book := stages.KeyBook[KeyHolder]{}
	for _, row := range rows {
		key := stages.TakenKey[KeyHolder]{Identity: row.Identity, Holder: row.KeyHolder}
		book[row.Likeness] = append(book[row.Likeness], key)
	}
	return book
}

// KeysNear returns the taken keys that can be kin to these.
func (r Reader) KeysNear(ctx context.Context, process string, identities ...string) (stages.KeyBook[KeyHolder], error) {
	rows, err := r.keyRows(ctx, process, likenessesOf(identities))
	return bookOf(rows), err
}

func likenessesOf(identities []string) (likenesses []string) {
	for _, identity := range identities {
		likenesses = append(likenesses, stages.Likenesses(identity)...)
	}
	return likenesses
}

// FreeKey opens an item's key to other items.
func (tx *Tx) FreeKey(ctx context.Context, item *stages.Item) error {
	if item.Key == "" {
		return nil
	}
	return tx.ForgetKey(ctx, item.Process, item.Ledger.Identity, item.ID)
}

// ForgetKey is FreeKey for an item that may be gone.
func (tx *Tx) ForgetKey(ctx context.Context, process, identity, itemID string) error {
	const (
		ofLikeness = ` process = ? AND likeness = ?`
		free       = `DELETE FROM taken_keys WHERE` + ofLikeness + ` AND identity = ? AND item_id = ?`
		// It also rewrites a seat 0 that stays, since its lock keeps two who leave from missing each other.
		moveUp = `UPDATE taken_keys SET seat = 0 WHERE` + ofLikeness +
			` AND seat = (SELECT MIN(seat) FROM taken_keys WHERE` + ofLikeness + `)`
	)
	for _, likeness := range stages.Likenesses(identity) {
		freed, err := tx.count(ctx, free, process, likeness, identity, itemID)
		if err == nil && freed > 0 {
			err = tx.exec(ctx, moveUp, process, likeness, process, likeness)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
