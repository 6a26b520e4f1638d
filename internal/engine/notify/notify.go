// Package notify tells the outside world what has happened: by webhooks, alerts, digests and mail to reviewers.
//
// What it stores holds no value of an item, but for a receiver's answer. A digest and a reviewer's mail are
// written only as they are sent.
package notify

import (
	"context"
	"time"

	"github.com/stagework/stagework/internal/core/access"
	"github.com/stagework/stagework/internal/core/catalog"
	"github.com/stagework/stagework/internal/core/outbox"
	"github.com/stagework/stagework/internal/core/view"
	"github.com/stagework/stagework/internal/lib/mailer"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// Service reads its caller from the context; see package access.
type Service struct {
	store   *store.Store
	catalog *catalog.Catalog
	view    *view.Service
	reviews Reviews
	insight Insight
	// Post must be set before the service is used.
	Post

	attempts attemptCache
	waits    reviewWaits
	rota     rota
	outlooks outlooks
}

// Post is how messages leave this engine.
type Post struct {
	// Mailer is nil for an engine without a mail server.
	Mailer *mailer.Mailer
	// ConsoleURL is where links lead.
	ConsoleURL string
}

// Reviews is what notify asks of package reviews.
type Reviews interface {
	EachAudience(context.Context, func(*store.ReviewGroup, *stages.Stage, []access.Person) error) error
	ToDecide(ctx context.Context, id string) (schemas.Item, error)
}

// Insight is what notify asks of package insight.
type Insight interface {
	Report(ctx context.Context, process string, period schemas.Period) (schemas.ProcessReport, error)
	Forecast(ctx context.Context, process string, whatIf schemas.BotCounts) (schemas.Forecast, error)
}

// New returns a service whose handlers the outbox must be given.
func New(db *store.Store, processes *catalog.Catalog, views *view.Service, reviews Reviews, insight Insight) *Service {
	s := &Service{store: db, catalog: processes, view: views, reviews: reviews, insight: insight}
	db.Listen(s.attempts.hear)
	return s
}

// WebhookHandler delivers webhooks.
func (s *Service) WebhookHandler() outbox.Handler {
	return outbox.Handler{
		Lane: store.LaneWebhook, Workers: 64, Handle: s.deliver, LongestPause: time.Hour,
		Lacks: s.lacks, LeftFor: time.Hour,
	}
}

// LetterHandler delivers alerts, digests and mail to reviewers.
func (s *Service) LetterHandler() outbox.Handler {
	return outbox.Handler{
		Lane: store.LaneLetter, Workers: 8, Handle: s.deliverLetter, LongestPause: 10 * time.Minute,
		Lacks: s.lacksForLetter, LeftFor: 15 * time.Minute,
	}
}
