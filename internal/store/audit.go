package store

import (
	"context"
	"time"

	"github.com/stagework/stagework/schemas"
)

// Audit records a change in the audit log.
func (tx *Tx) Audit(ctx context.Context, actor, action, process, subject string) error {
	return tx.exec(ctx, `INSERT INTO audit (id, at, actor, action, process, subject) VALUES (?, ?, ?, ?, ?, ?)`,
		NewID(), At(time.Now()), actor, action, process, clean(subject))
}

// AuditLog lists the entries before the one with the given id, or the newest, of one process or all.
func (r Reader) AuditLog(ctx context.Context, process, before string, limit int) ([]schemas.AuditEntry, error) {
	c := &conditions{terms: []string{"id <> ''"}}
	c.ifSet("process = ?", process)
	c.ifSet("id < ?", before)
	rows, err := list[struct {
		ID, Actor, Action, Process, Subject string
		At                                  Millis
	}](ctx, r, `SELECT * FROM audit WHERE `+c.String()+` ORDER BY id DESC LIMIT ?`, append(c.args, limit)...)
	entries := make([]schemas.AuditEntry, len(rows))
	for i, row := range rows {
		entries[i] = schemas.AuditEntry{ID: row.ID, At: row.At.Time(), Actor: row.Actor, Action: row.Action, Process: row.Process, Subject: row.Subject}
	}
	return entries, err
}
