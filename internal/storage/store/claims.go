package store

import (
	"context"
	"math"
	"time"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// Claim is the record of one claim. It outlives the lease, to answer repeats and to count for `rate`.
type Claim struct {
	ID                         string
	ItemID                     string `db:"item_id"`
	Process, Stage, Actor, Bot string
	// Group is a digest of the item's one_at_a_time value.
	Group      string `db:"lane"`
	ClaimedAt  Millis `db:"claimed_at"`
	CountsTill Millis `db:"counts_till"`
	// Verb is the report that ended the claim, if one did.
	Verb   string
	Answer string
	// Attempt is its number at the stage, and Assets names those that the claim has brought.
	Attempt int
	Assets  Names
	// Outcome and EndedAt are set once it has ended, by a report or otherwise.
	Outcome schemas.Outcome
	EndedAt Millis `db:"ended_at"`
}

// Holding is the CountsTill of a claim that holds its item.
const Holding Millis = math.MaxInt64

// Claim returns nil if there is no such claim.
func (r Reader) Claim(ctx context.Context, id string) (*Claim, error) {
	return first[Claim](ctx, r, `SELECT * FROM claims WHERE id = ?`, clean(id))
}

// OpenClaim records the claim that holds the item.
func (tx *Tx) OpenClaim(ctx context.Context, item *stages.Item) error {
	lease := item.Ledger.Lease
	tx.Announce(ClaimTopic(lease.ClaimID))
	return tx.laterInRow(
		ctx,
		"claims",
		lease.ClaimID,
		`INSERT INTO claims (id, item_id, process, stage, lane, actor, bot, claimed_at, counts_till, verb, answer,
			attempt, assets)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, '', '', ?, ?)`,
		lease.ClaimID,
		item.ID,
		item.Process,
		item.Stage,
		item.Ledger.Place.Group,
		lease.Actor,
		item.Bot,
		At(lease.ClaimedAt),
		Holding,
		item.Attempt,
		Names(lease.Assets),
	)
}

// CloseClaim ends the claim that held the item before a change. A report gets the changed item as its answer.
// It still counts against the stage's limits until countsTill, if that is set.
func (tx *Tx) CloseClaim(ctx context.Context, change *Change, countsTill time.Time) (err error) {
	before, answer := change.Before, ""
	if change.Report != "" {
		if answer, err = tx.store.PackAnswer(change.After); err != nil {
			return err
		}
	}
	tx.Announce(StageTopic(before.Process, before.Stage))
	const query = `UPDATE claims SET counts_till = ?, verb = ?, answer = ?, outcome = ?, ended_at = ? WHERE id = ?`
	id := before.Ledger.Lease.ClaimID
	return tx.laterInRow(ctx, "claims", id, query, At(countsTill), change.Report, answer,
		string(outcomeOfAttempt(change)), At(time.Now()), id)
}

// LetGo notes that the bot of a claim that has ended is no longer at work, so that the claim stops counting.
func (tx *Tx) LetGo(ctx context.Context, claim *Claim) error {
	tx.Announce(StageTopic(claim.Process, claim.Stage))
	return tx.exec(ctx, `UPDATE claims SET counts_till = 0 WHERE id = ? AND counts_till <> ?`, claim.ID, Holding)
}

// CountingClaims lists the claims that count against a stage's limits.
func (r Reader) CountingClaims(ctx context.Context, process, stage string, now time.Time) ([]Claim, error) {
	return list[Claim](
		ctx,
		r,
		`SELECT * FROM claims WHERE process = ? AND stage = ? AND counts_till > 0 AND counts_till > ?`,
		process,
		stage,
		At(now),
	)
}

// HoldingClaims lists every claim that holds an item.
func (r Reader) HoldingClaims(ctx context.Context) ([]Claim, error) {
	return list[Claim](
		ctx,
		r,
		`SELECT * FROM claims`+r.store.dialect.using("claims_open")+` WHERE counts_till > 0 AND counts_till = ?`,
		Holding,
	)
}

// NthLatestClaim returns when the nth latest claim at a stage, under any of its names, was granted.
// It is the zero time if that was not after since.
func (r Reader) NthLatestClaim(
	ctx context.Context, process string, names []string, n int, since time.Time,
) (time.Time, error) {
	var at Millis
	query := compose(r.latestClaimTimes(process, names, since, n), bound("LIMIT 1 OFFSET ?", n-1))
	err := r.get(ctx, &at, query.text, query.args...)
	return at.Time(), err
}

// latestClaimTimes writes a query for the times of a stage's claims, latest first. It has at least the first so many.
func (r Reader) latestClaimTimes(process string, names []string, since time.Time, count int) fragment {
	times := lookUp(&r.store.dialect, "stage", cleanAll(names), func(isWanted fragment) fragment {
		return compose("SELECT claimed_at FROM claims WHERE", isWanted,
			bound("AND process = ? AND claimed_at > ? ORDER BY claimed_at DESC LIMIT ?", process, At(since), count))
	})
	return compose("SELECT claimed_at FROM (", times, ") AS latest ORDER BY claimed_at DESC")
}
