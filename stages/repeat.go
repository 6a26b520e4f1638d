package stages

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagework/stagework/schemas"
)

// This file answers one question: may a stage's work run, if it is or may be done already?

// doubtOf says what a bot's error leaves open. It is empty if the work is known to be undone.
func doubtOf(fault schemas.Fault) Doubt {
	switch {
	case fault.Type == schemas.UnknownError:
		return DoubtUnknown
	case fault.Type == schemas.BusinessError || fault.NothingDone:
		return ""
	}
	return DoubtUncaught
}

// holdsFor reports whether a person must settle this doubt before the stage runs again.
func (s *Stage) holdsFor(doubt Doubt) bool {
	if doubt == DoubtUncaught {
		return s.Repeatable == RepeatNever
	}
	return doubt != "" && s.Repeatable != RepeatSafe
}

// hasWork reports whether the stage does something outside the item: by a bot, or by making children.
func (s *Stage) hasWork() bool { return s.Claimable() || s.split != nil }

// doubt records a doubt at the item's stage. It lasts until the work is done or a person has looked.
func (m *machine) doubt(doubt Doubt) {
	ledger := &m.item.Ledger
	if doubt != "" && ledger.Doubts[m.item.Stage] != DoubtUnknown {
		ledger.Doubts = with(ledger.Doubts, m.item.Stage, doubt)
	}
	if stage := m.stage(); stage.holdsFor(doubt) && len(stage.Locks) > 0 {
		ledger.DoubtLocks = with(ledger.DoubtLocks, stage.Name, stage.Locks)
	}
}

func (m *machine) hasDone(stage *Stage) bool {
	ledger := &m.item.Ledger
	_, hasSplit := ledger.SplitAfter[stage.Name]
	return hasSplit || slices.Contains(ledger.Worked, stage.Name)
}

func (m *machine) markSplit(stage string) {
	ledger := &m.item.Ledger
	ledger.SplitAfter = with(ledger.SplitAfter, stage, ledger.Completed[stage])
}

// splitIsMade reports whether the stage's last completion has had its split.
func (m *machine) splitIsMade(stage *Stage) bool {
	after, hasSplit := m.item.Ledger.SplitAfter[stage.Name]
	return hasSplit && after == m.item.Ledger.Completed[stage.Name]
}

// needsNoSplit is for a stage that a person calls done. Without a bot, its split is the very work that they mean.
func (m *machine) needsNoSplit(stage *Stage) bool {
	_, hasSplit := m.item.Ledger.SplitAfter[stage.Name]
	return m.splitIsMade(stage) || (hasSplit && !stage.Claimable())
}

func (m *machine) markDone(stage *Stage) {
	ledger := &m.item.Ledger
	ledger.Pinned = true
	ledger.Completed = with(ledger.Completed, stage.Name, ledger.Completed[stage.Name]+1)
	ledger.Doubts = withoutKey(ledger.Doubts, stage.Name)
	ledger.Undone = without(ledger.Undone, stage.Name)
	ledger.Wanted, ledger.Owed = without(ledger.Wanted, stage.Name), withoutKey(ledger.Owed, stage.Name)
	m.lock(stage)
	if stage.Claimable() {
		ledger.Worked = including(ledger.Worked, stage.Name)
	}
	if !m.onErrorsWay() {
		m.item.Error = nil
		m.dropSetback()
	}
}

func (m *machine) mustNotRepeat(stage *Stage) bool {
	ledger := &m.item.Ledger
	switch {
	case !stage.hasWork() || stage.Repeatable == RepeatSafe:
		return false
	case stage.holdsFor(ledger.Doubts[stage.Name]):
		return true
	case stage.Repeatable == RepeatNever:
		return m.hasDone(stage) && !stage.isUndo()
	}
	// A restart could not foresee this way, so nobody was asked.
	return slices.Contains(ledger.NotAgain, stage.Name) && ledger.MendsAt != stage.Name
}

// mustNotRedo reports whether a stage has completed work that nobody has asked for again.
func (m *machine) mustNotRedo(stage *Stage) bool {
	counts := stage.hasWork() && stage.isOrdinary() && stage.Repeatable != RepeatSafe
	return counts && m.hasDone(stage) && !slices.Contains(m.item.Ledger.Wanted, stage.Name)
}

// wantAgain follows a way back, which asks for the work of the stages that it spans.
func (m *machine) wantAgain(first, last *Stage) {
	ledger := &m.item.Ledger
	for _, stage := range m.process.Stages[first.index : last.index+1] {
		if m.hasDone(stage) {
			ledger.Wanted, ledger.NotAgain = including(ledger.Wanted, stage.Name), without(ledger.NotAgain, stage.Name)
		}
	}
}

func (m *machine) holdInDoubt(stage *Stage) {
	m.holdFor(schemas.HoldUnknown)
	m.observe(schemas.EventHeld, reasonToHold(&m.item, stage))
}

func reasonToHold(item *Item, stage *Stage) string {
	doubt := item.Ledger.Doubts[stage.Name]
	switch {
	case doubt != "" && (stage.Repeatable == RepeatSafe || item.Ledger.IsUndoing()) && doubt != DoubtRenamed:
		return fmt.Sprintf("the outcome at %s is unknown", stage.Name)
	case !stage.holdsFor(doubt) && stage.Repeatable == RepeatNever:
		return fmt.Sprintf("it has already completed %s, which is not repeatable", stage.Name)
	case !stage.holdsFor(doubt):
		return fmt.Sprintf("it has already completed %s, and its restart did not say to do that again", stage.Name)
	case doubt == DoubtUncaught:
		return fmt.Sprintf("the bot broke at %s, which is not repeatable, and may have done the work", stage.Name)
	case doubt == DoubtRenamed:
		return fmt.Sprintf(
			"it has worked at a stage that is gone from the process, and %s may be that stage under a new name",
			stage.Name,
		)
	}
	return fmt.Sprintf("the outcome at %s is unknown, and the stage does not say `repeatable: true`", stage.Name)
}

// obey takes a person's word on whether the work is done.
func (r Resolve) obey(m *machine) error {
	if err := m.allowDecision(schemas.ActionResolve); err != nil {
		return err
	}
	item, stage := &m.item, m.stage()
	if r.Outcome != "done" && r.Outcome != "retry" {
		return schemas.ErrBadData.Withf(
			`resolve needs an outcome: "done" if the work was done, or "retry" if it was not`,
		)
	}
	doubt := item.Ledger.Doubts[stage.Name]
	attempted := doubt == DoubtUnknown || doubt == DoubtUncaught
	if r.Outcome == "done" && mustRunAgain(item) && !m.isUndoing() {
		return schemas.ErrWrongState.Withf("%s; resolve it to retry", cannotBeSkipped(stage.Name))
	}
	if err := m.process.CheckSpelling(r.Data, item.Data); err != nil {
		return err
	}
	by := byWork
	if r.Outcome == "retry" {
		by = byPerson // no work was done that they could report
		item.Ledger.DoubtLocks = withoutKey(item.Ledger.DoubtLocks, stage.Name)
	}
	if err := m.checkNoGuess(r.asResolved(*item), r.Data); err != nil {
		return err
	}
	changes, err := m.change(by, func() error { return m.mergeData(r.Data) })
	if err != nil {
		return err
	}
	event := m.record(schemas.EventResolved, strings.TrimSuffix("as "+r.Outcome+": "+r.Note, ": "))
	event.Changes = changes
	if r.Outcome == "retry" {
		m.settleAsNotDone(stage)
	}
	switch {
	case m.isUndoing():
		m.resolveInUndo(r.Outcome == "done", event)
	case r.Outcome == "retry":
		item.Attempt = min(item.Attempt, stage.MaxAttempts-1)
		if m.owesReview() {
			m.leaveForReview()
		} else {
			m.handOut(stage)
		}
	case stage.Run.Runner == RunReview:
		// Its children exist, but only a reviewer can let the item go on.
		item.Ledger.Doubts = withoutKey(item.Ledger.Doubts, stage.Name)
		m.setVerdict(stage, VerdictOwed)
		m.leave(stage, event)
	case !attempted && m.needsNoSplit(stage):
		m.markDone(stage)
		m.markSplit(stage.Name)
		m.leave(stage, event) // its children exist
	default:
		m.workDone(stage, event)
	}
	return nil
}

func (m *machine) settleAsNotDone(stage *Stage) {
	ledger := &m.item.Ledger
	if ledger.Doubts[stage.Name] == DoubtRenamed && ledger.Completed[stage.Name] == 0 {
		ledger.SplitAfter = withoutKey(ledger.SplitAfter, stage.Name) // that was another stage's
	}
	ledger.Doubts = withoutKey(ledger.Doubts, stage.Name)
	ledger.NotAgain = without(ledger.NotAgain, stage.Name)
}

// asResolved returns the item as its locks count for the data of a resolve. With a retry, its stage runs again.
func (r Resolve) asResolved(item Item) *Item {
	if r.Outcome == "retry" {
		item.Hold = ""
	}
	return &item
}
