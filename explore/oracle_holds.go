package main

import (
	"slices"
	"strings"
	"time"

	"github.com/stagework/stagework/schemas"
)

// holdRecord checks that a hold, or a postponement, ends only when someone ends it.
type holdRecord struct {
	// held is set from a hold or a halt until its release, and stopped once it has taken effect.
	held, stopped bool
	// inConflict is set from an offer of other values until a release that no hold needs.
	inConflict bool
	notBefore  time.Time
	// withStage is set if notBefore came from a deferral of the whole stage, which a resume lifts.
	withStage bool
}

func (r *holdRecord) judge(seen *observation) *violation {
	before, after := &seen.before, &seen.after
	switch endsHold := r.held && !before.state.Finished(); {
	case seen.did("hold", "halt", "cancel"), seen.did("release") && endsHold:
		r.held = seen.did("hold", "halt")
	case seen.did("offer", "release"):
		r.inConflict = seen.did("offer")
	}
	if broken := r.judgeConflict(seen); broken != nil {
		return broken
	}
	if seen.before.undo == nil && seen.after.undo != nil {
		r.stopped = false // the hold waits behind a doubt
	}
	if seen.did("restart") && (after.hold == schemas.HoldReview || after.state == schemas.Waiting) {
		r.stopped = false // neither a review nor a join is work, and the hold waits behind it
	}
	r.stopped = r.held && (r.stopped || seen.did("hold") || after.hold == schemas.HoldOperator)
	// A deadline may fail a held item, and a new version make it invalid. Its hold then waits for it.
	standsStill := after.hold == schemas.HoldOperator || after.state == schemas.Invalid ||
		(after.state.Finished() && after.state != schemas.Done)
	stillInDoubt := after.hold == schemas.HoldUnknown && after.stage == before.stage
	switch {
	case r.held && handsOutWork(seen):
		return violated("a hold ends only when someone ends it", "after %s: %s", seen.move.Do, after.why)
	case !r.held && after.hold == schemas.HoldOperator:
		return violated("a release ends a hold", "after %s it is held at %s", seen.move.Do, after.stage)
	case r.stopped && !standsStill:
		return violated(
			"an operator's hold ends only by a release",
			"after %s it is %s at %s",
			seen.move.Do,
			after.state,
			after.stage,
		)
	case before.hold == schemas.HoldUnknown && !stillInDoubt && !seen.did("resolve", "cancel") && !isCancelled(seen):
		return violated(
			"a doubt ends only by a resolve",
			"after %s it is %s at %s",
			seen.move.Do,
			after.state,
			after.stage,
		)
	case seen.did("claim") && seen.now.Before(r.notBefore):
		return violated("a postponement holds", "it is claimed %s early", r.notBefore.Sub(seen.now))
	}
	r.followPostponement(seen)
	return nil
}

func (r *holdRecord) judgeConflict(seen *observation) *violation {
	before, after := &seen.before, &seen.after
	// What was due before the offer came has happened before it.
	becameDone := after.state == schemas.Done && before.state != schemas.Done && !seen.did("offer")
	switch {
	case r.inConflict && (handsOutWork(seen) && !seen.did("offer") || becameDone):
		return violated("a conflict keeps an item from all work", "after %s it is %s", seen.move.Do, after.state)
	case after.state.Finished() && r.inConflict != after.needsAttention():
		return violated("a conflict needs attention until its release", "it says %q", after.why)
	case !r.inConflict && after.hold == schemas.HoldConflict:
		return violated("a release ends a conflict", "after %s it is held at %s", seen.move.Do, after.stage)
	}
	return nil
}

// isCancelled is true of a move that has ended a child with its parent, or begun to undo its work for that.
func isCancelled(seen *observation) bool {
	return slices.ContainsFunc(seen.events, func(event schemas.Event) bool {
		return strings.HasSuffix(event.Message, "with its parent")
	})
}

// handsOutWork reports whether a move has given work to a bot, offered it to one, or begun it for children.
func handsOutWork(seen *observation) bool {
	before, after := &seen.before, &seen.after
	queued := after.state == schemas.Pending || after.state == schemas.Deferred
	movesChildren := func(s *sight) bool { return s.makesChildren() || s.restartsChildren() }
	return seen.did("claim") || queued || (movesChildren(after) && !movesChildren(before))
}

func (r *holdRecord) followPostponement(seen *observation) {
	asked := seen.did("add", "edit", "complete") && seen.move.setting().NextRun != ""
	if asked || seen.did("defer") {
		r.notBefore, r.withStage = seen.now.Add(2*time.Hour), seen.did("defer") && seen.move.Insist
	}
	if seen.did("resume") && r.withStage {
		r.notBefore = time.Time{}
	}
	failed := slices.ContainsFunc(seen.events, func(event schemas.Event) bool { return event.Error != nil })
	turns := (seen.after.undo == nil) != (seen.before.undo == nil) || len(undoneIn(seen)) > 0
	if failed || turns ||
		(seen.after.state.Finished() && seen.after.state != schemas.Cancelled) ||
		(seen.did("restart") && (seen.move.At != "" || seen.before.failure != nil)) {
		r.notBefore = time.Time{}
	}
}
