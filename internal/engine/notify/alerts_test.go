package notify_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/core/access"
	"github.com/stagework/stagework/internal/core/catalog"
	"github.com/stagework/stagework/internal/engine/notify"
	"github.com/stagework/stagework/internal/storage/blobs"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/internal/testing/rig"
	"github.com/stagework/stagework/internal/testing/testdb"
	"github.com/stagework/stagework/internal/tools/backup"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

const noBot = `alerts: [{when: no_bot, for: 1m, ` + toTeam + `}]`

func TestAnAlertIsToldOnceThroughARestartAndARename(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		w := watching(t, r)
		w.Apply("invoices", `stages: [{name: post}], `+noBot)
		w.Add("invoices", nil)
		w.pass(0, 50*time.Second)
		require.Empty(t, w.open())
		require.Len(t, rig.Must(w.Alerts(w.Ctx, true)).Alerts, 1)
		w.pass(10 * time.Second)
		require.Equal(t, []string{"no_bot post"}, w.open())
		require.Empty(t, rig.Must(w.Alerts(w.As("bob", access.Viewer, "orders"), true)).Alerts)

		w = w.on(r)
		w.Apply("invoices", `stages: [{name: book, was: post}], `+noBot)
		w.pass(time.Minute)
		require.Equal(t, []string{"no_bot book"}, w.open())
		w.Work("invoices", "book", rig.Completed)
		w.pass(0)
		require.Empty(t, w.open())
		w.pass(time.Minute, time.Hour)
		require.Equal(t, []string{"Alert: invoices/post has no bot", "Ended: invoices/book has no bot"},
			w.mail.Subjects(team))
		require.Regexp(t, `(?s)1 item ready.*since 20.*Start a bot.*https://sw.example/processes/invoices#stages`,
			w.mail.To(team)[0].Text)
	})
}

func TestSeveralEnginesTellOnce(t *testing.T) {
	t.Parallel()
	first := watching(t, rig.Open(t, testdb.URL(t)))
	engines := []*watcher{first, first.on(rig.Open(t, first.Location)), first.on(rig.Open(t, first.Location))}
	first.Apply("invoices", `stages: [{name: post}], digests: [{cron: "@every 1h", `+toTeam+`}], `+noBot)
	first.Apply("orders", `stages: [{name: check, run: review}]`)
	first.addUser("ann", "reviewer")
	first.Add("invoices", nil)
	first.Add("orders", nil)
	for _, ahead := range []time.Duration{0, 0, time.Hour, time.Hour} {
		var looking sync.WaitGroup
		now := time.Now().Add(ahead)
		for _, w := range engines {
			looking.Go(func() { assert.NoError(t, w.RoundAt(w.Ctx, now)) })
		}
		looking.Wait()
	}
	require.Len(t, first.Messages(store.LaneLetter), 3, "an alert, a digest and a reviewer's mail")
}

func TestAStageThatIsMeantToRestHasNotStalled(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		w := watching(t, r)
		hour := time.Now().UTC().Hour()
		for name, stage := range map[string]string{
			"closed": fmt.Sprintf(`hours: "%02d:00-%02d:00"`, (hour+5)%24, (hour+6)%24),
			"paused": "", "slowed": "", "rated": "rate: 1/24h", "lacking": "uses: [erp]", "crashing": "",
		} {
			w.Apply(name, `timezone: UTC, stages: [{name: post, `+stage+`}]`)
			w.AddMany(2, name, nil)
		}
		w.Work("rated", "post", rig.Completed)
		w.Presence.SawLauncher(store.Launcher{
			Process: "crashing", Stage: "post", Name: "pc-7", SeenAt: store.At(time.Now()),
			Crashes: 2, LastCrash: "exit 1",
		})
		for name, gate := range map[string]store.Gate{
			"paused": {PausedAt: 1, PausedBy: "ann"}, "slowed": {WaitsUntil: store.At(time.Now().Add(5 * time.Hour))},
		} {
			gate.Process, gate.Stage = name, "post"
			w.write(func(tx *store.Tx) error {
				rig.Must(tx.LockGate(w.Ctx, name, "post"))
				return tx.SaveGate(w.Ctx, gate)
			})
		}
		w.pass(time.Minute, 15*time.Minute)
		causes := map[string]string{"lacking": "asset erp is missing", "crashing": "has failed 2 times in a row"}
		alerts := rig.Must(w.Alerts(w.Ctx, true)).Alerts
		require.Len(t, alerts, 4, "stalled and no_bot for two processes")
		for _, alert := range alerts {
			require.Contains(t, causes, alert.Process)
			require.Contains(t, alert.Message, causes[alert.Process])
		}
	})
}

func TestManyProcessesThatStandStillTakeTurnsAndKeepTheirAlerts(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		const processes = 25
		w := watching(t, r)
		for n := range processes {
			name := fmt.Sprint("idle", n)
			w.Apply(name, `stages: [{name: post}], alerts: [{when: stalled, for: 5m, `+toTeam+`}]`)
			w.Add(name, nil)
		}
		w.pass(time.Minute, 5*time.Minute)
		require.Len(t, w.open(), 10)
		w.pass(notify.LookEvery, notify.LookEvery)
		require.Len(t, w.open(), processes)

		w.Work("idle7", "post", rig.Completed)
		w.pass(time.Minute, time.Minute, time.Minute, time.Minute)
		require.Len(t, w.open(), processes-1)
		require.Len(t, w.mail.To(team), processes+1, "each has opened once, and one has ended")
	})
}

func TestAStallIsCountedFromTheLastAttempt(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		w := watching(t, r)
		w.Apply("invoices", `stages: [{name: post}], alerts: [{when: stalled, for: 5m, `+toTeam+`}]`)
		w.AddMany(3, "invoices", nil)
		w.Presence.Saw("bot", schemas.StageRef{Process: "invoices", Stage: "post"})
		w.pass(-time.Hour, 5*time.Minute)
		require.Equal(t, []string{"stalled post"}, w.open())
		w.Work("invoices", "post", rig.Completed)
		w.ahead = 0
		w.pass(time.Minute, time.Minute)
		require.Empty(t, w.open())
		require.Len(t, w.mail.To(team), 2)
		w.pass(3 * time.Minute)
		require.Equal(t, []string{"stalled post"}, w.open())
	})
}

func TestErrorsOpenFailingPausedAndUnknownOutcomeWithoutBeingQuoted(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		w := watching(t, r)
		w.Apply("invoices", `stages: [{name: post}], alerts: [{when: failing, for: 0s, `+toTeam+`},
			{when: failing, above: 50%, for: 0s, to: "mailto:head@example.com"}, {when: stalled, for: 0s, `+toTeam+`},
			{when: paused, for: 0s, `+toTeam+`}, {when: unknown_outcome, for: 0s, `+toTeam+`}]`)
		w.AddMany(4, "invoices", nil)
		w.pass(0)
		for range 3 {
			w.Work("invoices", "post", failed(schemas.UnknownError))
		}
		w.pass(time.Minute)
		require.ElementsMatch(t, []string{"failing post", "paused post", "unknown_outcome post", "stalled post"},
			w.open())
		require.Len(t, w.mail.To(team), 4)
		require.Empty(t, w.mail.To("head@example.com"))
		require.NotContains(t, fmt.Sprint(w.mail.To(team), rig.Must(w.Store.Conditions(w.Ctx))), "R-4711")
	})
}

func TestFailingJudgesTheLastFiftyAttempts(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		w := watching(t, r)
		w.Apply("invoices", `stages: [{name: post}], alerts: [{when: failing, for: 0s}]`)
		work := func(n int, report schemas.Report) []string {
			for range n {
				w.Add("invoices", nil)
				w.Work("invoices", "post", report)
			}
			w.pass(0)
			return w.open()
		}
		require.Empty(t, work(2, failed(schemas.BusinessError)))
		require.Equal(t, []string{"failing post"}, work(13, failed(schemas.BusinessError)))
		require.NotEmpty(t, work(38, rig.Completed))
		require.Empty(t, work(3, rig.Completed))
	})
}

func TestAFailedUndoIsAnUnknownOutcome(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		w := watching(t, r)
		w.Apply("invoices", `stages: [{name: post, undo: reverse}, {name: pay}, {name: reverse, runs_on: undo}]`)
		w.Add("invoices", nil)
		w.Work("invoices", "post", rig.Completed)
		w.Work("invoices", "pay", failed(schemas.BusinessError))
		w.Work("invoices", "reverse", failed(schemas.BusinessError))
		w.pass(0, 15*time.Minute)
		require.Equal(t, []string{"unknown_outcome reverse"}, w.open())
	})
}

func TestTheConditionsOfAWholeProcess(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		w := watching(t, r)
		process := w.Apply("invoices", `timezone: UTC, calendar: {weekdays: [mon, tue, wed, thu, fri, sat, sun]},
			sources: [{folder: inbox}], deadline: 'now() + duration("1h")', next_run: 'now() + duration("3h")',
			stages: [{name: post}], alerts: [{when: nothing_arrived, for: 1h}]`)
		id := w.Add("invoices", nil)
		source := catalog.SourceID("invoices", process.Sources[0])
		arrive := func(refused bool, at time.Time) {
			w.write(func(tx *store.Tx) error {
				require.NoError(t, tx.AddSource(w.Ctx, source, "invoices"))
				require.NoError(t, tx.SaveLook(w.Ctx, source, "engine", store.Look{}, false))
				arrival := store.Arrival{
					ID: store.NewID(), SourceID: source, Process: "invoices", Refused: refused, At: at,
				}
				return tx.SaveArrival(w.Ctx, arrival, false)
			})
		}
		arrive(true, time.Now())
		w.pass(0, 15*time.Minute)
		require.ElementsMatch(t, []string{"at_risk ", "source_refused "}, w.open())

		arrive(false, time.Now().Add(time.Second))
		w.Remove(id)
		w.pass(44 * time.Minute)
		require.Empty(t, w.open())
		w.pass(time.Minute)
		require.Equal(t, []string{"nothing_arrived "}, w.open())
	})
}

func TestALookWritesNothingWhileNothingChanges(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		w := watching(t, r)
		w.Apply("invoices", `stages: [{name: post}], digests: [{cron: "@every 240h", `+toTeam+`}], `+noBot)
		w.Apply("orders", `stages: [{name: check, run: review}]`)
		w.addUser("ann", "reviewer")
		w.Add("invoices", nil)
		w.Add("orders", nil)
		w.pass(0, time.Hour)
		before := rig.Must(os.Stat(w.Location + "-wal"))
		w.pass(time.Minute, time.Minute)
		after := rig.Must(os.Stat(w.Location + "-wal"))
		require.Equal(t, []any{before.Size(), before.ModTime()}, []any{after.Size(), after.ModTime()})
	})
}

func TestARefusedLetterShowsItsAnswerAndTheEndWaitsForTheOpening(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		w := watching(t, r)
		w.Apply("invoices", `stages: [{name: post}], `+noBot)
		id := w.Add("invoices", nil)
		w.look(0)
		w.look(time.Minute)
		w.mail.Refuse("the mailbox is full")
		handle, opening := w.LetterHandler().Handle, w.Messages(store.LaneLetter)[0]
		require.Error(t, handle(w.Ctx, opening))
		failure := rig.Must(w.Receivers(w.Ctx)).Receivers[0].Failure
		require.Contains(t, failure.Answer, "the mailbox is full")
		require.False(t, failure.NextTry.IsZero())

		w.Remove(id)
		w.look(0)
		w.look(15 * time.Minute)
		require.Equal(t, []string{"delivery_refused "}, w.open())
		w.mail.Refuse("")
		ending := w.Messages(store.LaneLetter)[1]
		require.Error(t, handle(w.Ctx, ending))
		require.NoError(t, handle(w.Ctx, opening))
		require.NoError(t, handle(w.Ctx, ending))
		require.Empty(t, w.Messages(store.LaneLetter))
		require.Equal(t, []string{"Alert: invoices/post has no bot", "Ended: invoices/post has no bot"},
			w.mail.Subjects(team))
		require.Nil(t, rig.Must(w.Receivers(w.Ctx)).Receivers[0].Failure)
	})
}

func TestAWebhooksRefusalShowsWithoutItsAddressUntilAnErasure(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		w, hook := watching(t, r), newReceiver(t, http.StatusNotFound)
		w.Apply("invoices", `encrypt: true, stages: [{name: post}], webhooks: [{url: "`+hook.URL+`/hush?sig=psst"}]`)
		w.Add("invoices", nil)
		id := w.Work("invoices", "post", rig.Completed)
		require.Error(t, w.WebhookHandler().Handle(w.Ctx, w.Messages(store.LaneWebhook)[0]))
		w.look(time.Hour)
		require.Equal(t, []string{"delivery_refused "}, w.open())
		receivers := rig.Must(w.Receivers(w.Ctx)).Receivers
		require.Contains(t, receivers[0].Failure.Answer, "answered 404 Not Found: no such page as /…?sig=…")
		shown := fmt.Sprint(receivers, rig.Must(w.Alerts(w.Ctx, true)), rig.Must(w.Store.Refusals(w.Ctx)))
		require.NotRegexp(t, "hush|psst|no such page", strings.Replace(shown, receivers[0].Failure.Answer, "", 1))

		w.Give(id, stages.Erase{})
		require.NotContains(t, rig.Must(w.Receivers(w.Ctx)).Receivers[0].Failure.Answer, "no such page")
	})
}

func TestAVariableReceiverNeedsTheEnginesOwnFile(t *testing.T) {
	r, hook := rig.New(t), newReceiver(t, http.StatusOK)
	t.Setenv("CHAT_HOOK", hook.URL+"/hush")
	t.Setenv("STAGEWORK_DB", hook.URL)
	w := watching(t, r)
	process := w.Apply("invoices", `stages: [{name: post}],
		alerts: [{when: paused, to: ["env:CHAT_HOOK", "env:STAGEWORK_DB"]}]`)
	test := func() []schemas.TestResult { return rig.Must(w.Test(w.Ctx, "invoices", schemas.AlertTest{})).Results }
	require.Contains(t, test()[0].Answer, "its own disk")
	w.Catalog.NoteLocal(catalog.Local{Process: process})
	results := test()
	require.Equal(t, schemas.TestResult{To: "env:CHAT_HOOK", Delivered: true}, results[0])
	require.Contains(t, results[1].Answer, "the engine's own secret")
	require.Len(t, hook.requests, 1)
	require.Regexp(t, `"attachments".*"text":"Test: `, string((<-hook.requests).body))

	_, err := w.Test(w.Ctx, "invoices", schemas.AlertTest{To: hook.URL})
	require.ErrorIs(t, err, schemas.ErrNotFound, "a test goes only where the file says")
}

func TestARestoredCopySendsNothingAgain(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		w := watching(t, r)
		w.Apply("invoices", `stages: [{name: post}], digests: [{cron: "@every 1h", `+toTeam+`}], `+noBot)
		w.Apply("orders", `stages: [{name: check, run: review}]`)
		w.addUser("ann", "reviewer")
		w.Add("invoices", nil)
		w.look(-3 * time.Hour)
		w.look(time.Hour)
		require.Len(t, w.Messages(store.LaneLetter), 2)
		w.Add("orders", nil)
		var archive bytes.Buffer
		files := rig.Must(blobs.Open(w.Ctx, t.TempDir(), nil))
		rig.Must(backup.Write(w.Ctx, w.Store, files, &archive))

		restored := w.on(rig.New(t))
		reader := rig.Must(zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len())))
		rig.Must(backup.Restore(w.Ctx, restored.Store, files, reader, func(store.Reader) error { return nil }))
		restored.ahead = 0
		restored.pass(0, -time.Minute)
		restored.Apply("invoices", `stages: [{name: post}], `+noBot)
		restored.pass(5 * time.Minute)
		require.Empty(t, append(w.mail.To(team), w.mail.To("ann@example.com")...))
	})
}

func TestARemovedProcessLeavesNothingAndSendsNothing(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		w := watching(t, r)
		w.Apply("invoices", `stages: [{name: post}], digests: [{cron: "@every 1h", `+toTeam+`}], `+noBot)
		id := w.Add("invoices", nil)
		w.look(0)
		w.look(time.Hour)
		w.Remove(id)
		w.write(func(tx *store.Tx) error { return tx.RemoveProcess(w.Ctx, "invoices") })
		require.NoError(t, w.Store.ClearRemoved(w.Ctx, "invoices"))
		w.pass(time.Hour)
		require.Empty(t, w.mail.To(team))
		require.Empty(t, rig.Must(w.Store.Conditions(w.Ctx)))
		require.Empty(t, rig.Must(w.Store.Mailings(w.Ctx)))
	})
}
