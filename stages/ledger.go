package stages

import (
	"time"

	"github.com/stagework/stagework/schemas"
)

// Item is an item as the rules have it: what users see, with its secrets in the clear, and its ledger.
type Item struct {
	schemas.Item
	Ledger Ledger `json:"-"`
}

// Ledger is what the rules remember about an item between commands. It is stored under these tags, and never sent.
type Ledger struct {
	// Format is the release format that the ledger is in. Format 1 wrote none.
	Format int `json:"format,omitempty"`
	// Steps counts the item's saved steps, and so orders its events.
	Steps int `json:"revision,omitempty"`
	// WakeAt is the next time that something happens to the item by itself.
	WakeAt time.Time `json:"wake_at,omitzero"`
	// Pinned is set once the item no longer moves to new versions of its process.
	Pinned bool `json:"pinned,omitempty"`
	// Identity is the key with its parts escaped, so that "a/b"+"c" differs from "a"+"b/c".
	Identity string `json:"identity,omitempty"`
	// Problem is what was wrong with the item's row; it keeps the item invalid until it is edited.
	Problem string `json:"problem,omitempty"`
	// Misshapen is set if the data cannot be taken as it stands: its row was misshapen or too large, or
	// its key is taken. Until that data is edited it gives no key, and is masked whole if it may hold a secret.
	Misshapen bool `json:"garbled,omitempty"`
	// Suspect lists the fields into which its row may have put a secret.
	// Each is masked, and keeps the item invalid, until it is entered again or removed.
	Suspect []string `json:"suspect,omitempty"`
	// Secrets lists the fields that are secret in this item alone, because they were computed from one.
	Secrets []string `json:"secrets,omitempty"`
	// Encrypted is set if its data came from an encrypted item. It is then encrypted, whatever its own process says.
	Encrypted bool `json:"encrypted,omitempty"`
	// Given holds what was set by hand at intake, which the process's expressions must not replace.
	Given Given `json:"given,omitzero"`
	// KeptSeconds is the longest keep_at_least that the item has been worked under.
	KeptSeconds int64 `json:"kept_seconds,omitempty"`
	// ErasedAt is set once its values have been erased.
	ErasedAt time.Time `json:"erased_at,omitzero"`

	// DoneBefore marks work from before Stagework, which is done as soon as it is valid. A restart then ends that.
	DoneBefore bool `json:"done_before,omitempty"`
	// Twin is set from when the item takes a key that is almost another's until its release.
	Twin *Twin `json:"twin,omitempty"`
	// Conflict holds the other values that have come under its key, until its release. Secrets are masked.
	Conflict schemas.Data `json:"conflict,omitempty"`
	// Offered holds digests of the latest other values that a person has had to look at. They raise no conflict again.
	Offered []string `json:"offered,omitempty"`

	// Failing is set while the item carries its error through the error stages.
	Failing bool `json:"failing,omitempty"`
	// MendsAt is the stage that on_business_error sent the item to.
	MendsAt string `json:"mender,omitempty"`
	Expired bool   `json:"expired,omitempty"`
	Loops   int    `json:"loops,omitempty"`
	// Backoff is set while the item's next run is a retry.
	Backoff bool `json:"backoff,omitempty"`
	// Opened is set once the current stage's waits are behind the item.
	Opened bool `json:"opened,omitempty"`

	// Phase is how far the item has come after its stage's work.
	Phase Phase `json:"phase,omitempty"`
	// OnHold is set from an operator's hold until its release, whatever else happens to the item.
	OnHold bool `json:"on_hold,omitempty"`
	// Postponed is the next run that a person or a bot asked for, as against the stage's own.
	Postponed time.Time `json:"postponed,omitzero"`
	// StageWait is until when the last attempt has deferred the whole stage, if it has.
	StageWait time.Time `json:"stage_wait,omitzero"`
	// Return is where the item goes on after the review that it has been sent back to.
	Return Position `json:"return,omitzero"`
	// Interrupted is set once the item has failed at such a review, and its error's way has begun.
	Interrupted Interruption `json:"interrupted,omitzero"`
	// Resume is where the item stood when it met its error or was cancelled. A restart goes on there.
	Resume Position `json:"resume,omitzero"`
	Undo   Undo     `json:"undo,omitzero"`
	// Move is a migration that waits for the attempt to end.
	Move *Move `json:"move,omitempty"`
	// TakenClaim is the last claim whose item was taken from its bot, which may still be at work.
	TakenClaim string `json:"taken_claim,omitempty"`
	// MessageIsOfSetback is set while the item's message tells of an error or a deferral, which success outdates.
	MessageIsOfSetback bool `json:"message_is_of_setback,omitempty"`

	// Completed counts completions by stage; it makes the idempotency key.
	Completed map[string]int `json:"completed,omitempty"`
	// Worked lists the stages whose bot has done its work, in the order in which it last did.
	Worked []string `json:"worked,omitempty"`
	// Undone lists the stages whose work has been taken back, until it is done again.
	Undone []string `json:"undone,omitempty"`
	// KeyedAs holds the name in the idempotency keys of each stage that has been renamed since the item was there.
	KeyedAs map[string]string `json:"keyed_as,omitempty"`
	// SplitAfter holds the stages whose split has made children, each with the completion that it followed.
	SplitAfter map[string]int `json:"split_after,omitempty"`
	// Doubts holds the stages whose work may or may not be done.
	Doubts map[string]Doubt `json:"doubts,omitempty"`
	// Wanted lists the completed stages that a way back has asked for again, until they are done.
	Wanted []string `json:"wanted,omitempty"`
	// NotAgain lists the completed stages that the last restart did not ask to do again.
	NotAgain []string `json:"not_again,omitempty"`
	// Reviews holds what each review has said, by stage.
	Reviews map[string]Review `json:"reviews,omitempty"`
	// PastApprovals holds the approvals of the reviews that its version no longer has, by review.
	PastApprovals map[string]PastApproval `json:"past_approvals,omitempty"`
	// Decided is set once anybody has approved or rejected the item, whatever has become of that.
	Decided bool `json:"decided,omitempty"`
	// Hands lists who has added the item, or changed its data, files or tags.
	Hands []string `json:"hands,omitempty"`
	// Editors lists those who have done so with a review's `edit`, by that review.
	Editors map[string][]string `json:"editors,omitempty"`
	// Locks holds what each completed stage has locked. No later version lifts that.
	Locks map[string][]string `json:"locks,omitempty"`
	// DoubtLocks holds what work has locked that may be done, until a person has settled that.
	DoubtLocks map[string][]string `json:"doubt_locks,omitempty"`
	// Owed holds what the item owes to the stages that it must not get past.
	Owed map[string]Debt `json:"owed,omitempty"`
	Counting
	Format1

	Wait      Wait                    `json:"wait,omitempty"`
	WaitUntil time.Time               `json:"wait_until,omitzero"`
	Signals   map[string]schemas.Data `json:"signals,omitempty"`

	Lease  Lease  `json:"lease,omitzero"`
	Family Family `json:"family,omitzero"`

	// Staged is set while a workflow runs for the item, or is about to.
	Staged bool `json:"-"`
	// ErrorPattern is the error's message without its values. The store sets it when the error comes, so that
	// an item stays with its kind when its data is corrected.
	ErrorPattern string `json:"-"`
	// Place is derived from the latest version of the process at every step.
	Place Place `json:"-"`
}

// InConflict reports whether other values have come under the item's key, and nobody has released it since.
func (l *Ledger) InConflict() bool { return len(l.Conflict) > 0 }

// Twin names the item whose key is almost the same.
type Twin struct {
	Key    string `json:"key"`
	ItemID string `json:"item_id"`
	// Told is set once the timeline says so.
	Told bool `json:"told,omitempty"`
}

// Phase is what is left to do at a stage. The zero value means all of it.
type Phase string

// The phases after a stage's work, in their order.
const (
	PhaseSplit Phase = "split"
	PhaseJoin  Phase = "join"
	PhaseSet   Phase = "set"
	PhaseRoute Phase = "route"
	PhaseEnd   Phase = "end" // no stage after this one wants the item
)

// Position is a place on an item's way, with what it needs to go on from there.
type Position struct {
	Stage     string    `json:"stage,omitempty"`
	Phase     Phase     `json:"phase,omitempty"`
	SkipUntil string    `json:"skip_until,omitempty"`
	Postponed time.Time `json:"postponed,omitzero"`
	Attempt   int       `json:"attempt,omitempty"`
}

// Interruption is a detour that ended in an error. If the item gets past that review after all,
// it goes on where it had been.
type Interruption struct {
	Review string   `json:"review"`
	Return Position `json:"return"`
}

// Doubt says why nobody knows whether a stage's work is done.
type Doubt string

// The doubts.
const (
	DoubtUncaught Doubt = "uncaught" // the bot broke somewhere
	DoubtUnknown  Doubt = "unknown"  // nobody heard how the attempt ended
	DoubtRenamed  Doubt = "renamed"  // the stage is new, and one that did work has vanished
)

// Debt is what an item owes to a stage.
type Debt string

// The debts.
const (
	DebtWork      Debt = "work"       // its work has failed, or what it had locked has changed
	DebtRest      Debt = "rest"       // what follows its work has failed: its join, `set` or routes
	DebtIfApplies Debt = "if applies" // its `when` was false
)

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
	// TaskQueue is where the attempt runs as an activity. RunID is the workflow run that has sent a plain one there.
	TaskQueue string `json:"task_queue,omitempty"`
	RunID     string `json:"run_id,omitempty"`
	// Activity names a plain Temporal activity, for which the engine holds the claim.
	Activity string `json:"activity,omitempty"`
	// Started is set once the bot may have begun the work.
	Started bool `json:"started,omitempty"`
	// Probe marks a free attempt that tests a paused stage.
	Probe bool `json:"probe,omitempty"`
	// NoHeartbeats is set for a bot that cannot send any. Its lease covers the whole attempt.
	NoHeartbeats bool `json:"no_heartbeats,omitempty"`
	// As is the name under which the bot has asked for the stage, if the item's version has another.
	As string `json:"as,omitempty"`
	// Children counts the drafts added under this claim.
	Children int `json:"children,omitempty"`
	// StoredAhead is set once a request has stored drafts ahead of the step that counts them.
	StoredAhead bool `json:"stored_ahead,omitempty"`
	// Assets names those that the claim has brought.
	Assets []string `json:"assets,omitempty"`
	Format1Lease
}

// HasDrafts reports whether the claim has a batch, which must end with it.
func (l Lease) HasDrafts() bool { return l.Children > 0 || l.StoredAhead }
