package stages

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/stagework/stagework/schemas"
)

func (options Restart) obey(m *machine) error {
	if err := Allow(&m.item, schemas.ActionRestart); err != nil {
		return err
	}
	item, ledger := &m.item, &m.item.Ledger
	if options.ParentRound > 0 {
		if ledger.Family.ParentRound >= options.ParentRound {
			return schemas.ErrWrongState.Withf("the parent has already restarted this item")
		}
		ledger.Family.ParentRound = options.ParentRound
	}
	at, err := m.restartPosition()
	if err != nil {
		return err
	}
	resumes := options.Stage == "" && item.State != schemas.Done
	if !resumes {
		m.endDiversions()
		ledger.Wanted, ledger.Interrupted = nil, Interruption{}
	} else if err := m.checkNothingIsPassed(at); err != nil {
		return err
	}
	if err := m.settleError(at); err != nil {
		return err
	}
	if !m.onErrorsWay() && at == ledger.Interrupted.Return {
		ledger.Interrupted = Interruption{} // the restart itself goes back there
	}
	if item.Version != m.process.Version {
		ledger.Interrupted = Interruption{}
		m.carryOver()
		at = m.questionSecondSplit(at)
	}
	if ledger.DoneBefore && item.State == schemas.Done {
		m.doubtDoneBefore()
	}
	if err := cmp.Or(m.checkUndoneIsRedone(at), m.checkNothingIsOwed(at), m.guardCompletedWork(at)); err != nil {
		return err
	}
	item.Version, item.Attempt, item.Message, item.FinishedAt = m.process.Version, 0, "", time.Time{}
	ledger.Loops = 0
	m.forgetWaiting()
	// An item that is restarted past its deadline is wanted all the same.
	ledger.Expired = m.reached(item.Deadline)
	m.become(schemas.Pending)
	m.record(schemas.EventRestarted, options.Note).Stage = at.Stage
	if neverAdmitted := item.Stage == ""; neverAdmitted {
		ledger.Given.SkipUntil = cmp.Or(m.restartAsked().Stage, ledger.Given.SkipUntil)
		m.admit()
		return nil
	}
	m.checkData()
	if !ledger.Failing {
		m.markPassedReviews(m.passedAt(at), VerdictOwed)
	}
	m.goOnAt(at)
	return nil
}

// restartPosition is the stage that was named, else where the item stood, else the beginning.
func (m *machine) restartPosition() (Position, error) {
	item, options := &m.item, m.restartAsked()
	at := item.Ledger.Resume
	at.Attempt = 0
	stage := m.process.Stage(at.Stage)
	untouched := len(item.Ledger.Worked)+len(item.Ledger.SplitAfter)+len(item.Ledger.Doubts) == 0
	switch {
	case options.Stage != "":
		at = Position{Stage: options.Stage}
	case item.State == schemas.Done:
		return m.beginning(), nil
	case item.State == schemas.Cancelled && (!item.Ledger.Pinned || (stage == nil && untouched)):
		first := m.beginning()
		at.Stage, at.Phase, at.SkipUntil = first.Stage, first.Phase, cmp.Or(at.SkipUntil, first.SkipUntil)
	case stage != nil && at.Phase != PhaseEnd && stage.holdsFor(item.Ledger.Doubts[stage.Name]):
		at.Phase = "" // a later attempt there is in doubt, which a person must settle first
	case stage != nil && item.State == schemas.Failed && m.worksAnew(stage, at.Phase):
		at = Position{Stage: at.Stage}
	case stage != nil && at.Phase == PhaseEnd && item.Version != m.process.Version && !stage.alwaysEnds():
		// The new version may have reviews after what was the last stage.
		at.Phase, at.SkipUntil = PhaseRoute, End
	}
	for _, name := range []string{at.Stage, cmp.Or(at.SkipUntil, at.Stage)} {
		switch stage := m.process.Stage(name); {
		case stage == nil && (name != End || at.Stage == End):
			return at, schemas.ErrBadData.Withf("name the stage to restart at: %v", m.process.NoStage(name))
		case stage != nil && stage.isUndo():
			return at, schemas.ErrBadData.Withf("name another stage to restart at: %s", onlyUndoes(name))
		}
	}
	if target := m.process.Stage(at.SkipUntil); target != nil && at.Phase == "" && target.index < m.passedAt(at) {
		at.Stage = target.Name // a new version has moved it
	}
	return at, nil
}

func (m *machine) beginning() Position {
	first, skipUntil := m.start()
	for _, stage := range m.process.Stages[first:] {
		if !stage.isAside() {
			return Position{Stage: stage.Name, SkipUntil: skipUntil}
		}
	}
	return Position{Stage: m.process.lastStage().Name, Phase: PhaseEnd}
}

// worksAnew reports whether a stage that failed after its bot's work gets that work done again,
// since the bot's result may be what is wrong.
func (m *machine) worksAnew(stage *Stage, phase Phase) bool {
	failedAfterWork := phase == PhaseSplit || phase == PhaseSet || phase == PhaseRoute
	return failedAfterWork && stage.Claimable() && (stage.Repeatable == RepeatSafe || m.restartAsked().Again)
}

// checkNothingIsPassed refuses to go on at a stage before which a new version has moved work that was still ahead.
func (m *machine) checkNothingIsPassed(at Position) error {
	if moved := m.workMovedBefore(at.Stage); moved != nil {
		return schemas.ErrBadData.Withf("name the stage to restart at: %s", comesBefore(moved.Name, at.Stage))
	}
	if m.isSkipTurnedBack(at) {
		return schemas.ErrBadData.Withf("name the stage to restart at: %s", boundBackwards(at))
	}
	return nil
}

// settleError clears the item's error, unless the restart names a stage that deals with it.
// The work that failed is then still undone, and the item must not end as done.
func (m *machine) settleError(at Position) error {
	item, ledger := &m.item, &m.item.Ledger
	stage, named := m.process.Stage(at.Stage), m.restartAsked().Stage != ""
	if named && m.onErrorsWay() && stage.RunsOn != "success" {
		origin := m.process.Stage(item.Error.Stage)
		mendable := item.Error.Type == schemas.BusinessError
		if origin != nil && origin.OnBusinessError == stage.Name && mendable {
			ledger.Failing, ledger.MendsAt = false, stage.Name
			m.divert(origin)
			return nil
		}
		if !stage.isOrdinary() && (origin == nil || origin.index < stage.index) {
			ledger.Failing, ledger.MendsAt = true, ""
			return nil
		}
	}
	// Only an item that begins anew may pass such a stage by, as a new one does.
	beginsAnew := !named && (item.State == schemas.Done || !ledger.Pinned || ledger.Resume.Stage != at.Stage)
	if stage.RunsOn == "error" && at.Phase == "" && !beginsAnew {
		return schemas.ErrBadData.Withf(
			"%s only runs after an error at an earlier stage; name another stage to restart at",
			stage.Name,
		)
	}
	m.clearError()
	return nil
}

// guardCompletedWork refuses a restart that would do completed work again unasked. It judges the
// way by the present data, so the work that a changed value leads to after all is held there.
func (m *machine) guardCompletedWork(at Position) error {
	ledger := &m.item.Ledger
	ledger.NotAgain = nil
	if m.restartAsked().Again {
		return nil
	}
	for _, stage := range m.process.Stages {
		if m.mustNotRedo(stage) {
			ledger.NotAgain = append(ledger.NotAgain, stage.Name)
		}
	}
	repeated := slices.DeleteFunc(m.foreseenWay(at), func(name string) bool {
		heldAnyway := ledger.Doubts[name] == DoubtRenamed
		return heldAnyway || !slices.Contains(ledger.NotAgain, name) || m.atJoin(m.process.Stage(name))
	})
	if len(repeated) == 0 || m.onErrorsWay() {
		return nil
	}
	refusal := schemas.ErrWouldRepeat.Withf(
		"this restart would do the completed work at %s again; restart with `again` if you mean that",
		strings.Join(repeated, ", "),
	)
	if len(ledger.Undone) == 0 {
		refusal.Detail += ", or at a later stage"
	}
	refusal.Stages = repeated
	return refusal
}

// foreseenWay lists the stages that the item would work at from a position, until it ends or goes back.
func (m *machine) foreseenWay(at Position) (names []string) {
	if at.Phase == PhaseEnd {
		return nil
	}
	skipUntil := at.SkipUntil
	for _, stage := range m.process.Stages[m.process.Stage(at.Stage).index:] {
		if worked := stage.Name == at.Stage && at.Phase != ""; !worked {
			isSent := stage.RunsOn == "routed" && cmp.Or(skipUntil, at.Stage) == stage.Name
			if skipUntil == stage.Name {
				skipUntil = ""
			}
			if skipUntil != "" || (!stage.IsOnWay() && !isSent) || !m.applies(stage, &m.item) {
				continue
			}
			names = append(names, stage.Name)
		}
		if route, _ := m.matchingRoute(stage); skipUntil == "" {
			skipUntil = route.To
		}
	}
	return names
}

// restartAsked is the command, for the steps of a restart.
func (m *machine) restartAsked() Restart {
	restart, _ := m.request.Command.(Restart)
	restart.Stage = m.process.NameNow(restart.Stage)
	return restart
}
