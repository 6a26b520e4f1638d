package steps

import (
	"context"

	"github.com/stagework/stagework/internal/core/catalog"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// Tx is the steps of one transaction. Beside them it can read anything, and write all but items.
type Tx struct {
	store.Reader
	bookkeeping
	// Staging gives the items that it changes a workflow, if they have none.
	Staging bool

	rows    *store.Tx
	stepper *Stepper
	// visiting is set if the item's own workflow takes the step, so that nothing needs to wake it.
	visiting bool
	// activityEnds names the item whose bot has just reported from an activity. That one's end wakes the workflow.
	activityEnds string
	lastWake     store.Message
	latest       func(context.Context, string) (*stages.Process, error)
	saved        []*store.Change
	offers       []refusedOffer
}

// bookkeeping is the part of a [store.Tx] that changes no item.
type bookkeeping interface {
	LockItem(ctx context.Context, id string) (*stages.Item, error)
	LockItems(ctx context.Context, q store.Query, ids []string) ([]stages.Item, error)
	SaveGate(context.Context, store.Gate) error
	LockBatch(ctx context.Context, id string) (*store.Batch, error)
	SaveBatch(context.Context, *store.Batch) error
	DeleteBatch(ctx context.Context, id string) error
	NoteDuplicates(ctx context.Context, batchID string, itemIDs []string) error
	AddOffers(ctx context.Context, batchID string, offers []store.Offer, sealed bool) error
	AddKnownRows(ctx context.Context, process string, rows []store.KnownRow) error
	LockJob(ctx context.Context, id string) (*store.Job, error)
	AddJob(context.Context, *store.Job) error
	SaveJob(context.Context, *store.Job) error
	AddReceipt(ctx context.Context, id, fingerprint, answer string) error
	AddProcessVersion(context.Context, store.ProcessVersion) error
	LockProcesses(context.Context) error
	RemoveProcess(ctx context.Context, name string) error
	DeleteReceiptsOf(ctx context.Context, itemIDs []string) error
	ForgetKey(ctx context.Context, process, identity, itemID string) error
	SaveSetting(ctx context.Context, name, value string) error
	SaveScheduleAdded(ctx context.Context, id string, added store.Names) error
	NoteFields(ctx context.Context, process string, names []string) error
	SaveArrival(ctx context.Context, arrival store.Arrival, sealed bool) error
	AddKnownFile(ctx context.Context, process, digest, itemID string) error
	LetGo(context.Context, *store.Claim) error
	Post(context.Context, store.Message) error
	Audit(ctx context.Context, actor, action, process, subject string) error
	SaveAudit(context.Context, ...schemas.AuditEntry) error
	EraseArrivalsOf(ctx context.Context, importID string) error
}

// Within takes steps in a transaction that is under way.
func (s *Stepper) Within(rows *store.Tx) *Tx {
	return &Tx{Reader: rows.Reader, bookkeeping: rows, rows: rows, stepper: s, latest: s.latestOnce(rows.Reader)}
}

// Latest returns the latest version of a process.
func (tx *Tx) Latest(ctx context.Context, name string) (*stages.Process, error) {
	return tx.latest(ctx, name)
}

// latestOnce returns a function that asks for each process's latest version only once.
func (s *Stepper) latestOnce(r store.Reader) func(context.Context, string) (*stages.Process, error) {
	known := map[string]*stages.Process{}
	return func(ctx context.Context, name string) (_ *stages.Process, err error) {
		if known[name] == nil {
			known[name], err = s.catalog.ReadLatest(ctx, r, name)
		}
		return known[name], err
	}
}

// versions returns the latest version of an item's process, and the one that the item is on.
func (tx *Tx) versions(ctx context.Context, item *stages.Item) (latest, own *stages.Process, err error) {
	if latest, err = tx.Latest(ctx, item.Process); err != nil {
		return nil, nil, err
	}
	own, err = tx.stepper.catalog.ReadVersion(ctx, tx.Reader, item.Process, item.Version)
	return latest, own, err
}

func (tx *Tx) queue(ctx context.Context, process, stage string) (catalog.Queue, error) {
	latest, err := tx.Latest(ctx, process)
	if err != nil {
		return catalog.Queue{}, err
	}
	return catalog.QueueOf(latest, stage)
}
