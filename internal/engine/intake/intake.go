// Package intake brings work in: by imports, from sources, and on schedules.
package intake

import (
	"log/slog"
	"sync"
	"time"

	"github.com/stagework/stagework/internal/core/attachments"
	"github.com/stagework/stagework/internal/core/batches"
	"github.com/stagework/stagework/internal/core/catalog"
	"github.com/stagework/stagework/internal/core/outbox"
	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/core/view"
	"github.com/stagework/stagework/internal/lib/tasks"
	"github.com/stagework/stagework/internal/storage/store"
)

// Service reads its caller from the context; see package access.
type Service struct {
	store       *store.Store
	steps       *steps.Stepper
	catalog     *catalog.Catalog
	view        *view.Service
	batches     *batches.Service
	attachments *attachments.Service
	place       Place
	log         *slog.Logger
	// importing holds the ids of the imports that are being read.
	importing sync.Map
	// settling holds what each schedule has seen of its files. A run has the schedule's turn while it uses them.
	settling sync.Map
	turns    tasks.Turns
}

// New returns a service whose [Service.Handler] and [Service.HandOverHandler] the outbox must be given.
func New(
	db *store.Store,
	stepper *steps.Stepper,
	processes *catalog.Catalog,
	views *view.Service,
	batcher *batches.Service,
	files *attachments.Service,
	place Place,
	log *slog.Logger,
) *Service {
	return &Service{
		store: db, steps: stepper, catalog: processes, view: views, batches: batcher, attachments: files,
		place: place, log: log,
	}
}

// Place is where imports are read.
type Place struct {
	// EngineID stays the same across restarts, and no two running engines share it.
	EngineID string
	// TempDir takes uploads while they are read.
	TempDir string
	// IsOwn, if set, reports whether a file within a folder is one of the engine's own, which no table may name.
	IsOwn func(folder, within string) bool
}

// Handler tells webhooks of imports that are worked off.
func (s *Service) Handler() outbox.Handler {
	return outbox.Handler{
		Lane: store.LaneImport, Workers: 1, Handle: outbox.ByRef(s.watchImport), LongestPause: 3 * time.Second,
	}
}
