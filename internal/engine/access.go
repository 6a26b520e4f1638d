package engine

import (
	"context"
	"crypto/subtle"

	"github.com/stagework/stagework/internal/access"
	"github.com/stagework/stagework/schemas"
)

func (e *Engine) ownActor() string { return "engine:" + e.config.ID }

// Identify returns whom a token stands for.
func (e *Engine) Identify(ctx context.Context, token string) (access.Caller, error) {
	if subtle.ConstantTimeCompare([]byte(token), []byte(e.config.OwnToken)) == 1 {
		return access.Caller{Actor: e.ownActor(), Authenticated: true, Role: access.Admin}, nil
	}
	return access.Identify(ctx, e.store, token)
}

// Audit returns a page of the audit log.
func (e *Engine) Audit(ctx context.Context, cursor string) (schemas.AuditPage, error) {
	entries, err := e.store.AuditLog(ctx, access.From(ctx).Process, cursor, defaultPage)
	page := schemas.AuditPage{Entries: entries}
	if len(entries) == defaultPage {
		page.NextCursor = entries[len(entries)-1].ID
	}
	return page, err
}
