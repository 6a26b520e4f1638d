package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/stagework/stagework/schemas"
)

// work is what really happened to one job, or to its split.
type work struct {
	done bool
	// doneAs is the name of the stage at which its bot has completed it.
	doneAs string
	// uncaught and unknown are set after such an ending, until the work is done or a person has looked.
	uncaught, unknown bool
	// ledBack is set when a way back asks for completed work once more, and wanted when a restart does.
	ledBack, wanted bool
	// pardoned is set when a person has said to run it.
	pardoned bool
}

// workRecord checks the table "When work may run again".
type workRecord map[string]*work

func (r workRecord) of(key string) *work {
	if r[key] == nil {
		r[key] = &work{}
	}
	return r[key]
}

func (r workRecord) bot(stage string) *work   { return r.of(job(stage)) }
func (r workRecord) split(stage string) *work { return r.of(job(stage) + " split") }

// children is done once a stage's bot has added some. They stand when its work is undone.
func (r workRecord) children(stage string) *work { return r.of(job(stage) + " children") }

func (r workRecord) judge(seen *observation) *violation {
	before, after := &seen.before, &seen.after
	var broken *violation
	switch {
	case before.state.Claimed() && (!after.state.Claimed() || seen.did("claim")):
		r.endAttempt(seen)
	case seen.did("claim"):
		broken = r.bot(after.stage).begin(seen.plan.stage(after.stage))
		r.split(after.stage).pardoned = true // it is the rest of this run
	case seen.did("approve") && after.makesChildren() && after.stage == before.stage:
		// A review's run begins with its approval, under the version of that moment.
		split := r.split(before.stage)
		broken = split.begin(seen.plan.stage(before.stage))
		split.pardoned = true
	case seen.did("split"):
		split := r.split(before.stage)
		broken = split.begin(seen.plan.stage(before.stage))
		// A split that was allowed, and failed, may be tried again.
		failed := seen.move.How != ""
		*split = work{done: split.done || !failed, pardoned: failed}
	case seen.did("resolve"):
		r.resolve(seen)
	case seen.did("migrate") && seen.move.Insist:
		// The person has said that no new stage is done work under another name.
		for _, stage := range seen.plan.Stages {
			w := r.bot(stage.Name)
			isNewToItem := seen.isNewStage(stage.Name) || (w.done && seen.wasPassedUnseen(stage.Name, w.doneAs))
			if stage.Repeatable != "false" && isNewToItem {
				*w = work{}
			}
		}
	case seen.did("restart"):
		r.restart(seen)
	}
	r.followWaysBack(seen)
	r.followUndos(seen)
	isNewlyHeld := after.hold == schemas.HoldUnknown && (before.hold != after.hold || before.stage != after.stage)
	if broken == nil && isNewlyHeld && after.undo == nil && !seen.hasMigrated() {
		return r.judgeHold(seen.plan.stage(after.stage), seen.history)
	}
	return broken
}

func (r workRecord) restart(seen *observation) {
	at := seen.plan.stage(seen.move.At)
	staysOnErrorsWay := at != nil && !at.doesOwnWork()
	for key, w := range r {
		// A split that was asked for, and cut short, is the rest of its stage's run.
		isSplit, goesOn := strings.HasSuffix(key, "split"), seen.before.state != schemas.Done
		w.wanted = seen.move.Insist || (w.wanted && goesOn && isSplit)
		w.ledBack = w.ledBack && goesOn && (seen.move.At == "" || (isSplit && staysOnErrorsWay))
	}
	if restartsAtMendingStage(seen) {
		r.bot(seen.move.At).ledBack, r.split(seen.move.At).ledBack = true, true
	}
}

func (w *work) begin(stage *stagePlan) *violation {
	never, unsaid := stage.Repeatable == "false", stage.Repeatable == ""
	switch {
	case w.unknown && (never || unsaid):
		return violated("an unknown outcome is not retried", "%s runs again", stage.Name)
	case w.uncaught && never:
		return violated("an uncaught error is not retried at repeatable: false", "%s runs again", stage.Name)
	case !w.done || w.pardoned:
	case never:
		return violated("completed work is held at repeatable: false", "%s runs again", stage.Name)
	case unsaid && stage.doesOwnWork() && !w.wanted && !w.ledBack:
		return violated("completed work is not done again unasked", "%s runs again", stage.Name)
	}
	return nil
}

func (r workRecord) endAttempt(seen *observation) {
	w, m := r.bot(seen.before.stage), seen.move
	switch {
	case m.Do == "complete":
		*w = work{done: true, doneAs: seen.before.stage}
	case m.Do == "fail":
		w.uncaught = w.uncaught || m.How == "uncaught" || m.How == ""
		w.unknown = w.unknown || m.How == "unknown"
	case m.Do == "defer", m.Do == "unlock" && !m.Insist:
	default:
		w.unknown = true
	}
}

func (r workRecord) resolve(seen *observation) {
	name := seen.before.stage
	w := r.bot(name)
	if seen.move.How == "done" {
		// The person vouches for the attempt in doubt, and its split is still to come.
		*w = work{done: seen.plan.stage(name).hasBot(), doneAs: name}
		// A new stage may be a vanished one under another name, whose split the person then vouches for.
		if split := r.split(name); isNew(name) && r.anySplitDone() {
			split.done = split.done || seen.plan.stage(name).Split && !seen.after.makesChildren()
			split.pardoned = split.pardoned || seen.after.state == schemas.Held // which may have put the split off
		}
		return
	}
	w.uncaught, w.unknown, w.pardoned = false, false, true
	r.split(name).pardoned = true
}

// isNew reports whether a stage's name has come with a later version.
func isNew(stage string) bool { return len(stage) > 1 || stage > "f" }

func (r workRecord) anySplitDone() bool {
	for key, w := range r {
		if w.done && (strings.HasSuffix(key, "split") || strings.HasSuffix(key, "children")) {
			return true
		}
	}
	return false
}

func (r workRecord) followWaysBack(seen *observation) {
	// A bot's way back is taken under its own version, also if a migration then moves or removes that stage.
	if seen.did("complete") && seen.hasMigrated() {
		former := &seen.history[seen.before.version-1]
		if goal := former.index(seen.move.At); 0 <= goal && goal <= former.index(seen.before.stage) {
			r.leadBackTo(former.Stages[goal:])
		}
	}
	for _, jump := range seen.jumps {
		wanted := seen.plan.Stages[jump.to:]
		// A review that was gone back to lies before completed work, and so does its error's way.
		fromReview := jump.mends && seen.plan.Stages[jump.from].isReview()
		// So may the stage that ends an error's way, whose bot or route says where the item goes on.
		endsError := seen.did("complete") && seen.before.failure != nil && seen.move.Insist
		if jump.to > jump.from && !fromReview && !endsError {
			wanted = nil
			if jump.mends && jump.to < len(seen.plan.Stages) {
				wanted = seen.plan.Stages[jump.to : jump.to+1]
			}
		}
		r.leadBackTo(wanted)
	}
}

func (r workRecord) leadBackTo(wanted []stagePlan) {
	for _, stage := range wanted {
		r.bot(stage.Name).ledBack, r.split(stage.Name).ledBack = true, true
	}
}

// followUndos forgets work that is taken back. Each undo is work of its own, whichever stage does it.
func (r workRecord) followUndos(seen *observation) {
	for _, event := range seen.events {
		if event.Type == schemas.EventChildren {
			r.children(event.Stage).done = true
		}
	}
	for _, name := range undoneIn(seen) {
		r.bot(name).done = false
		*r.bot(seen.plan.stage(name).Undo) = work{}
	}
	if seen.after.undo == nil && seen.before.undo != nil {
		*r.bot("U"), *r.bot("V") = work{}, work{}
	}
}

// judgeHold checks that safe does not mean stuck.
func (r workRecord) judgeHold(stage *stagePlan, history []plan) *violation {
	touched := func(w *work) bool { return w.done || w.unknown || w.uncaught }
	reason := touched(r.bot(stage.Name)) || touched(r.split(stage.Name)) || r.children(stage.Name).done
	// Nobody can tell a new stage from a renamed one.
	wasOnceNew := slices.ContainsFunc(history, func(version plan) bool { return version.stage(stage.Name) == nil })
	if stage.Repeatable == "true" || !reason && !wasOnceNew {
		return violated("work that is safe is not held", "it is held at %s", stage.Name)
	}
	return nil
}

func (r workRecord) judgeRefusal(seen *observation) *violation {
	var refusal *schemas.Error
	if !errors.As(seen.refusal, &refusal) || !errors.Is(refusal, schemas.ErrWouldRepeat) {
		return nil
	}
	if seen.did("migrate") {
		return nil // it also refuses work that may be done
	}
	undone := func(stage string) bool { return !r.bot(stage).done && !r.split(stage).done && !r.children(stage).done }
	if seen.move.Insist || len(refusal.Stages) == 0 || slices.ContainsFunc(refusal.Stages, undone) {
		return violated("would_repeat names completed work", "it names %v", refusal.Stages)
	}
	return nil
}
