package stages

import (
	"time"

	"github.com/stagework/stagework/schemas"
)

// Family ties an item to the batch that made it, and to the batch of children that it made.
type Family struct {
	Batch string `json:"batch,omitempty"`
	// Request tells the drafts of one request from the others in their batch.
	Request string `json:"request,omitempty"`
	// After is the generator in the item's own process that made it; the item begins behind it.
	After string `json:"after,omitempty"`
	// Ancestry names the processes of its parent and of those above. A child of format 1 has none, nor have its own.
	Ancestry []string `json:"ancestry,omitempty"`
	// Priority and Deadline are its parent's. It has them unless it or its process says otherwise.
	Priority *int      `json:"priority,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`

	// ChildBatch is the batch of its latest children, and ChildStage the stage that made it.
	ChildBatch string `json:"brood,omitempty"`
	ChildStage string `json:"brood_stage,omitempty"`
	// Split is the batch that a split is filling from Elements, and Splits counts the item's splits.
	Split    string         `json:"split,omitempty"`
	Elements schemas.Values `json:"elements,omitempty"`
	Splits   int            `json:"splits,omitempty"`
	// Joining is the stage whose join has begun and not yet passed.
	Joining  string   `json:"joining,omitempty"`
	Unjoined Unjoined `json:"unjoined,omitzero"`
	// Cancelling is set until the children of a failed or cancelled item have heard of its Cancellation.
	// Format 1 stored the first without the second.
	Cancelling   bool         `json:"cancelling,omitempty"`
	Cancellation Cancellation `json:"cancellation,omitzero"`
	// Dropped is set in a child that is to be cancelled with its parent, once it is known what it has done.
	Dropped *Dropping `json:"dropped,omitempty"`
	// Round counts the item's restarts at its join; ParentRound is the parent's round that last
	// restarted this item, so that each restarts it once.
	Round       int `json:"round,omitempty"`
	ParentRound int `json:"parent_round,omitempty"`
}

// Unjoined is a join that the item has not passed, and whose children are no longer its latest.
type Unjoined struct {
	Stage string `json:"stage"`
	Batch string `json:"batch"`
	Total int    `json:"total"`
}

// Cancellation is how a parent's children are cancelled with it.
type Cancellation struct {
	// Batch names the children, and Round is the parent's.
	Batch  string `json:"batch,omitempty"`
	Round  int    `json:"round,omitempty"`
	Force  bool   `json:"force,omitempty"`
	NoUndo bool   `json:"no_undo,omitempty"`
}

// Dropping is a child's cancel that waits.
type Dropping struct {
	NoUndo bool `json:"no_undo,omitempty"`
}
