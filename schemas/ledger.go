package schemas

import "time"

// Ledger is what the rules remember about an item between commands. The engine stores it with the
// item and never sends it, so it is empty in a client.
type Ledger struct {
	// Revision counts the item's steps.
	Revision int `json:"revision,omitempty"`
	// WakeAt is the next time that something happens to the item by itself.
	WakeAt time.Time `json:"wake_at,omitzero"`
	// Pinned is set once the item no longer moves to new versions of its process.
	Pinned bool `json:"pinned,omitempty"`
	// Identity is the key with its parts escaped, so that "a/b"+"c" differs from "a"+"b/c".
	Identity string `json:"identity,omitempty"`
	// Problem is what was wrong with the item's row; it keeps the item invalid until it is edited.
	Problem string `json:"problem,omitempty"`
	// Garbled is set if the data cannot be taken as it stands: its row was misshapen or too large, or
	// its key is taken. Until that data is edited it gives no key, and is masked whole if it may hold a secret.
	Garbled bool `json:"garbled,omitempty"`
	// Given holds what was set by hand at intake, which the process's expressions must not replace.
	Given Given `json:"given,omitzero"`

	// Failing is set while the item carries its error through the error stages.
	Failing bool `json:"failing,omitempty"`
	// Mender is the stage that on_business_error sent the item to.
	Mender  string `json:"mender,omitempty"`
	Expired bool   `json:"expired,omitempty"`
	Loops   int    `json:"loops,omitempty"`
	// Backoff is set while the item's next run is a retry.
	Backoff bool `json:"backoff,omitempty"`
	// Opened is set once the current stage's waits are behind the item.
	Opened bool `json:"opened,omitempty"`

	// Completed counts completions by stage; it makes the idempotency key.
	Completed map[string]int `json:"completed,omitempty"`
	// InDoubt lists the stages whose last attempt may or may not have done its work.
	InDoubt []string `json:"in_doubt,omitempty"`
	// Approved lists the reviews that have approved the item's data, and Withdrawn those that
	// approved it before an edit.
	Approved  []string `json:"approved,omitempty"`
	Withdrawn []string `json:"withdrawn,omitempty"`

	Wait      Wait            `json:"wait,omitempty"`
	WaitUntil time.Time       `json:"wait_until,omitzero"`
	Signals   map[string]Data `json:"signals,omitempty"`

	Lease  Lease  `json:"lease,omitzero"`
	Family Family `json:"family,omitzero"`

	// Staged is set while a workflow runs for the item, or is about to.
	Staged bool `json:"-"`
	// Place is derived from the latest version of the process at every step.
	Place Place `json:"-"`
}

// Given is what an item was added with, beside its data.
type Given struct {
	Priority  bool      `json:"priority,omitempty"`
	Deadline  bool      `json:"deadline,omitempty"`
	Tags      bool      `json:"tags,omitempty"`
	NextRun   time.Time `json:"next_run,omitzero"`
	SkipUntil string    `json:"skip_until,omitempty"`
}

// Wait is what a waiting item waits for.
type Wait string

// The waits.
const (
	WaitSignal  Wait = "signal"  // an outside event
	WaitSplit   Wait = "split"   // its children to be made
	WaitRestart Wait = "restart" // its children to be restarted
	WaitJoin    Wait = "join"    // its children to end
)

// Lease is one bot's hold on an item. Its ClaimID is empty when nobody holds the item.
type Lease struct {
	ClaimID   string    `json:"claim_id,omitempty"`
	ClaimedAt time.Time `json:"claimed_at,omitzero"`
	Until     time.Time `json:"until,omitzero"`
	// Spared is the end of the time that the bot was given after the engine was down.
	Spared time.Time `json:"spared,omitzero"`
	Actor  string    `json:"actor,omitempty"`
	// TaskQueue is where the attempt runs as an activity, and RunID the workflow run that sent it there.
	TaskQueue string `json:"task_queue,omitempty"`
	RunID     string `json:"run_id,omitempty"`
	// Activity names a plain Temporal activity, for which the engine holds the claim.
	Activity string `json:"activity,omitempty"`
	// Started is set once the bot may have begun the work.
	Started bool `json:"started,omitempty"`
	// Probe marks a free attempt that tests a paused stage.
	Probe bool `json:"probe,omitempty"`
	// Children counts the drafts added under this claim.
	Children int `json:"children,omitempty"`
	// Report waits here until the item's workflow applies it, so it stays out of Temporal's history.
	Report     *Report   `json:"report,omitempty"`
	ReportedAt time.Time `json:"reported_at,omitzero"`
}

// Family ties an item to the batch that made it, and to the batch of children that it made.
type Family struct {
	Batch string `json:"batch,omitempty"`
	// After is the generator in the item's own process that made it; the item begins behind it.
	After string `json:"after,omitempty"`

	Brood string `json:"brood,omitempty"`
	// BroodStage is the stage that made the brood.
	BroodStage string `json:"brood_stage,omitempty"`
	// Split is the batch that a split is filling from Elements, and Splits counts the item's splits.
	Split    string `json:"split,omitempty"`
	Elements Values `json:"elements,omitempty"`
	Splits   int    `json:"splits,omitempty"`
	// Joining is the stage whose join has begun and not yet passed.
	Joining string `json:"joining,omitempty"`
	// Cancelling is set until a cancelled item's children are cancelled too.
	Cancelling bool `json:"cancelling,omitempty"`
	// Round counts the item's restarts at its join; ParentRound is the parent's round that last
	// restarted this item, so that each restarts it once.
	Round       int `json:"round,omitempty"`
	ParentRound int `json:"parent_round,omitempty"`
}

// Place is how the store files an item.
type Place struct {
	// Rank sorts bytewise in the queue's order.
	Rank []byte
	// Lane is a digest of the item's one_at_a_time value.
	Lane string
	// Search is the text that a search looks in.
	Search string
	// HoldsKey is set while the item's key is closed to other items.
	HoldsKey bool
	// Sealed is set if the item is stored encrypted.
	Sealed bool
}
