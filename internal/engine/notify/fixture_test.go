package notify_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/engine/insight"
	"github.com/stagework/stagework/internal/engine/notify"
	"github.com/stagework/stagework/internal/engine/reviews"
	"github.com/stagework/stagework/internal/lib/mailer"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/internal/testing/rig"
	"github.com/stagework/stagework/internal/testing/testdb"
	"github.com/stagework/stagework/internal/testing/testsmtp"
	"github.com/stagework/stagework/schemas"
)

const (
	team   = "ap@example.com"
	toTeam = `to: "mailto:` + team + `"`
)

func TestMain(m *testing.M) {
	defer testdb.Stop()
	m.Run()
}

func serviceOf(r *rig.Rig) *notify.Service {
	return notify.New(r.Store, r.Catalog, r.View,
		reviews.New(r.Store, r.Steps, r.Catalog, r.View, r.Batches, r.Attachments),
		insight.New(r.Store, r.Catalog, r.View, nil, schemas.Server{}, r.Log))
}

// watcher is an engine with a mail server, whose loops the test turns by hand.
type watcher struct {
	*rig.Rig
	*notify.Service
	t     *testing.T
	mail  *testsmtp.Server
	ahead time.Duration
}

func watching(t *testing.T, r *rig.Rig) *watcher {
	return (&watcher{t: t, mail: testsmtp.Start(t, testsmtp.StartTLS)}).on(r)
}

// on returns another engine with the same mail server and clock, as after a restart.
func (w *watcher) on(r *rig.Rig) *watcher {
	other := &watcher{Rig: r, Service: serviceOf(r), t: w.t, mail: w.mail, ahead: w.ahead}
	other.Service.Post = notify.Post{Mailer: rig.Must(mailer.New(w.mail.Settings)), ConsoleURL: "https://sw.example"}
	return other
}

// look puts the clock forward, and sends nothing.
func (w *watcher) look(after time.Duration) {
	w.t.Helper()
	w.ahead += after
	require.NoError(w.t, w.RoundAt(w.Ctx, time.Now().Add(w.ahead)))
}

// pass looks, and delivers what that has left.
func (w *watcher) pass(spans ...time.Duration) {
	w.t.Helper()
	for _, span := range spans {
		w.look(span)
		w.Carry(w.LetterHandler())
	}
}

// open lists the open alerts as "when stage".
func (w *watcher) open() (alerts []string) {
	for _, alert := range rig.Must(w.Alerts(w.Ctx, false)).Alerts {
		alerts = append(alerts, string(alert.When)+" "+alert.Stage)
	}
	return alerts
}

func (w *watcher) write(change func(*store.Tx) error) {
	w.t.Helper()
	require.NoError(w.t, w.Store.Write(w.Ctx, change))
}

func failed(kind schemas.ErrorType) schemas.Report {
	said := schemas.Checkpoint{Message: "invoice R-4711 was refused"}
	return schemas.Report{Fail: &schemas.Fault{Type: kind, Checkpoint: said}}
}
