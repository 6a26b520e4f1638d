package store

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"
)

// Lane is one kind of work in the outbox. Each lane is served on its own, so none holds up another.
type Lane string

// The lanes, with what a row's Ref names.
const (
	LaneWake      Lane = "wake"      // an item whose workflow must start an activity
	LaneLater     Lane = "later"     // an item whose workflow must catch up with its row
	LaneFamily    Lane = "family"    // a parent whose children need making, counting, restarting or cancelling
	LaneBatch     Lane = "batch"     // a batch whose drafts must follow it
	LaneJob       Lane = "job"       // a bulk action
	LaneImport    Lane = "import"    // an import that may be worked off
	LaneWebhook   Lane = "webhook"   // one delivery
	LaneLetter    Lane = "letter"    // an alert, a digest or a reviewer's mail, to one receiver
	LaneSchedules Lane = "schedules" // a process whose schedules Temporal must be told
	LaneHandOver  Lane = "hand-over" // a schedule whose import fell due at an engine without its folder
	LaneRemoval   Lane = "removal"   // a removed process whose records must follow it
	LaneBlob      Lane = "blob"      // stored content that may no longer be in use, or may need encrypting
)

// Message is a row of the outbox: work that a step has left to be done after its commit.
type Message struct {
	Lane  Lane
	Ref   string
	DueAt Millis `db:"due_at"`
	Nonce int64
	Tries int
	// Target is whom the work depends on, so that one slow receiver can be passed over.
	Target string
	// Needs names what only some engines have, so that the others can pass the message over. It is "" if any will do.
	Needs string
	Body  string
}

// Post adds a message. One that is already there for the same lane and ref is done once, at the earlier time.
func (tx *Tx) Post(ctx context.Context, m Message) error {
	if m.DueAt <= At(time.Now()) {
		tx.Announce(LaneTopic(m.Lane))
	}
	return tx.later(
		ctx,
		"outbox",
		`INSERT INTO outbox (lane, ref, due_at, nonce, tries, target, needs, body) VALUES (?, ?, ?, ?, 0, ?, ?, ?)
		ON CONFLICT (lane, ref) DO UPDATE SET nonce = excluded.nonce,
		due_at = CASE WHEN excluded.due_at < outbox.due_at THEN excluded.due_at ELSE outbox.due_at END`,
		string(m.Lane),
		m.Ref,
		m.DueAt,
		rand.Int64(),
		m.Target,
		m.Needs,
		m.Body,
	)
}

// Message returns nil if there is no such row.
func (r Reader) Message(ctx context.Context, lane Lane, ref string) (*Message, error) {
	return first[Message](ctx, r, `SELECT * FROM outbox WHERE lane = ? AND ref = ?`, string(lane), ref)
}

// Passing says which of the due messages an engine leaves alone.
type Passing struct {
	// Busy lists the targets that it has enough to do for.
	Busy []string
	// Lacking lists the needs that it cannot meet. Messages with those that were due by Unclaimed are not left alone.
	Lacking   []string
	Unclaimed time.Time
}

// DueMessages lists due messages, but not those that are passed over.
func (r Reader) DueMessages(
	ctx context.Context,
	lane Lane,
	passing Passing,
	now time.Time,
	limit int,
) ([]Message, error) {
	busy, busyArgs := among(append(passing.Busy, "\n"))
	query := compose(
		bound(`SELECT * FROM outbox WHERE target NOT `+busy, busyArgs...),
		bound(`AND lane = ? AND due_at <= ?`, string(lane), At(now)),
	)
	if len(passing.Lacking) > 0 {
		lacking, args := among(passing.Lacking)
		args = append(args, At(passing.Unclaimed))
		query = compose(query, bound(`AND (needs NOT `+lacking+` OR due_at <= ?)`, args...))
	}
	query = compose(query, bound(`ORDER BY due_at LIMIT ?`, limit))
	return list[Message](ctx, r, query.text, query.args...)
}

// Wakes returns the messages that wait to wake an item's workflow.
func (r Reader) Wakes(ctx context.Context, id string) ([]Message, error) {
	return list[Message](ctx, r, `SELECT * FROM outbox WHERE lane IN ('wake', 'later') AND ref = ?`, id)
}

// TakeMessages keeps due messages of a lane from other engines until the given time, when they are due again
// unless they have been finished. It returns those that no other engine has taken first.
func (tx *Tx) TakeMessages(ctx context.Context, lane Lane, refs []string, until time.Time) ([]Message, error) {
	query := compose(
		bound(`UPDATE outbox SET due_at = ? WHERE due_at + 0 <= ? AND`, At(until), At(time.Now())),
		tx.isMessageAmong(lane, refs), `RETURNING *`)
	return list[Message](ctx, tx.Reader, query.text, query.args...)
}

func (tx *Tx) isMessageAmong(lane Lane, refs []string) fragment {
	return lookUpToChange(&tx.store.dialect, "outbox", "ref", cleanAll(refs), bound("lane = ?", string(lane)))
}

// KeepMessage keeps a message that is being handled from other engines until the given time.
func (tx *Tx) KeepMessage(ctx context.Context, m Message, until time.Time) error {
	return tx.exec(ctx, `UPDATE outbox SET due_at = ? WHERE lane = ? AND ref = ?`, At(until), string(m.Lane), m.Ref)
}

// FinishMessages removes messages of a lane, but not those that have been posted again since they were read.
func (tx *Tx) FinishMessages(ctx context.Context, lane Lane, messages []Message) error {
	if len(messages) == 0 {
		return nil
	}
	var refs, nonces []string
	for _, m := range messages {
		refs, nonces = append(refs, m.Ref), append(nonces, strconv.FormatInt(m.Nonce, 10))
	}
	in, args := among(nonces)
	return tx.execAll(ctx, compose(
		`DELETE FROM outbox WHERE`, tx.isMessageAmong(lane, refs), bound(`AND CAST(nonce AS TEXT) `+in, args...)))
}

// RetryMessage makes a message due again at the given time.
func (tx *Tx) RetryMessage(ctx context.Context, m Message, at time.Time) error {
	return tx.exec(
		ctx,
		`UPDATE outbox SET due_at = ?, tries = tries + 1 WHERE lane = ? AND ref = ? AND nonce = ?`,
		At(at),
		string(m.Lane),
		m.Ref,
		m.Nonce,
	)
}

// Backlog is the messages of one lane.
type Backlog struct {
	Lane     Lane
	Messages int
	Oldest   Millis
}

// OutboxBacklog counts the messages of each lane that has any.
func (r Reader) OutboxBacklog(ctx context.Context) ([]Backlog, error) {
	return list[Backlog](
		ctx,
		r.slow(),
		`SELECT lane, COUNT(*) AS messages, MIN(due_at) AS oldest FROM outbox GROUP BY lane`,
	)
}

// HasEarlierMessage reports whether a message waits whose ref begins with a prefix, and sorts before this one's.
func (r Reader) HasEarlierMessage(ctx context.Context, m Message, prefix string) (bool, error) {
	const query = `SELECT ref FROM outbox WHERE lane = ? AND ref > ? AND ref < ? LIMIT 1`
	return r.exists(ctx, query, string(m.Lane), prefix, m.Ref)
}
