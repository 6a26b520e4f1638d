package stages

import (
	"slices"

	"github.com/stagework/stagework/schemas"
)

// This file sees to it that a restart does the undone work again.

// resumeNoLaterThan makes a restart come by a stage.
func (m *machine) resumeNoLaterThan(stage *Stage) {
	ledger := &m.item.Ledger
	ledger.Interrupted = Interruption{}
	at, boundFor := m.process.Stage(ledger.Resume.Stage), m.process.Stage(ledger.Resume.SkipUntil)
	// If a new version has dropped that stage, a restart must name one or begin anew.
	switch {
	case at != nil && m.placeOnWay(stage) <= m.placeOnWay(at):
		ledger.Resume = Position{Stage: stage.Name, Postponed: ledger.Resume.Postponed}
	case ledger.Resume.SkipUntil == End || (boundFor != nil && stage.index < boundFor.index):
		ledger.Resume.SkipUntil = stage.Name
	}
}

// placeOnWay is a stage's index. A routed stage may stand anywhere in the file, so it counts as where it leads.
func (m *machine) placeOnWay(stage *Stage) int {
	if stage.RunsOn != "routed" {
		return stage.index
	}
	route, _ := m.matchingRoute(stage)
	if target := m.process.Stage(route.To); target != nil {
		return target.index
	}
	if route.To == End {
		return len(m.process.Stages)
	}
	return stage.index
}

// checkUndoneIsRedone refuses a restart that would get past work which has been taken back.
func (m *machine) checkUndoneIsRedone(at Position) error {
	ledger := &m.item.Ledger
	resume, first := m.process.Stage(ledger.Resume.Stage), m.process.Stage(at.Stage)
	if m.onErrorsWay() {
		first = m.process.Stage(m.item.Error.Stage) // the mending stands in for that stage alone
	}
	if resume != nil && first == resume {
		return nil
	}
	for _, name := range ledger.Undone {
		stage := m.process.Stage(name)
		if stage == nil || !stage.isOrdinary() || !m.applies(stage, &m.item) {
			continue
		}
		isBehind := resume != nil && resume.IsOnWay() && stage.index < resume.index
		isDue := stage == resume || (stage.IsOnWay() && !isBehind)
		isAhead := first != nil && first.IsOnWay() && first.index <= m.process.wayInto(stage)
		if isDue && !isAhead {
			return schemas.ErrWrongState.Withf("the work at %s has been undone; restart there or before it", stage.Name)
		}
	}
	return nil
}

// isAheadOfUndone reports whether a review has called the item forward, past work that has been taken back.
// Its on_business_error must not lead on from there, since that counts on the work before it.
func (m *machine) isAheadOfUndone() bool {
	if !m.onDetour() {
		return false
	}
	ledger := &m.item.Ledger
	return slices.ContainsFunc(ledger.Undone, func(name string) bool {
		undone := m.process.Stage(name)
		return undone != nil && m.passedAt(ledger.Return) <= undone.index && undone.index < m.stage().index
	})
}

// wayInto is a stage's index. For a routed one it is that of the first stage that may send an item there.
func (p *Process) wayInto(stage *Stage) int {
	if stage.IsOnWay() {
		return stage.index
	}
	leadsThere := func(from *Stage) bool { return from.OnBusinessError == stage.Name || from.routesTo(stage) }
	return max(0, slices.IndexFunc(p.Stages, leadsThere))
}
