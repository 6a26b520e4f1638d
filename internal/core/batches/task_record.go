package batches

import (
	"cmp"
	"time"

	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
)

// The types in this file are the stored shape of a job's task. Their tags are the data format, which
// records_test.go holds. A filter that a rename dropped would make a resumed job act on every item.

// tickVerb is how a task without an action is stored.
const tickVerb = "tick"

type taskRecord struct {
	Query         queryRecord       `json:"Query"`
	IDs           []string          `json:"IDs,omitempty"`
	Selection     string            `json:"Selection,omitempty"`
	Verb          string            `json:"Verb"`
	Edit          editRecord        `json:"Edit,omitzero"`
	Options       optionsRecord     `json:"Options,omitzero"`
	Actor         string            `json:"Actor,omitempty"`
	Authenticated bool              `json:"Authenticated,omitempty"`
	Map           map[string]string `json:"Map,omitempty"`
}

type queryRecord struct {
	Process string `json:"Process"`
	filterRecord
	Created        spanRecord   `json:"Created,omitzero"`
	Finished       spanRecord   `json:"Finished,omitzero"`
	NextRun        spanRecord   `json:"NextRun,omitzero"`
	Batch          *batchRecord `json:"Batch,omitempty"`
	FirstDuplicate string       `json:"FirstDuplicate,omitempty"`
	Through        string       `json:"Through,omitempty"`
	StageNames     []string     `json:"StageNames,omitempty"`
	BelowVersion   int          `json:"BelowVersion,omitempty"`
	Plan           planRecord   `json:"Plan,omitzero"`
}

type planRecord struct {
	Since       int      `json:"Since"`
	Unfinished  bool     `json:"Unfinished,omitempty"`
	Rare        bool     `json:"Rare,omitempty"`
	Trigrams    string   `json:"Trigrams,omitempty"`
	CommonWords []string `json:"CommonWords,omitempty"`
}

type spanRecord struct {
	After  time.Time `json:"After,omitzero"`
	Before time.Time `json:"Before,omitzero"`
}

type batchRecord struct {
	ID      string `json:"ID"`
	FirstID string `json:"FirstID"`
	LastID  string `json:"LastID"`
}

type filterRecord struct {
	State          schemas.List   `json:"state,omitempty"`
	Stage          string         `json:"stage,omitempty"`
	Key            string         `json:"key,omitempty"`
	Tag            schemas.List   `json:"tag,omitempty"`
	Status         string         `json:"status,omitempty"`
	Hold           string         `json:"hold,omitempty"`
	Late           string         `json:"late,omitempty"`
	Touchless      string         `json:"touchless,omitempty"`
	ErrorType      string         `json:"error_type,omitempty"`
	ErrorCode      string         `json:"error_code,omitempty"`
	ErrorMessage   string         `json:"error_message,omitempty"`
	ErrorGroup     string         `json:"error_group,omitempty"`
	ParentID       string         `json:"parent_id,omitempty"`
	ImportID       string         `json:"import_id,omitempty"`
	InFile         string         `json:"in_file,omitempty"`
	Q              string         `json:"q,omitempty"`
	Search         string         `json:"search,omitempty"`
	Version        schemas.Digits `json:"version,omitempty"`
	CreatedAfter   schemas.Moment `json:"created_after,omitempty"`
	CreatedBefore  schemas.Moment `json:"created_before,omitempty"`
	FinishedAfter  schemas.Moment `json:"finished_after,omitempty"`
	FinishedBefore schemas.Moment `json:"finished_before,omitempty"`
	NextRunAfter   schemas.Moment `json:"next_run_after,omitempty"`
	NextRunBefore  schemas.Moment `json:"next_run_before,omitempty"`
}

type editRecord struct {
	Data         schemas.Data   `json:"data,omitempty"`
	Priority     *int           `json:"priority,omitempty"`
	NextRun      schemas.Moment `json:"next_run,omitempty"`
	Deadline     schemas.Moment `json:"deadline,omitempty"`
	Status       *string        `json:"status,omitempty"`
	Tags         []string       `json:"tags,omitzero"`
	AddTags      []string       `json:"add_tags,omitempty"`
	RemoveTags   []string       `json:"remove_tags,omitempty"`
	ShiftNextRun string         `json:"shift_next_run,omitempty"`
}

type optionsRecord struct {
	Note    string `json:"note,omitempty"`
	Force   bool   `json:"force,omitempty"`
	Undo    *bool  `json:"undo,omitempty"`
	Stage   string `json:"stage,omitempty"`
	Again   bool   `json:"again,omitempty"`
	Outcome string `json:"outcome,omitempty"`
}

func recordOfTask(t Task) taskRecord {
	q := t.Query
	record := taskRecord{
		Query: queryRecord{
			Process: q.Process, filterRecord: filterRecord(q.Filter),
			FirstDuplicate: q.FirstDuplicate, Through: q.Through,
			StageNames: q.StageNames, BelowVersion: q.BelowVersion,
			Created: spanRecord(q.Created), Finished: spanRecord(q.Finished), NextRun: spanRecord(q.NextRun),
			Plan: planRecord(q.Plan),
		},
		IDs: t.IDs, Selection: t.Selection, Verb: cmp.Or(string(t.Action), tickVerb),
		Edit: editRecord(t.Edit), Options: optionsRecord(t.Options), Actor: t.Actor, Authenticated: t.Authenticated,
		Map: t.Map,
	}
	if q.Batch != nil {
		record.Query.Batch = &batchRecord{ID: q.Batch.ID, FirstID: q.Batch.FirstID, LastID: q.Batch.LastID}
	}
	return record
}

func (r taskRecord) task() Task {
	q := r.Query
	t := Task{
		Query: store.Query{
			Process: q.Process, Filter: schemas.Filter(q.filterRecord),
			FirstDuplicate: q.FirstDuplicate, Through: q.Through,
			StageNames: q.StageNames, BelowVersion: q.BelowVersion,
			Created: store.Span(q.Created), Finished: store.Span(q.Finished), NextRun: store.Span(q.NextRun),
			Plan: store.SearchPlan(q.Plan),
		},
		IDs: r.IDs, Selection: r.Selection,
		Edit: schemas.Edit(r.Edit), Options: schemas.ActionOptions(r.Options),
		Actor: r.Actor, Authenticated: r.Authenticated, Map: r.Map,
	}
	if r.Verb != tickVerb {
		t.Action = schemas.Action(r.Verb)
	}
	if q.Batch != nil {
		t.Query.Batch = &store.Batch{ID: q.Batch.ID, FirstID: q.Batch.FirstID, LastID: q.Batch.LastID}
	}
	return t
}
