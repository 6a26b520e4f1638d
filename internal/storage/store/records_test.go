package store

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/storage/vault"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// The files in testdata are the data format. A field may be added to them. None may be renamed or dropped.
func golden(t *testing.T, name string) string {
	t.Helper()
	return strings.TrimSpace(string(must(os.ReadFile(filepath.Join("testdata", name)))))
}

func day(n int) time.Time { return time.Date(2026, time.March, n, 8, 30, 0, 5e6, time.UTC) }

func fullFailure() *schemas.Failure {
	return &schemas.Failure{Type: schemas.SystemError, Code: "down", Message: "no <route>", Stage: "post"}
}

func fullItem() *stages.Item {
	return &stages.Item{Ledger: fullLedger(), Item: schemas.Item{
		ID: "item", Process: "invoices", Version: 2, Key: "a/b", State: schemas.Held, Stage: "post",
		Priority: -3, Status: "checked \"twice\"", Tags: []string{"eu", "süd"}, Revision: 4,
		Data:    schemas.Data{"amount": json.Number("10.10")},
		Files:   []schemas.File{{Name: "scan.pdf", Size: 5, SHA256: "digest", ID: "blob"}},
		NextRun: day(1), Deadline: day(2), Late: true, Hold: schemas.HoldReview,
		Attempt: 6, Attempts: 7, SkipUntil: "pay", ParentID: "parent", ImportID: "import", Line: 8,
		Children: schemas.Children{Total: 10, Done: 4, Failed: 3, Cancelled: 2, Invalid: 1},
		Bot:      "bot", TaskID: "task", Message: "page 2", Error: fullFailure(),
		CreatedAt: day(3), StartedAt: day(4), FinishedAt: day(5), ProcessingMS: 11, LifecycleMS: 12,
	}}
}

func fullLedger() stages.Ledger {
	at := func(stage string) stages.Position {
		return stages.Position{Stage: stage, Phase: stages.PhaseSet, SkipUntil: "pay", Postponed: day(6), Attempt: 2}
	}
	return stages.Ledger{
		Format: 2, Steps: 13, WakeAt: day(7), Pinned: true, Identity: `a\/b`, Problem: "too short", Misshapen: true,
		Suspect: []string{"iban"}, Secrets: []string{"pin"}, Encrypted: true,
		DoneBefore: true, Twin: &stages.Twin{Key: "A/B", ItemID: "twin", Told: true},
		Conflict: schemas.Data{"data.amount": json.Number("20.20")}, Offered: []string{"1x"},
		Given:       stages.Given{Priority: true, Deadline: true, Tags: true, NextRun: day(8), SkipUntil: "book"},
		KeptSeconds: 60, ErasedAt: day(20),
		Failing: true, MendsAt: "mend", Expired: true, Loops: 14, Backoff: true, Opened: true,
		Phase: stages.PhaseJoin, OnHold: true, Postponed: day(9), Return: at("return"), Resume: at("resume"),
		StageWait:   day(9),
		Interrupted: stages.Interruption{Review: "look", Return: at("interrupted")},
		Completed:   map[string]int{"read": 1}, Worked: []string{"read"}, SplitAfter: map[string]int{"split": 2},
		Undone: []string{"undone"}, KeyedAs: map[string]string{"read": "scan"}, TakenClaim: "taken", MessageIsOfSetback: true,
		Undo:   stages.Undo{Ends: schemas.Failed, From: "pay", Of: "read", Stopped: true},
		Move:   &stages.Move{Map: map[string]string{"old": "new"}, Again: true, By: "admin"},
		Doubts: map[string]stages.Doubt{"post": stages.DoubtUnknown},
		Wanted: []string{"wanted"}, NotAgain: []string{"once"},
		Reviews: map[string]stages.Review{"look": {
			Verdict: stages.VerdictApproved, Approvers: []string{"eve"}, ApprovedAt: day(16),
			Added: []string{"note"}, LedTo: "read", Asked: true, ChangedAfter: 3,
			Since: day(15), Overdue: true, AssignedTo: "head", By: []string{"controller"},
		}},
		PastApprovals: map[string]stages.PastApproval{"gone": {
			Approvers: []string{"joe"}, ApprovedAt: day(16), Covers: []string{"amount"}, Added: []string{"note"},
		}},
		Decided: true, Hands: []string{"clerk"}, Editors: map[string][]string{"look": {"controller"}},
		Locks: map[string][]string{"read": {"amount"}}, DoubtLocks: map[string][]string{"post": {"iban"}},
		Owed:     map[string]stages.Debt{"check": stages.DebtWork},
		Counting: stages.Counting{ReadyMS: 22, Touched: true, Summed: stages.Sums{"amount": "10.10"}, Grouped: "down"},
		Format1: stages.Format1{
			InDoubt: []string{"post"}, Approved: []string{"look"}, Withdrawn: []string{"sign"}, PastIsCounted: true,
		},
		Wait: stages.WaitSignal, WaitUntil: day(10),
		Signals: map[string]schemas.Data{"paid": {"sum": json.Number("1.50")}},
		Lease: stages.Lease{
			ClaimID: "claim", ClaimedAt: day(11), Until: day(12), Spared: day(13), Actor: "token", TaskQueue: "queue",
			RunID: "run", Activity: "Post", Started: true, Probe: true, Children: 15, Assets: []string{"erp"},
			NoHeartbeats: true, As: "book", StoredAhead: true,
			Format1Lease: stages.Format1Lease{SavedReport: &stages.SavedReport{Sent: "complete"}, ReportedAt: day(14)},
		},
		Family: stages.Family{
			Ancestry: []string{"orders"}, Request: "request",
			Batch: "batch", After: "make", ChildBatch: "children", ChildStage: "split", Split: "filling",
			Elements: schemas.Values{json.Number("2.50")}, Splits: 16, Joining: "join", Cancelling: true,
			Unjoined: stages.Unjoined{Stage: "lines", Batch: "earlier", Total: 3},
			Round:    17, ParentRound: 18, Priority: new(19), Deadline: day(21), Dropped: &stages.Dropping{NoUndo: true},
			Cancellation: stages.Cancellation{Batch: "children", Round: 17, Force: true, NoUndo: true},
		},
		Staged: true,
		Place:  stages.Place{Rank: []byte{1, 2}, Group: "vendor", HoldsKey: true},
	}
}

func fullEvent() schemas.Event {
	return schemas.Event{
		At: day(1), Type: schemas.EventEdited, Stage: "post", Actor: "ann", Message: "a typo", Revision: 2,
		Changes: map[string]schemas.Change{"data.amount": {From: json.Number("1.10"), To: "none"}},
		Attempt: 3, Bot: "bot", TaskID: "task", DurationMS: 4, Error: fullFailure(), Replaced: fullItem().Files,
		Token: "laptop", Partial: true,
	}
}

func readBody(t *testing.T, body string) *stages.Item {
	t.Helper()
	raw := &rawItem{
		id: "item", state: "held", stage: "post", group: "vendor", staged: true,
		rank: []byte{0, 1, 2}, body: body, data: `{"amount":10.10}`,
	}
	item := &stages.Item{}
	require.NoError(t, new(Store).decode(raw, item))
	return item
}

func TestAnItemsBodyKeepsItsShape(t *testing.T) {
	require.Equal(t, golden(t, "body.json"), must(new(Store).packBody(fullItem())))
	require.Equal(t, fullItem(), readBody(t, golden(t, "body.json")))
}

func TestBodiesOfFormat1Read(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		archive := must(zip.OpenReader("../../../e2e/testdata/released/format-1/backup.zip"))
		defer func() { require.NoError(t, archive.Close()) }()
		require.NoError(t, load(t, s, string(must(fs.ReadFile(archive, "database.jsonl")))))
		fixtureKey := must(vault.FromKey("AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="))
		s.UseCipher(must(fixtureKey.Unwrap(must(s.Setting(ctx, SettingDataKey)))))

		items := must(s.List(ctx, Query{Process: "stored"}, 100))
		require.Subset(t, keysOf(items), []string{"done", "held", "running", "waiting", "deferred"})
		for _, item := range items {
			require.Equal(t, 1, item.Revision, "format 1 stored none")
			require.Equal(t, item.Key, item.Ledger.Identity)
			require.Positive(t, item.Ledger.Steps)
			require.NotEmpty(t, must(s.Events(ctx, item.ID))[item.ID])
		}
		claim := must(s.HoldingClaims(ctx))[0]
		running := must(s.Item(ctx, claim.ItemID))
		require.Equal(t, "rest-bot", running.Bot)
		require.Equal(t, claim.ID, running.Ledger.Lease.ClaimID)
	})
}

func TestAnAnswerKeepsItsShape(t *testing.T) {
	s, want := open(t, sqliteFile(t)), fullItem()
	require.Equal(t, golden(t, "answer.json"), must(s.PackAnswer(want)))
	want.Data = schemas.Data{} // the item itself is gone
	require.Equal(t, want.Item, must(s.ReadAnswer(t.Context(), golden(t, "answer.json"))).Item)
}

func TestEventsKeepTheirShape(t *testing.T) {
	s, events := new(Store), []schemas.Event{fullEvent(), {At: day(2), Type: schemas.EventAdded}}
	require.Equal(t, golden(t, "events.json"), must(s.packEvents(events, false)))
	require.Equal(t, events, must(s.unpackEvents(golden(t, "events.json"))))
}

func TestOffersKeepTheirShape(t *testing.T) {
	values := schemas.Data{"amount": json.Number("1.10")}
	for stored, command := range map[string]stages.Command{
		`{"actor":"ann","note":"line 2","values":{"amount":1.10},"hidden":["pin"]}`: stages.Offer{
			Values: values, Hidden: []string{"pin"}, Note: "line 2",
		},
		`{"actor":"ann","note":"line 2","values":{"amount":1.10},"mends":true,` +
			`"files":[{"name":"scan.pdf","size":5,"sha256":"digest","id":"blob"}],` +
			`"problem":"short","done_before":true}`: stages.Mend{
			Data: values, Files: fullItem().Files, Note: "line 2",
			Problem: "short", DoneBefore: true,
		},
	} {
		var record offerRecord
		require.Equal(t, stored, must(new(Store).Pack(recordOfOffer(Offer{Actor: "ann", Command: command}), false)))
		require.NoError(t, new(Store).Unpack(stored, &record))
		require.Equal(t, command, record.command())
	}
}

func TestEveryFieldIsInASampleOrIsNotStored(t *testing.T) {
	notStored := map[string]string{
		"Item.Item.Silence":        "is worked out when the item is shown",
		"Item.Item.LeaseUntil":     "is shown from the ledger",
		"Item.Item.KeptUntil":      "is shown from the ledger",
		"Item.Item.ErasedAt":       "is shown from the ledger",
		"Event.Values":             "are worked out when the timeline is read",
		"Event.Replaced.Path":      "is where a bot has put its copy",
		"Item.Item.Twin":           "is shown from the ledger",
		"Item.Item.Conflict":       "is shown from the ledger",
		"Item.Item.Undo":           "is shown from the ledger",
		"Item.Item.Review":         "is shown from the ledger",
		"Item.Item.Locked":         "is shown from the ledger",
		"Item.Item.Files.Path":     "is where a bot has put its copy",
		"Item.Item.Why":            "is worked out when the item is shown",
		"Item.Ledger.Place.Search": "has a column that is never read back",
		"Item.Ledger.ErrorPattern": "has a column, which the store fills",
		"Item.Ledger.Place.Sealed": "is told by the form of the data",
		"Item.Ledger.Lease.Format1Lease.SavedReport.Report": "was only written by format 1",
	}
	empty := emptyFields("Item", reflect.ValueOf(fullItem()))
	empty = append(empty, emptyFields("Event", reflect.ValueOf(fullEvent()))...)
	require.ElementsMatch(t, slices.Collect(maps.Keys(notStored)), empty)
}

// emptyFields lists the fields, at any depth, that a sample leaves at zero.
func emptyFields(path string, value reflect.Value) (empty []string) {
	switch kind := value.Kind(); {
	case value.IsZero():
		return []string{path}
	case kind == reflect.Pointer:
		return emptyFields(path, value.Elem())
	case kind == reflect.Slice || kind == reflect.Map:
		for _, element := range value.Seq2() {
			empty = append(empty, emptyFields(path, element)...)
		}
	case kind == reflect.Struct && value.Type() != reflect.TypeFor[time.Time]():
		for i := range value.NumField() {
			empty = append(empty, emptyFields(path+"."+value.Type().Field(i).Name, value.Field(i))...)
		}
	}
	return empty
}
