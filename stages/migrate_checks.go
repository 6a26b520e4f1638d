package stages

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stagework/stagework/schemas"
)

// This file answers one question: would the latest version lose this item, repeat its work or let it past a control?

func (g migration) noPlace(format string, args ...any) error {
	why := fmt.Sprintf(format, args...)
	return schemas.ErrNoPlace.Withf("version %d has no place for it: %s", g.process.Version, why)
}

// checkPlace looks for every stage at which the item stands, or for which it is bound.
func (g migration) checkPlace() error {
	item, ledger := &g.item, &g.item.Ledger
	returns := []Position{ledger.Return, ledger.Interrupted.Return}
	names := []string{item.Stage, item.SkipUntil, ledger.MendsAt, ledger.Interrupted.Review, ledger.Undo.Of}
	for _, at := range returns {
		names = append(names, at.Stage, at.SkipUntil)
	}
	for _, name := range names {
		if name != "" && name != End && g.process.Stage(name) == nil {
			return g.noPlace("the stage %s is gone; name its heir with `was`, or with the migration's map", name)
		}
	}
	places := append(returns, g.position())
	if g.isUndoing() || g.onErrorsWay() {
		places = append(places, ledger.Resume) // where a restart would go on
	}
	for _, at := range places {
		if at.Phase == PhaseEnd {
			return g.noPlace("it has passed its last stage")
		}
	}
	if g.isSentElsewhere() {
		return g.checkFreeToLeave()
	}
	return g.checkSameKind()
}

func (g migration) checkFreeToLeave() error {
	item := &g.item
	inReview := item.Hold == schemas.HoldReview && !g.onDetour()
	isFree := g.isQueuedForWork() || inReview || item.State.Claimed()
	switch {
	case !isFree || g.isUndoing() || g.onErrorsWay():
		return g.noPlace("it must first finish what it has begun at %s", g.left.Name)
	case !g.stage().isOrdinary() && g.stage().RunsOn != "always":
		return g.noPlace("%s has runs_on: %s", item.Stage, g.stage().RunsOn)
	}
	return nil
}

// checkSameKind refuses a stage that could not finish what the item has begun there.
func (g migration) checkSameKind() error {
	item, stage, left := &g.item, g.stage(), g.left
	undone := g.process.Stage(item.Ledger.Undo.Of)
	splitsOtherwise := stage.split == nil || stage.Into != left.Into
	switch {
	case stage.isUndo() != left.isUndo() || (undone != nil && undone.Undo != stage.Name):
		return g.noPlace("%s no longer undoes the same work", stage.Name)
	case item.Hold == schemas.HoldReview && stage.Run.Runner != RunReview:
		return g.wouldSkip(left.Name, "which it waits for, and which is no review any more")
	case g.isQueuedForWork() && !g.isUndoing():
		return nil
	case stage.kind() != left.kind() || stage.RunsOn != left.RunsOn || (g.isUndoing() && stage.WaitFor != left.WaitFor):
		return g.noPlace("%s has become another kind of stage, and the item has begun its work there", stage.Name)
	case left.hasWork() != stage.hasWork() || (item.Ledger.Wait == WaitSplit && splitsOtherwise):
		return g.noPlace("%s no longer makes the same children", stage.Name)
	case item.Ledger.Phase == PhaseJoin && stage.Join == "":
		return g.noPlace("%s no longer waits for its children", stage.Name)
	}
	return nil
}

func (g migration) wouldSkip(review, why string) error {
	refusal := schemas.ErrWouldSkip.Withf("it would skip the review %s, %s", review, why)
	refusal.Stages = []string{review}
	return refusal
}

// checkNothingIsDropped refuses a version that lacks a stage to which the item still owes something.
func (g migration) checkNothingIsDropped() error {
	item, ledger := &g.item, &g.item.Ledger
	for _, name := range slices.Sorted(maps.Keys(ledger.Reviews)) {
		record, review := ledger.Reviews[name], g.process.Stage(name)
		isGone := review == nil || review.Run.Runner != RunReview
		isLeft := item.Hold == schemas.HoldReview && name == g.process.NameNow(g.left.Name) && g.isSentElsewhere()
		switch {
		case isLeft && isGone && g.stage().Run.Runner == RunReview:
			g.forgetReview(name)
			g.setVerdict(g.stage(), VerdictOwed) // which takes the item whatever its `when` says
		case isGone && (isLeft || (record.Verdict != "" && record.Verdict != VerdictApproved)):
			return g.wouldSkip(name, "which is gone and has not approved it")
		case isLeft && (review.index < g.stage().index || g.endsBefore(review)):
			return g.wouldSkip(name, "which it waits for")
		case isLeft:
			g.setVerdict(review, VerdictOwed)
		}
	}
	if left := g.process.Heir(g.left.Name); left != nil && g.isSentElsewhere() && g.owes(left) && g.endsBefore(left) {
		return schemas.ErrWouldSkip.Withf("%s", cannotBeSkipped(left.Name))
	}
	for _, name := range g.standing {
		if heir := g.process.Heir(name); heir == nil || heir.Undo == "" {
			return g.noPlace("nothing there could undo its work at %s", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ledger.Owed)) {
		if stage := g.process.Stage(name); mustRun(item, name) && (stage == nil || stage.RunsOn != "success") {
			return schemas.ErrWouldSkip.Withf("%s, and it is gone", cannotBeSkipped(name))
		}
	}
	return nil
}

// endsBefore reports whether a route would end the item, by its present data, before it comes to a stage.
func (g migration) endsBefore(goal *Stage) bool {
	at := g.position()
	way := g.foreseenWay(at)
	return slices.ContainsFunc(g.stagesUpTo(goal), func(stage *Stage) bool {
		if at.SkipUntil == End && stage.alwaysEnds() {
			return true // also for an item that passes it by
		}
		route, _ := g.matchingRoute(stage)
		// A skip passes no review.
		isReviewed := at.SkipUntil == End && g.onOrdinaryWay(stage, goal.index) && g.applies(stage, &g.item)
		return route.To == End && (isReviewed || slices.Contains(way, stage.Name))
	})
}

// stagesUpTo lists those from the item's own on. It is empty if the goal is behind the item.
func (g migration) stagesUpTo(goal *Stage) []*Stage {
	here := g.process.Stage(g.position().Stage).index
	return g.process.Stages[here:max(here, goal.index)]
}

// checkReviews refuses a place behind a review that has not approved the item, or not by enough people.
func (g migration) checkReviews() error {
	ledger := &g.item.Ledger
	for _, review := range g.process.Stages {
		if !g.onOrdinaryWay(review, g.passedAt(g.position())) || !g.applies(review, &g.item) {
			continue
		}
		switch record := ledger.Reviews[review.Name]; {
		case record.Verdict == "" && !ledger.Failing:
			return g.wouldSkip(review.Name, "which is behind it and has not seen it")
		case record.Verdict == VerdictApproved && max(1, len(record.Approvers)) < review.Approvals:
			return g.wouldSkip(review.Name, "which now asks for more approvals than it has")
		case record.Verdict == VerdictApproved && g.breaksNewFourEyes(review, record):
			return g.wouldSkip(review.Name, "which now asks for four eyes, and was approved by one who made the item")
		}
	}
	return nil
}

func (g migration) breaksNewFourEyes(review *Stage, record Review) bool {
	hands, former := handsOn(&g.item, review.Name), g.formerOf(review)
	hasHand := func(approver string) bool { return includesPerson(hands, approver) }
	return review.FourEyes && (former == nil || !former.FourEyes) && slices.ContainsFunc(record.Approvers, hasHand)
}

// wasAhead reports whether a stage was still to come on the item's own version.
func (g migration) wasAhead(stage *Stage) bool {
	former := g.formerOf(stage)
	return former != nil && former.index >= g.wasPassed && former.RunsOn == stage.RunsOn
}

// wasRepeatable is true of a stage at which nobody has had to ask for its work again.
func (g migration) wasRepeatable(stage *Stage) bool {
	former := g.formerOf(stage)
	return former != nil && former.Repeatable == RepeatSafe
}

// formerOf returns the stage as the item's own version has it, or nil.
func (g migration) formerOf(stage *Stage) *Stage {
	for _, former := range g.own.Stages {
		if g.process.NameNow(former.Name) == stage.Name {
			return former
		}
	}
	return nil
}

// checkNothingIsSkipped refuses a place behind work that the item has still to do. A map may pass ordinary work.
func (g migration) checkNothingIsSkipped() error {
	at := g.position()
	here := g.process.Stage(at.Stage).index
	for _, stage := range g.process.Stages[:here] {
		goesBack := g.item.Ledger.Owed[stage.Name] == DebtIfApplies && !g.isSentElsewhere()
		switch {
		case g.onErrorsWay():
		case g.owes(stage) && !goesBack:
			return schemas.ErrWouldSkip.Withf("%s", cannotBeSkipped(stage.Name))
		case g.isSentElsewhere():
			if route, isPassed := g.routePast(stage, here); isPassed {
				return schemas.ErrWouldSkip.Withf("%s sends this item past %s%s, and cannot be skipped",
					stage.Name, at.Stage, because(route.When()))
			}
		case g.isStillToDo(stage):
			return schemas.ErrWouldSkip.Withf("%s", comesBefore(stage.Name, at.Stage))
		}
	}
	target := g.process.Stage(at.SkipUntil)
	// After its work an item may be bound for an earlier stage, if that was its way before too.
	if target != nil && target.index < here && !g.isSentElsewhere() && (at.Phase == "" || g.isSkipTurnedBack(at)) {
		return g.noPlace("%s", boundBackwards(at))
	}
	return g.checkSkipPassesNoMore(target)
}

// checkSkipPassesNoMore refuses a version that has moved work before the stage for which the item is bound.
func (g migration) checkSkipPassesNoMore(target *Stage) error {
	if target == nil || g.formerOf(target) == nil || g.onErrorsWay() {
		return nil
	}
	for _, stage := range g.stagesUpTo(target) {
		if g.isStillToDo(stage) && g.formerOf(stage).index > g.formerOf(target).index {
			return schemas.ErrWouldSkip.Withf("%s", comesBefore(stage.Name, target.Name))
		}
	}
	return nil
}

func (g migration) isStillToDo(stage *Stage) bool {
	return stage.RunsOn == "success" && stage.hasWork() && g.wasAhead(stage) && !g.hasDone(stage)
}

// checkRestartSkipsNothing is for an item that has met an error or a cancel, and whose restart goes on there.
// Once it is on the new version, that restart can no longer tell what the old one had ahead.
func (g migration) checkRestartSkipsNothing() error {
	if !g.onErrorsWay() && !g.isUndoing() {
		return nil
	}
	resume := g.item.Ledger.Resume
	if moved := g.workMovedBefore(resume.Stage); moved != nil {
		return schemas.ErrWouldSkip.Withf("%s", comesBefore(moved.Name, resume.Stage))
	}
	if resume.Phase != "" && g.isSkipTurnedBack(resume) {
		return g.noPlace("%s", boundBackwards(resume))
	}
	return nil
}

// checkNothingRepeats judges the way by the present data, as a restart does.
// The completed work that a changed value leads to after all is held there.
func (g migration) checkNothingRepeats() error {
	ledger, at := &g.item.Ledger, g.position()
	foreseen := g.foreseenWay(at)
	var repeated []string
	for _, stage := range g.process.Stages[g.passedAt(at):] {
		isNext := slices.Contains(foreseen, stage.Name) && !g.onErrorsWay()
		comesAgain := g.mustNotRedo(stage) && (!g.wasAhead(stage) || g.wasRepeatable(stage))
		switch {
		case ledger.Doubts[stage.Name] == DoubtRenamed && !g.wasAhead(stage):
			if isNext && !g.Again && stage.holdsFor(DoubtRenamed) {
				return schemas.ErrWouldRepeat.Withf("%s; if so, say `was` there, and else migrate with `again`",
					reasonToHold(&g.item, stage))
			}
			if g.Again && stage.Repeatable != RepeatNever && stage.split == nil {
				ledger.Doubts = withoutKey(ledger.Doubts, stage.Name)
			}
		case comesAgain && isNext:
			repeated = append(repeated, stage.Name)
		case comesAgain:
			ledger.NotAgain = including(ledger.NotAgain, stage.Name)
		}
	}
	if len(repeated) == 0 {
		return nil
	}
	return wouldRepeat(repeated...)
}

func wouldRepeat(stages ...string) error {
	refusal := schemas.ErrWouldRepeat.Withf(
		"it would repeat the work at %s, which is or may be done", strings.Join(stages, ", "))
	refusal.Stages = stages
	return refusal
}

// checkStillAllowed is for work that the item's own version has let it begin, and which is not asked about again.
func (g migration) checkStillAllowed() error {
	item, stage := &g.item, g.stage()
	goesOn := g.isQueuedForWork() || item.State.Claimed() || item.Hold == schemas.HoldReview ||
		item.Ledger.Phase == PhaseSplit
	isStricter := stage.Repeatable != g.left.Repeatable
	if goesOn && isStricter && item.Ledger.Opened && !g.onDetour() && g.mustNotRepeat(stage) {
		return wouldRepeat(stage.Name)
	}
	return nil
}
