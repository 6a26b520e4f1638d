package batches

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
)

// What these tests spell out is in users' databases. Add to it, and never change it.

var storedAt = time.Date(2027, 4, 3, 6, 0, 0, 0, time.UTC)

func newPacker(t *testing.T) *Service {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "stagework.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return &Service{store: db}
}

func (s *Service) readTask(t *testing.T, stored string) Task {
	var record taskRecord
	require.NoError(t, s.store.Unpack(stored, &record))
	return record.task()
}

func TestTheStoredShapeOfATask(t *testing.T) {
	const stored = `{
		"Query": {
			"Process": "invoices", "state": ["failed"], "stage": "post", "key": "R1", "tag": ["eu"], "status": "new",
			"hold": "review", "late": "true", "error_type": "system", "error_code": "down", "error_message": "away",
			"touchless": "true", "error_group": "down",
			"parent_id": "parent", "import_id": "import", "in_file": "file", "q": "smith", "version": "2",
			"StageNames": ["book", "post"], "BelowVersion": 3,
			"search": "acme 47", "Plan": {"Since": 2, "Unfinished": true, "Rare": true, "Trigrams": "acm",
				"CommonWords": ["inc"]},
			"created_after": "-6d", "created_before": "-5d", "finished_after": "-4d", "finished_before": "-3d",
			"next_run_after": "-2d", "next_run_before": "-1d",
			"Created": {"After": "2027-04-03T06:00:00Z"}, "Finished": {"Before": "2027-04-03T06:00:00Z"},
			"NextRun": {"After": "2027-04-03T06:00:00Z", "Before": "2027-04-03T06:00:00Z"},
			"Batch": {"ID": "import", "FirstID": "a", "LastID": "b"}, "FirstDuplicate": "c", "Through": "z"
		},
		"IDs": ["a", "b"], "Selection": "seen", "Verb": "edit", "Map": {"post": "book"},
		"Edit": {
			"data": {"n": 10.10, "gone": null}, "priority": 0, "next_run": "+1h", "deadline": "none", "status": "",
			"tags": [], "add_tags": ["x"], "remove_tags": ["y"], "shift_next_run": "1d"
		},
		"Options": {"note": "why", "force": true, "stage": "check", "again": true, "outcome": "done"},
		"Actor": "ann", "Authenticated": true
	}`
	task := Task{
		Query: store.Query{
			Process: "invoices",
			Filter: schemas.Filter{
				State: schemas.List{"failed"}, Stage: "post", Key: "R1", Tag: schemas.List{"eu"}, Status: "new",
				Hold: "review", Late: "true", ErrorType: "system", ErrorCode: "down", ErrorMessage: "away",
				Touchless: "true", ErrorGroup: "down",
				ParentID: "parent", ImportID: "import", InFile: "file", Q: "smith", Version: "2",
				CreatedAfter: "-6d", CreatedBefore: "-5d", FinishedAfter: "-4d", FinishedBefore: "-3d",
				NextRunAfter: "-2d", NextRunBefore: "-1d", Search: "acme 47",
			},
			Plan:    store.SearchPlan{Since: 2, Unfinished: true, Rare: true, Trigrams: "acm", CommonWords: []string{"inc"}},
			Created: store.Span{After: storedAt}, Finished: store.Span{Before: storedAt},
			NextRun: store.Span{After: storedAt, Before: storedAt},
			Batch:   &store.Batch{ID: "import", FirstID: "a", LastID: "b"}, FirstDuplicate: "c", Through: "z",
			StageNames: []string{"book", "post"}, BelowVersion: 3,
		},
		IDs: []string{"a", "b"}, Selection: "seen", Action: schemas.ActionEdit, Map: map[string]string{"post": "book"},
		Edit: schemas.Edit{
			Data: schemas.Data{"n": json.Number("10.10"), "gone": nil}, Priority: new(0), NextRun: "+1h",
			Deadline: schemas.Never, Status: new(""), Tags: []string{}, AddTags: []string{"x"},
			RemoveTags: []string{"y"}, ShiftNextRun: "1d",
		},
		Options: schemas.ActionOptions{Note: "why", Force: true, Stage: "check", Again: true, Outcome: "done"},
		Actor:   "ann", Authenticated: true,
	}
	s := newPacker(t)
	packed, err := s.store.Pack(recordOfTask(task), false)
	require.NoError(t, err)
	require.JSONEq(t, stored, packed)
	require.Equal(t, task, s.readTask(t, stored))
}

func TestTasksAsRelease5747104StoredThem(t *testing.T) {
	const (
		never = `{"After":"0001-01-01T00:00:00Z","Before":"0001-01-01T00:00:00Z"}`
		edit  = `{"Query":{"Process":"invoices","state":["failed"],"tag":["eu"],"import_id":"import",` +
			`"created_after":"-1d","Created":{"After":"2027-04-03T06:00:00Z","Before":"0001-01-01T00:00:00Z"},` +
			`"Finished":` + never + `,"NextRun":` + never + `,"Batch":{"ID":"import","Process":"invoices",` +
			`"ParentID":"","State":"done","Digest":"","Owner":"","Version":0,"Items":2,"FirstID":"a","LastID":"b",` +
			`"TouchedAt":0,"Result":""},"FirstDuplicate":"","Brood":"","Staged":false,"IDs":null,"After":"",` +
			`"Through":"z","Newest":false},"IDs":["a","b"],"Verb":"edit",` +
			`"Edit":{"data":{"n":9007199254740993},"priority":9},"Options":{"note":"why","force":true},` +
			`"Actor":"ann","Authenticated":true}`
		tick = `{"Query":{"Process":"invoices","Created":` + never + `,"Finished":` + never + `,"NextRun":` + never +
			`,"Batch":null,"FirstDuplicate":"","Brood":"","Staged":false,"IDs":null,"After":"","Through":"",` +
			`"Newest":false},"IDs":null,"Verb":"tick","Edit":{},"Options":{},"Actor":"","Authenticated":false}`
	)
	s := newPacker(t)
	require.Equal(t, Task{Query: store.Query{Process: "invoices"}}, s.readTask(t, tick))
	require.Equal(t, Task{
		Query: store.Query{
			Process: "invoices",
			Filter: schemas.Filter{
				State: schemas.List{"failed"}, Tag: schemas.List{"eu"}, ImportID: "import", CreatedAfter: "-1d",
			},
			Created: store.Span{After: storedAt}, Through: "z",
			Batch: &store.Batch{ID: "import", FirstID: "a", LastID: "b"},
		},
		IDs: []string{"a", "b"}, Action: schemas.ActionEdit,
		Edit:    schemas.Edit{Data: schemas.Data{"n": json.Number("9007199254740993")}, Priority: new(9)},
		Options: schemas.ActionOptions{Note: "why", Force: true}, Actor: "ann", Authenticated: true,
	}, s.readTask(t, edit))
}

func TestTheStoredShapeOfAnImport(t *testing.T) {
	const stored = `"filename": "a.csv", "rows": 6, "added": 3, "duplicates": 2, "invalid": 1, "columns": ["n"],
		"problems": [{"row": 2, "column": "n", "message": "taken", "item_id": "item", "duplicate": true}]`
	result := schemas.Import{
		ID: "import", Filename: "a.csv", Rows: 6, Added: 3, Duplicates: 2, Invalid: 1, Columns: []string{"n"},
		Problems: []schemas.RowProblem{{Row: 2, Column: "n", Message: "taken", ItemID: "item", Duplicate: true}},
		Preview:  []schemas.Data{{"n": "business data"}},
	}
	s := newPacker(t)
	packed, err := s.PackImport(result, "", false)
	require.NoError(t, err)
	require.JSONEq(t, "{"+stored+"}", packed)

	result.Preview, result.Totals, result.Warnings = []schemas.Data{}, schemas.Data{}, []string{}
	as5747104 := `{"id": "import", "preview": null, ` + stored + "}"
	for _, text := range []string{packed, as5747104} {
		read, err := s.ImportResult(&store.Batch{ID: "import", Result: text})
		require.NoError(t, err)
		require.Equal(t, result, read)
	}
}
