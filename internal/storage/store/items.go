package store

import (
	"context"
	"fmt"
	"reflect"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// Change is an item before and after a step. Before is nil for a new item.
type Change struct {
	Before *stages.Item
	After  *stages.Item
	Events []schemas.Event
	// AsDraft stores a new item as a draft that becomes After when its batch is promoted.
	AsDraft bool
	// Report is the verb of the bot's report that has made the change, if one has.
	Report string
	// Figures is what the change adds to the roll-ups, or takes from them.
	Figures []stages.Entry
	// Latest and Own are the versions of the item's process that its search text is made under.
	// Without them a text that has changed is left outdated.
	Latest, Own *stages.Process

	row, events, rareTags, searchText []any
}

// Size is about how many bytes an encoded change takes.
func (c *Change) Size() int { return sizeOf(c.row) }

func noItem(id string) error {
	if uuid.Validate(id) != nil {
		return schemas.ErrNotFound.Withf(
			"there is no item %q; if that is a key, list its process's items by it to find the id",
			id,
		)
	}
	return schemas.ErrNotFound.Withf("there is no item %q", id)
}

func (r Reader) item(ctx context.Context, id, lock string) (*stages.Item, error) {
	items, err := r.items(ctx, "SELECT "+readColumns+" FROM items WHERE id = ?"+lock, clean(id))
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, noItem(id)
	}
	return &items[0], nil
}

// Item reads one item.
func (r Reader) Item(ctx context.Context, id string) (*stages.Item, error) {
	return r.item(ctx, id, "")
}

// Items reads those of these items that exist, drafts too. [Reader.Fitting] says how many to ask for.
func (r Reader) Items(ctx context.Context, ids []string) ([]stages.Item, error) {
	in, args := among(ids)
	return r.slow().items(ctx, "SELECT "+readColumns+" FROM items WHERE id "+in, args...)
}

// LockItem reads an item and keeps others from changing it until the transaction ends.
func (tx *Tx) LockItem(ctx context.Context, id string) (*stages.Item, error) {
	return tx.item(ctx, id, tx.store.dialect.lock)
}

// Encode does the part of saving a change that needs no database, so that it can be done outside a
// transaction. The change must not be altered afterwards.
func (s *Store) Encode(change *Change) (err error) {
	item := change.After
	if len(change.Events) > 0 {
		if item.Ledger.Steps = 1; change.Before != nil {
			item.Ledger.Steps = change.Before.Ledger.Steps + 1
		}
		events, err := s.packEvents(change.Events, item.Ledger.Place.Sealed)
		if err != nil {
			return err
		}
		change.events = []any{item.ID, int64(item.Ledger.Steps), events}
	}
	item.Ledger.ErrorPattern = errorPatternOf(change.Before, item)
	filing := s.filingOf(item)
	change.rareTags = filing.rareTags
	change.searchText = change.searchRow()
	change.row, err = s.itemValues(item, filing.name, change.AsDraft)
	return err
}

// Save writes items with their events, and keeps counters, field names and file references in step.
// A new item's key must have been taken with [Tx.TakeKeys].
func (tx *Tx) Save(ctx context.Context, changes ...*Change) error {
	var (
		rows, events, rareTags []any
		refiled                []string
	)
	for _, change := range changes {
		if change.onlyLease() {
			if err := tx.saveLease(ctx, change.After); err != nil {
				return err
			}
			continue
		}
		if change.row == nil {
			if err := tx.store.Encode(change); err != nil {
				return err
			}
		}
		rows, events = append(rows, change.row...), append(events, change.events...)
		rareTags = append(rareTags, change.rareTags...)
		if mayHaveRareTags(change.Before) {
			refiled = append(refiled, change.After.ID)
		}
		if err := tx.followChange(ctx, change); err != nil {
			return err
		}
	}
	if err := tx.saveRows(ctx, changes, rows); err != nil {
		return err
	}
	if err := tx.replaceRareTags(ctx, refiled, rareTags); err != nil {
		return err
	}
	if err := tx.saveSearchTexts(ctx, changes); err != nil {
		return err
	}
	return tx.saveEvents(ctx, events)
}

func (tx *Tx) saveEvents(ctx context.Context, rows []any) error {
	const columns, width = "item_id, revision, body", 3
	if len(rows) == width {
		return tx.laterInRow(ctx, "events", fmt.Sprint(rows[0], " ", rows[1]), insertion("events", columns, "", 1), rows...)
	}
	return tx.insertLater(ctx, "events", columns, "", rows)
}

func (tx *Tx) saveRows(ctx context.Context, changes []*Change, rows []any) error {
	// For one row that exists, an UPDATE costs less than an INSERT that conflicts.
	if len(changes) == 1 && changes[0].Before != nil && len(rows) > 0 {
		id := changes[0].After.ID
		tx.takeBackHeld("items", id) // all of which this one overwrites
		return tx.laterInRow(ctx, "items", id, updateItem, append(rows[fixedWidth:], id)...)
	}
	return tx.insertLater(ctx, "items", fixedColumns+", "+changingColumns, replaceItem, rows)
}

// onlyLease reports whether a change is a heartbeat, which leaves the data and all indexes but one alone.
func (c *Change) onlyLease() bool {
	if c.Before == nil || len(c.Events)+len(c.Figures) > 0 || !c.Before.State.Claimed() {
		return false
	}
	rest := *c.After
	rest.Ledger.Lease, rest.Ledger.WakeAt = c.Before.Ledger.Lease, c.Before.Ledger.WakeAt
	// A stored item's search text is not read back. Its next step with events writes that anew.
	rest.Ledger.Place.Search = c.Before.Ledger.Place.Search
	return reflect.DeepEqual(&rest, c.Before)
}

func (tx *Tx) saveLease(ctx context.Context, item *stages.Item) error {
	stored, err := tx.store.packBody(item)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE items SET body = ?, wake_at = ? WHERE id = ?`, stored, At(item.Ledger.WakeAt), item.ID)
}

func (tx *Tx) followChange(ctx context.Context, change *Change) error {
	before, after := change.Before, change.After
	var files []schemas.File
	if before != nil {
		files = before.Files
		tx.tally.add(before, -1)
		if before.Stage != after.Stage || before.Ledger.Place.Group != after.Ledger.Place.Group {
			tx.leaveGroup(before)
		}
	}
	if change.AsDraft {
		tx.tally.add(&stages.Item{Item: schemas.Item{Process: after.Process, State: schemas.Draft}}, 1)
	} else {
		tx.tally.add(after, 1)
		tx.tally.ended(before, after)
		tx.followLines(before, after)
		tx.AddFigures(after.Process, after.Ledger.Place.Sealed, change.Figures...)
		if inLine(after.State) {
			tx.Announce(StageTopic(after.Process, after.Stage))
		}
	}
	if err := tx.noteFieldsOf(ctx, after); err != nil {
		return err
	}
	if err := tx.sealNewFiles(ctx, after, files); err != nil {
		return err
	}
	return tx.linkFiles(ctx, after.ID, files, after.Files)
}

// Delete removes items with their events, logs and file references. It leaves their keys taken.
func (tx *Tx) Delete(ctx context.Context, items ...*stages.Item) error {
	if len(items) == 0 {
		return nil
	}
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = item.ID
		tx.tally.add(item, -1)
		tx.leaveGroup(item)
	}
	if err := tx.unlinkFiles(ctx, ids...); err != nil {
		return err
	}
	if err := tx.replaceRareTags(ctx, ids, nil); err != nil {
		return err
	}
	if err := tx.deleteSearchTexts(ctx, ids); err != nil {
		return err
	}
	if err := tx.deleteLogs(ctx, ids...); err != nil {
		return err
	}
	in, args := among(ids)
	if err := tx.exec(ctx, "DELETE FROM events WHERE item_id "+in, args...); err != nil {
		return err
	}
	return tx.exec(ctx, "DELETE FROM items WHERE id "+in, args...)
}

// Events returns the timelines of items, by id.
func (r Reader) Events(ctx context.Context, ids ...string) (map[string][]schemas.Event, error) {
	timelines := map[string][]schemas.Event{}
	in, args := among(ids)
	return timelines, r.slow().each(ctx, func(rows *sqlx.Rows) error {
		var (
			id   string
			text string
		)
		if err := rows.Scan(&id, &text); err != nil {
			return err
		}
		events, err := r.store.unpackEvents(text)
		timelines[id] = append(timelines[id], events...)
		return err
	}, "SELECT item_id, body FROM events WHERE item_id "+in+" ORDER BY item_id, revision", args...)
}
