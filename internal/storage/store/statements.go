package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/jmoiron/sqlx"
)

// maxStatements bounds the cache, since filters can be combined in many ways.
const maxStatements = 300

// connection is a pool, or one connection of it.
type connection interface {
	sqlx.QueryerContext
	sqlx.ExecerContext
	PreparexContext(ctx context.Context, query string) (*sqlx.Stmt, error)
}

// statements runs queries, and parses each only once.
type statements struct {
	connection connection
	dialect    dialect
	mu         sync.Mutex
	prepared   map[string]*sqlx.Stmt
}

func newStatements(c connection, d dialect) *statements {
	return &statements{connection: c, dialect: d, prepared: map[string]*sqlx.Stmt{}}
}

// statement returns nil when the cache is full.
func (s *statements) statement(ctx context.Context, query string) (*sqlx.Stmt, error) {
	s.mu.Lock()
	statement, full := s.prepared[query], len(s.prepared) >= maxStatements
	s.mu.Unlock()
	if statement != nil || full {
		return statement, nil
	}
	statement, err := s.connection.PreparexContext(ctx, s.dialect.spell(query))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if other := s.prepared[query]; other != nil {
		return other, statement.Close()
	}
	s.prepared[query] = statement
	return statement, nil
}

func (s *statements) query(ctx context.Context, query string, args ...any) (*sqlx.Rows, error) {
	statement, err := s.statement(ctx, query)
	switch {
	case err != nil:
		return nil, err
	case statement == nil:
		return s.connection.QueryxContext(ctx, s.dialect.spell(query), args...)
	}
	return statement.QueryxContext(ctx, args...)
}

func (s *statements) exec(ctx context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := s.statement(ctx, query)
	switch {
	case err != nil:
		return nil, err
	case statement == nil:
		return s.connection.ExecContext(ctx, s.dialect.spell(query), args...)
	}
	return statement.ExecContext(ctx, args...)
}

func (s *statements) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, statement := range s.prepared {
		_ = statement.Close()
	}
	clear(s.prepared)
}

// Reader has the queries that change nothing. A [Store] runs them on its pool, and a [Tx] within itself.
type Reader struct {
	store      *Store
	statements *statements
	// failure is nil outside a transaction, and within one keeps the first error of a statement. The
	// database may have rolled back on it: PostgreSQL's COMMIT would then report success for nothing,
	// and SQLite would commit each later statement by itself.
	failure *error
	// held and lockedGates are nil outside a transaction.
	held *[]heldWrite
	// lockedGates has an entry for each gate that is locked, with the answer of [Reader.Gates] once it is known.
	lockedGates map[stageKey]*gatePair
	// knownVersions holds the latest version of each process that writes in company have asked for. Else it is nil.
	knownVersions map[string]int
	// knownLines is nil unless a company has called [Tx.LookAtLines].
	knownLines map[stageKey]*knownLine
	// takesTurns is set by [Reader.slow].
	takesTurns bool
}

// statement runs one query, unless its transaction has already failed.
func (r Reader) statement(ctx context.Context, query string, run func(context.Context) error) error {
	if r.failure == nil {
		if r.takesTurns {
			if err := r.store.slowReads.take(ctx); err != nil {
				return err
			}
			defer r.store.slowReads.done()
		}
		return failed(query, run(ctx))
	}
	if r.sendHeldFor(ctx, query) == nil {
		// In SQLite a caller's cancellation would undo the whole group's work.
		*r.failure = failed(query, run(context.WithoutCancel(ctx)))
	}
	return *r.failure
}

// each calls scan for every row.
func (r Reader) each(ctx context.Context, scan func(*sqlx.Rows) error, query string, args ...any) error {
	var scanErr error
	err := r.statement(ctx, query, func(ctx context.Context) error {
		rows, err := r.statements.query(ctx, query, args...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for scanErr == nil && rows.Next() {
			scanErr = scan(rows)
		}
		return rows.Err()
	})
	return cmp.Or(err, scanErr)
}

// get scans one value, and leaves it alone if there is no row.
func (r Reader) get(ctx context.Context, into any, query string, args ...any) error {
	return r.each(ctx, func(rows *sqlx.Rows) error { return rows.Scan(into) }, query, args...)
}

// exists reports whether a query gives a row.
func (r Reader) exists(ctx context.Context, query string, args ...any) (found bool, err error) {
	err = r.each(ctx, func(*sqlx.Rows) error { found = true; return nil }, query, args...)
	return found, err
}

func list[T any](ctx context.Context, r Reader, query string, args ...any) ([]T, error) {
	var all []T
	err := r.each(ctx, func(rows *sqlx.Rows) error {
		all = append(all, *new(T))
		switch row := any(&all[len(all)-1]).(type) {
		case *string, *int64:
			return rows.Scan(row)
		default:
			return rows.StructScan(row)
		}
	}, query, args...)
	return all, err
}

// first returns nil if there is no row.
func first[T any](ctx context.Context, r Reader, query string, args ...any) (*T, error) {
	all, err := list[T](ctx, r, query, args...)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	return &all[0], nil
}

func failed(query string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	words := strings.Fields(query)
	return fmt.Errorf("%s: %w", strings.Join(words[:min(len(words), 4)], " "), coded(err))
}

// among writes "IN (?, …)" for a list. It pads the list, so that few lengths occur, and an empty one with "".
func among(values []string) (string, []any) {
	args := padded(cleanAll(values))
	return "IN " + placeholders(len(args)), args
}

func cleanAll(texts []string) []string {
	cleaned := make([]string, len(texts))
	for i, text := range texts {
		cleaned[i] = clean(text)
	}
	return cleaned
}

func placeholders(n int) string { return "(?" + strings.Repeat(",?", n-1) + ")" }

// clean makes text fit for a column, since PostgreSQL takes neither NUL nor broken UTF-8.
func clean(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}
