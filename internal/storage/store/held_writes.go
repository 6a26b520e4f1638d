package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// mostHeldRows is the largest INSERT that is held back. Each size makes other statements to prepare.
const mostHeldRows = 4

// heldWrite is a write that has not been sent yet. On PostgreSQL a round trip costs more than a small
// write, so those that return nothing go together: before their table is next named, or at the commit.
type heldWrite struct {
	table string
	// row names the one row that it touches, or is empty.
	row string
	fragment
}

// later is exec for a statement that touches one table, and whose error may come from a later call.
func (tx *Tx) later(ctx context.Context, table, query string, args ...any) error {
	return tx.laterInRow(ctx, table, "", query, args...)
}

// laterInRow is later for a statement that touches one row, and so can go together with one for another row.
func (tx *Tx) laterInRow(ctx context.Context, table, row, query string, args ...any) error {
	if !tx.store.dialect.shared {
		return tx.exec(ctx, query, args...)
	}
	write := heldWrite{table, row, fragment{query, args}}
	if !write.canJoin(*tx.held) {
		if err := tx.sendHeld(ctx); err != nil {
			return err
		}
	}
	*tx.held = append(*tx.held, write)
	return *tx.failure
}

// canJoin keeps writes apart that may touch the same row, since the parts of one statement do not see each other's.
// Two to a table are enough for a report and the next claim, and more would make too many statements to prepare.
func (w heldWrite) canJoin(held []heldWrite) bool {
	inTable := slices.DeleteFunc(slices.Clone(held), func(other heldWrite) bool { return other.table != w.table })
	if len(inTable) != 1 {
		return len(inTable) == 0
	}
	other := inTable[0]
	return w.row != "" && other.row != "" && w.row != other.row
}

// takeBackHeld drops the write to a row, if one has not been sent yet.
func (tx *Tx) takeBackHeld(table, row string) {
	*tx.held = slices.DeleteFunc(*tx.held, func(w heldWrite) bool { return w.table == table && w.row == row })
}

// insertLater is insert for a caller that needs no count.
func (tx *Tx) insertLater(ctx context.Context, table, columns, conflict string, args []any) error {
	rows := len(args) / (strings.Count(columns, ",") + 1)
	if !tx.store.dialect.shared || rows == 0 || rows > mostHeldRows || sizeOf(args) > pageBytes {
		_, err := tx.insert(ctx, table, columns, conflict, args)
		return err
	}
	return tx.later(ctx, table, insertion(table, columns, conflict, rows), args...)
}

// sendHeldFor sends the held writes if the query may touch one of their tables.
func (r Reader) sendHeldFor(ctx context.Context, query string) error {
	touched := func(w heldWrite) bool { return strings.Contains(query, w.table) }
	if slices.ContainsFunc(*r.held, touched) {
		return r.sendHeld(ctx)
	}
	return *r.failure
}

func (r Reader) sendHeld(ctx context.Context) error {
	writes := *r.held
	if len(writes) == 0 {
		return *r.failure
	}
	*r.held = nil
	query := together(writes)
	return r.statement(ctx, query.text, func(ctx context.Context) error {
		_, err := r.statements.exec(ctx, query.text, query.args...)
		return err
	})
}

// together makes one statement. PostgreSQL runs its main part first and then the others from the last
// to the first, so rows are locked in the order of the writes. Another order could only cause a retry.
func together(writes []heldWrite) fragment {
	var pieces []any
	for i := len(writes) - 1; i > 0; i-- {
		pieces = append(pieces, ",", fmt.Sprintf("write_%d AS (", i), writes[i].fragment, ")")
	}
	if len(pieces) > 0 {
		pieces[0] = "WITH"
	}
	return compose(append(pieces, writes[0].fragment)...)
}
