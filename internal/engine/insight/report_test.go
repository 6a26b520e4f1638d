package insight_test

import (
	"archive/zip"
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/core/access"
	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/internal/storage/vault"
	"github.com/stagework/stagework/internal/testing/rig"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

const payables = `saves: 6m, fields: {amount: {type: decimal, total: true}}, `

var allTime = schemas.Period{From: "2000-01-01", To: "9999-12-31"}

func reportOf(r *rig.Rig, process string) schemas.ProcessReport {
	return rig.Must(newService(r, "").Report(r.Ctx, process, allTime))
}

func amount(digits string) schemas.Data { return schemas.Data{"amount": json.Number(digits)} }

func refusal(message string) schemas.Report {
	said := schemas.Checkpoint{Message: message}
	return schemas.Report{Fail: &schemas.Fault{Type: schemas.BusinessError, Checkpoint: said}}
}

func dumpOf(r *rig.Rig) string {
	var dump strings.Builder
	rig.Must(r.Store.Dump(r.Ctx, &dump))
	return dump.String()
}

// requireEqualsLists holds each count and sum of a report to the list behind it.
func requireEqualsLists(t *testing.T, r *rig.Rig, process string) schemas.ProcessReport {
	t.Helper()
	report := reportOf(r, process)
	listed := func(state string, filter schemas.Filter) schemas.ListTotals {
		filter.State = strings.Split(state, ",")
		return rig.Must(newService(r, "").ListTotals(r.Ctx, process, filter))
	}
	const noDraft = "invalid,pending,deferred,held,running,overdue,waiting,done,failed,cancelled"
	done, failed := listed("done", schemas.Filter{}), listed("failed", schemas.Filter{})
	require.Equal(t, []int{
		listed(noDraft, schemas.Filter{}).Items, done.Items, failed.Items, listed("cancelled", schemas.Filter{}).Items,
		listed("done", schemas.Filter{Touchless: "true"}).Items, listed("done", schemas.Filter{Late: "false"}).Items,
	}, []int{report.Added, report.Done, report.Failed, report.Cancelled, report.Touchless, report.OnTime})
	for field, total := range report.Totals {
		require.Equal(t, schemas.Total{Done: done.Totals[field], Failed: failed.Totals[field]}, total)
	}
	grouped := 0
	for _, e := range report.Errors {
		require.Equal(t, listed("failed", schemas.Filter{ErrorGroup: e.Group}).Items, e.Count, e.Group)
		grouped += e.Count
	}
	require.Equal(t, report.Failed, grouped)
	return report
}

func TestAReportCountsEachItemOnceAndOutlivesIt(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Apply("invoices", payables+`stages: [{name: check}, {name: post}]`)
		smooth, mended := r.Add("invoices", amount("0.10")), r.Add("invoices", amount("0.20"))
		r.Add("invoices", amount("7.00"))
		r.Give(r.Add("invoices", amount("100")), stages.Cancel{})
		r.Work("invoices", "check", rig.Completed)
		r.Work("invoices", "check", refusal("order 17 is closed"))
		r.Work("invoices", "check", rig.Completed)
		r.Work("invoices", "post", rig.Completed)
		r.Work("invoices", "post", refusal("order 18 is closed"))
		require.Equal(t, []schemas.ReportError{{Group: "order … is closed", Count: 2}}, reportOf(r, "invoices").Errors)
		require.NoError(t, r.Batches.RollUp(r.Ctx))

		r.Give(mended, stages.Restart{})
		r.Work("invoices", "check", rig.Completed)
		r.Work("invoices", "post", rig.Completed)
		r.Give(smooth, stages.Edit{Changes: schemas.Edit{AddTags: []string{"looked at afterwards"}}})
		r.Apply("invoices", payables+`stages: [{name: check}, {name: book, was: post}]`)
		report := requireEqualsLists(t, r, "invoices")
		require.Equal(t, schemas.Figures{
			Added: 4, Done: 2, Failed: 1, Cancelled: 1, Touchless: 1, OnTime: 2, SavedHours: 0.2,
			Totals: map[string]schemas.Total{"amount": {Done: "0.30", Failed: "7.00"}},
		}, report.Figures)
		check, book := report.Stages[0], report.Stages[1]
		require.Len(t, report.Stages, 2)
		require.Equal(t, []int{4, 1, 4}, []int{check.Attempts, check.BusinessErrors, check.WaitMS.Count})
		require.Equal(t, []int{3, 1, 3}, []int{book.Attempts, book.BusinessErrors, book.WorkMS.Count})

		r.Give(smooth, stages.Erase{})
		r.Remove(smooth)
		r.Remove(mended)
		require.NoError(t, r.Batches.RollUp(r.Ctx))
		require.Equal(t, report, reportOf(r, "invoices"))
	})
}

func TestEveryCountEqualsItsListWhateverHappens(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Apply("invoices", payables+`stages: [{name: book, repeatable: true, undo: reverse},
			{name: sign, run: review, when: "data.amount > 60"}, {name: pay, max_attempts: 1}, {name: reverse, runs_on: undo}]`)
		random, ids := rand.New(rand.NewPCG(19, 3)), []string{}
		anyAmount := func() schemas.Data { return amount(strconv.Itoa(1+random.IntN(99)) + ".25") }
		reports := []schemas.Report{rig.Completed, rig.Completed, rig.Completed, refusal("no"), refusal("never")}
		for round := range 300 {
			if round%15 == 0 {
				given := schemas.NewItem{Data: anyAmount(), Deadline: []schemas.Moment{"-1h", ""}[random.IntN(2)]}
				ids = append(ids, rig.Must(r.TryAdd("invoices", given)).ID)
			}
			commands := []stages.Command{
				stages.Approve{}, stages.Approve{}, stages.Reject{}, stages.Cancel{}, stages.Restart{Again: true},
				stages.Edit{Changes: schemas.Edit{Data: anyAmount()}}, stages.Edit{Changes: schemas.Edit{Deadline: "+1h"}},
			}
			err := r.TryGive(ids[random.IntN(len(ids))], commands[random.IntN(len(commands))])
			require.True(t, err == nil || steps.Refusal(err), err)
			item, _, err := r.Grant("invoices", []string{"book", "pay", "reverse"}[random.IntN(3)])
			require.NoError(t, err)
			if item != nil {
				require.NoError(t, r.Report(item.ID, item.Ledger.Lease.ClaimID, reports[random.IntN(len(reports))]))
			}
			if round%30 == 29 {
				requireEqualsLists(t, r, "invoices")
				require.NoError(t, r.Batches.RollUp(r.Ctx))
			}
		}
		report := requireEqualsLists(t, r, "invoices")
		require.Positive(t, min(report.Done, report.Failed, report.Cancelled))
	})
}

func TestAFailedItemKeepsItsGroupAndFollowsItsAmountWhenItIsCorrected(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		r.Apply("invoices", payables+`stages: [{name: post}]`)
		id := r.Add("invoices", schemas.Data{"vendor": "Acme", "amount": json.Number("1.00")})
		r.Work("invoices", "post", refusal("Acme is blocked"))
		r.Give(id, stages.Edit{Changes: schemas.Edit{Data: schemas.Data{"vendor": "Bolt", "amount": json.Number("2.00")}}})
		report := requireEqualsLists(t, r, "invoices")
		require.Equal(t, []schemas.ReportError{{Group: "… is blocked", Count: 1}}, report.Errors)
		require.Equal(t, json.Number("2.00"), report.Totals["amount"].Failed)
	})
}

func TestANewTotalIsSummedOverTheItemsThatAreThereAndASecretNever(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		plain := r.Apply("invoices", `fields: {amount: decimal}, stages: [{name: post}]`)
		r.Add("invoices", amount("1.50"))
		r.Work("invoices", "post", rig.Completed)
		r.Apply("invoices", `fields: {amount: {type: decimal, secret: true}}, stages: [{name: post}]`)
		r.Add("invoices", amount("1000.00"))
		r.Work("invoices", "post", rig.Completed)
		require.Empty(t, reportOf(r, "invoices").Totals)

		summing := r.Apply("invoices", payables+`stages: [{name: post}]`)
		var job string
		require.NoError(t, r.Steps.Do(r.Ctx, func(tx *steps.Tx) (err error) {
			job, err = r.Batches.AddVersionJob(r.Ctx, tx, plain, summing)
			return err
		}))
		require.True(t, reportOf(r, "invoices").Incomplete)
		rig.Must(r.Batches.RunJob(r.Ctx, job))
		report := requireEqualsLists(t, r, "invoices")
		require.False(t, report.Incomplete)
		require.Equal(t, schemas.Total{Done: "1.50", Failed: "0"}, report.Totals["amount"])
		require.Equal(t, 0.2, report.SavedHours)
	})
}

func TestAnAmountThatCannotBeSummedIsCountedUntilItIsCorrected(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		untyped := r.Apply("invoices", `stages: [{name: post}]`)
		r.Add("invoices", schemas.Data{"amount": "1.250"})
		failed := r.Work("invoices", "post", refusal("no"))
		r.Add("invoices", schemas.Data{"amount": "879,60"})
		r.Work("invoices", "post", rig.Completed)
		summing := r.Apply("invoices", payables+`stages: [{name: post}]`)
		var job string
		require.NoError(t, r.Steps.Do(r.Ctx, func(tx *steps.Tx) (err error) {
			job, err = r.Batches.AddVersionJob(r.Ctx, tx, untyped, summing)
			return err
		}))
		rig.Must(r.Batches.RunJob(r.Ctx, job))
		report := requireEqualsLists(t, r, "invoices")
		require.Equal(t, schemas.Total{Done: "879.60", Failed: "0"}, report.Totals["amount"])
		require.Equal(t, 1, report.Unsummed)
		require.Equal(t, 1, rig.Must(newService(r, "").ListTotals(r.Ctx, "invoices", schemas.Filter{})).Unsummed)

		r.Give(failed, stages.Edit{Changes: schemas.Edit{Data: schemas.Data{"amount": json.Number("1250")}}})
		report = requireEqualsLists(t, r, "invoices")
		require.Equal(t, []any{0, json.Number("1250")}, []any{report.Unsummed, report.Totals["amount"].Failed})
	})
}

func TestErasureAndEncryptionReachTheFigures(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Apply("invoices", payables+`stages: [{name: post}]`)
		r.AddMany(3, "invoices", amount("43210.75"))
		folded := r.Work("invoices", "post", refusal("ask Plantagenet"))
		require.NoError(t, r.Batches.RollUp(r.Ctx))
		unfolded := r.Work("invoices", "post", refusal("ask Plantagenet"))
		r.Give(unfolded, stages.Erase{})
		r.Give(folded, stages.Erase{})
		require.NotContains(t, dumpOf(r), "Plantagenet")
		require.Equal(t, []schemas.ReportError{{Group: "erased", Count: 2}}, reportOf(r, "invoices").Errors)

		r.Work("invoices", "post", refusal("ask Lancaster"))
		r.Apply("invoices", payables+`encrypt: true, stages: [{name: post}]`)
		require.NoError(t, r.Store.SealRows(r.Ctx, "invoices"))
		r.Add("invoices", amount("43210.75"))
		r.Work("invoices", "post", refusal("ask Lancaster"))
		for range 2 {
			_, figures, _ := strings.Cut(dumpOf(r), `{"table":"rollups"`)
			require.NotEmpty(t, figures)
			require.NotRegexp(t, `failed_sums|groups`, dumpOf(r))
			require.Equal(t, json.Number("172843.00"), reportOf(r, "invoices").Totals["amount"].Failed)
			require.NoError(t, r.Batches.RollUp(r.Ctx))
		}
	})
}

func TestDaysAreThoseOfTheLatestZone(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		// Berlin's 25 October 2026 has 25 hours.
		start := time.Date(2026, time.October, 23, 0, 0, 0, 0, time.UTC)
		require.NoError(t, r.Store.Write(r.Ctx, func(tx *store.Tx) error {
			for at := start; at.Before(start.AddDate(0, 0, 6)); at = at.Add(15 * time.Minute) {
				tx.AddFigures("invoices", false, stages.Entry{At: at, Figures: stages.Figures{Counts: stages.Counts{Done: 1}}})
			}
			return nil
		}))
		require.NoError(t, r.Batches.RollUp(r.Ctx))
		for zone, want := range map[string]map[string]int{
			"Europe/Berlin":  {"2026-10-23": 88, "2026-10-24": 96, "2026-10-25": 100},
			"Asia/Kathmandu": {"2026-10-23": 73, "2026-10-24": 96, "2026-10-25": 96},
			"UTC":            {"2026-10-23": 96, "2026-10-24": 96, "2026-10-25": 96},
		} {
			r.Apply("invoices", `timezone: `+zone+`, stages: [{name: post}]`)
			period, got := schemas.Period{From: "2026-10-23", To: "2026-10-25"}, map[string]int{}
			for _, day := range rig.Must(newService(r, "").Report(r.Ctx, "invoices", period)).Days {
				got[day.Day] = day.Done
			}
			require.Equal(t, want, got, zone)
		}
	})
}

func TestPeriods(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		r.Apply("invoices", `stages: [{name: post}]`)
		r.Apply("orders", `stages: [{name: pick}]`)
		r.AddMany(2, "orders", nil)
		minute, s := r.Item(r.Add("invoices", nil)).CreatedAt.Truncate(time.Minute), newService(r, "")
		added := func(from, to time.Duration) int {
			period := schemas.Period{From: schemas.At(minute.Add(from)), To: schemas.At(minute.Add(to))}
			return rig.Must(s.Report(r.Ctx, "invoices", period)).Added
		}
		require.Equal(t, []int{0, 1, 0}, []int{added(-time.Hour, 0), added(0, time.Second), added(time.Minute, time.Hour)})
		require.Len(t, rig.Must(s.Report(r.Ctx, "invoices", schemas.Period{})).Days, 30)
		require.Len(t, reportOf(r, "invoices").Days, 1)
		for _, period := range []schemas.Period{{From: "last week"}, {From: "2027-01-02", To: "2027-01-01"}} {
			_, err := s.Report(r.Ctx, "invoices", period)
			require.ErrorIs(t, err, schemas.ErrBadRequest)
		}

		require.Equal(t, 3, rig.Must(s.OverallReport(r.Ctx, allTime)).Added)
		confined := r.As("lead", access.Viewer, "orders")
		require.Equal(t, 2, rig.Must(s.OverallReport(confined, allTime)).Added)
		_, err := s.Report(confined, "invoices", allTime)
		require.Error(t, err)
	})
}

func TestTheItemsOfFormat1AreCountedOnceWhateverHappensMeanwhile(t *testing.T) {
	restore := func(t *testing.T, r *rig.Rig) (processes []string) {
		archive := rig.Must(zip.OpenReader("../../../e2e/testdata/released/format-1/backup.zip"))
		defer func() { require.NoError(t, archive.Close()) }()
		require.NoError(t, r.Store.Load(r.Ctx, rig.Must(archive.Open("database.jsonl")), func(*store.Tx) error { return nil }))
		key := rig.Must(vault.FromKey("AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="))
		r.Store.UseCipher(rig.Must(key.Unwrap(rig.Must(r.Store.Setting(r.Ctx, store.SettingDataKey)))))
		return rig.Must(r.Store.ProcessNames(r.Ctx))
	}
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		processes := restore(t, r)
		require.True(t, reportOf(r, "stored").Incomplete)
		byKey := func(key string) string {
			return rig.Must(r.Store.ListIDs(r.Ctx, store.Query{Process: "stored", Filter: schemas.Filter{Key: key}}, 1))[0]
		}
		r.Give(byKey("held"), stages.Cancel{})
		var engines sync.WaitGroup
		for range 2 {
			engines.Go(func() { assert.NoError(t, r.Batches.RollUp(r.Ctx)) })
		}
		r.Give(byKey("deferred"), stages.Cancel{})
		engines.Wait()
		require.NoError(t, r.Batches.RollUp(r.Ctx))
		r.Give(byKey("done"), stages.Restart{Again: true})
		for _, process := range processes {
			report := requireEqualsLists(t, r, process)
			require.False(t, report.Incomplete)
			require.Positive(t, report.Added)
		}

		// An item that goes before its turn has come is counted too.
		counted, hurried := rig.New(t), rig.New(t)
		restore(t, counted)
		restore(t, hurried)
		hurried.Remove(byKey("done"))
		require.NoError(t, counted.Batches.RollUp(r.Ctx))
		require.NoError(t, hurried.Batches.RollUp(r.Ctx))
		want := reportOf(counted, "stored")
		require.Equal(t, want, reportOf(hurried, "stored"))
		require.Positive(t, min(want.Done, want.Stages[0].Attempts, want.Stages[0].WaitMS.Count))
	})
}
