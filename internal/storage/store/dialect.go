package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/stagework/stagework/schemas"
)

// dialect is all that differs between the two databases. Its exported fields are for the migrations.
type dialect struct {
	ID, Bytes, Clustered string

	shared  bool
	writers int
	begin   string
	// snapshot begins a transaction that sees the database as it stands at its first read.
	snapshot string
	// lock ends a SELECT that takes its rows; SQLite's one writer has them all.
	lock string
	// alone waits for the transactions that have read a process, and keeps new ones from doing so.
	alone []string
	// position is the function that finds text in text.
	position string
	// ascii follows a text that lower() must fold alike in every language of the database.
	ascii string
	// rowsAtOnce lists the sizes of multi-row INSERTs, which only pay across a network.
	rowsAtOnce []int
	open       func(location string, readOnly bool) (*sqlx.DB, error)
}

// IsPostgres reports whether a location names a PostgreSQL database.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

func dialectOf(location string) dialect {
	if IsPostgres(location) {
		return dialect{
			ID: `TEXT COLLATE "C"`, Bytes: "BYTEA",
			shared: true, writers: 10, begin: "BEGIN", snapshot: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
			lock: " FOR UPDATE", position: "strpos", ascii: `COLLATE "C"`, rowsAtOnce: []int{128, 16, 4, 1},
			alone: []string{"SET LOCAL lock_timeout = '2s'", "LOCK TABLE processes IN ACCESS EXCLUSIVE MODE"},
			open:  openPostgres,
		}
	}
	return dialect{
		ID: "TEXT", Bytes: "BLOB", Clustered: "WITHOUT ROWID",
		writers: 1, begin: "BEGIN IMMEDIATE", snapshot: "BEGIN",
		position: "instr", rowsAtOnce: []int{1}, open: openSQLite,
	}
}

const readerConnections = 8

func openSQLite(path string, readOnly bool) (*sqlx.DB, error) {
	// busy_timeout comes first, because switching to WAL needs the lock too. The caches are small, since
	// each page takes twice its size here, and the system caches the file anyway.
	pragmas := []string{
		"busy_timeout(10000)",
		"journal_mode(WAL)",
		"synchronous(FULL)",
		"cache_size(-12000)",
		"wal_autocheckpoint(4000)",
		"temp_store(MEMORY)",
	} // or each statement's journal maps and unmaps a block of memory
	if readOnly {
		pragmas = []string{"busy_timeout(10000)", "query_only(1)", "cache_size(-1000)"}
	}
	location := url.URL{Path: filepath.ToSlash(path)}
	db, err := sqlx.Open("sqlite", "file:"+location.EscapedPath()+"?"+url.Values{"_pragma": pragmas}.Encode())
	if err == nil && readOnly {
		db.SetMaxOpenConns(readerConnections)
		db.SetMaxIdleConns(readerConnections)
	}
	return db, err
}

// collided reports whether a transaction lost a race, and would see the winner's rows if run again.
func collided(err error) bool {
	var pgErr *pq.Error
	return errors.As(err, &pgErr) && (pgErr.Code == "40P01" || pgErr.Code == "40001" || pgErr.Code == "23505")
}

// coded turns the errors of a database that is away or full into [schemas.ErrUnavailable].
func coded(err error) error {
	var (
		pgErr     *pq.Error
		sqliteErr *sqlite.Error
		netErr    net.Error
	)
	away := errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) || errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case errors.As(err, &pgErr) && pgErr.Code == "55P03":
		return schemas.ErrBusy.Withf("other work, such as a backup, holds what this needs; try again shortly")
	case errors.As(err, &pgErr):
		class := string(pgErr.Code)[:2]
		away = class == "08" || class == "53" || class == "57" || pgErr.Code == "25006"
	case errors.As(err, &sqliteErr):
		code := sqliteErr.Code() & 0xff
		away = code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR || code == sqlite3.SQLITE_BUSY
	case errors.As(err, &netErr):
		away = true
	}
	if away {
		return schemas.ErrUnavailable.Withf("the database is not available: %v", err)
	}
	return err
}

// spell writes a query's placeholders as the database wants them.
func (d dialect) spell(query string) string {
	if d.shared {
		return sqlx.Rebind(sqlx.DOLLAR, query)
	}
	// SQLite parses and plans a statement anew at each run if its limit is a bare placeholder.
	return strings.ReplaceAll(query, "LIMIT ?", "LIMIT +?")
}

// using names the index for a query, where the planner has no statistics to find it by.
func (d dialect) using(index string) string {
	if d.shared {
		return ""
	}
	return " INDEXED BY " + index
}

// inResultOf follows a column whose value a query must give. PostgreSQL then looks each value up. From a plain IN
// it may make a join, which walks the column's index from its start for every page.
func (d dialect) inResultOf(query string) string {
	if d.shared {
		return "= ANY (ARRAY (" + query + "))"
	}
	return "IN (" + query + ")"
}
