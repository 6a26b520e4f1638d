package main

import (
	"maps"

	"github.com/stagework/stagework/schemas"
)

// jump is a way from one stage to another than the next, by their positions.
type jump struct {
	from, to int
	// mends is set for on_business_error.
	mends bool
}

// jumpsOf lists the jumps that the file or a bot may have asked for in a move.
func (r *wayRecord) jumpsOf(seen *observation) []jump {
	var jumps []jump
	p := seen.plan
	if seen.did("claim") && seen.before.failure == nil {
		r.skips = nil
	}
	if seen.did("add", "complete") && seen.move.At != "" {
		r.skips = append(r.skips, skip{from: seen.before.stage, until: seen.move.At})
	}
	for _, s := range r.skips {
		if target := p.index(s.until); target >= 0 {
			jumps = append(jumps, jump{from: p.index(s.from), to: target})
		}
	}
	for _, event := range seen.events {
		stage, from := p.stage(event.Stage), p.index(event.Stage)
		switch {
		case stage == nil:
		case event.Type == schemas.EventRouted && stage.RouteTo != "" && seen.could(stage.RouteWhen, true):
			jumps = append(jumps, jump{from: from, to: p.index(stage.RouteTo)})
		case event.Error != nil && event.Error.Code == "deadline_expired" && stage.OnBusinessError == end:
		case event.Error != nil && event.Error.Type == schemas.BusinessError && stage.OnBusinessError != "":
			jumps = append(jumps, jump{from: from, to: p.index(stage.OnBusinessError), mends: true})
		}
	}
	return jumps
}

// wayRecord checks that a done item has done all the work that its way asked for.
type wayRecord struct {
	// settled holds the jobs that are done, or that the item had a reason to pass.
	settled map[string]bool
	// passed holds the jobs that it has had a reason to pass since it last worked there.
	passed map[string]bool
	// waived holds the jobs that it has ever had a reason to pass.
	waived map[string]bool
	// expired is set once the item's deadline has made an error, until a restart.
	expired bool
	// A skip_until stands until the next ordinary claim, since children, a review or an error may come between.
	skips []skip
}

type skip struct{ from, until string }

func (r *wayRecord) judge(seen *observation, done workRecord) *violation {
	p, before := seen.plan, &seen.before
	if seen.did("claim") {
		r.passed[job(before.stage)] = false
	}
	switch {
	case seen.did("claim") && before.failure == nil:
		r.settled[job(before.stage)] = done.bot(before.stage).done
	case seen.did("complete") && seen.move.Insist && before.failure != nil:
		r.settle(p.Stages[:p.index(before.stage)+1])
	case seen.did("reject") && p.stage(before.stage).OnBusinessError != "":
		// The review may have led back to such a job, and its error's way now says what follows.
		maps.Copy(r.settled, r.waived)
	case seen.did("complete"), seen.did("resolve") && seen.move.How == "done":
		r.settled[job(before.stage)] = true
	case seen.did("restart"):
		r.restart(seen, done)
	}
	for _, name := range undoneIn(seen) {
		r.settled[job(name)] = r.passed[job(name)]
	}
	if seen.hasMigrated() {
		r.migrate(seen)
	}
	if broken := r.judgeExpiry(seen); broken != nil {
		return broken
	}
	for _, jump := range seen.jumps {
		if jump.mends {
			jump.from--
		}
		if jump.mends && jump.to == len(p.Stages) {
			jump.from = -1 // the file has said that the item is done, also if it had gone back to an earlier stage
		}
		r.settle(p.Stages[min(jump.from+1, jump.to):jump.to])
	}
	for _, event := range seen.events {
		if stage := p.stage(event.Stage); stage != nil && event.Type == schemas.EventSkipped &&
			seen.could(stage.When, false) {
			r.settled[job(stage.Name)], r.waived[job(stage.Name)] = true, true
		}
	}
	if seen.after.state != schemas.Done || (before.state == schemas.Done && !seen.did("restart")) {
		return nil
	}
	for _, stage := range p.Stages {
		if stage.hasBot() && stage.ordinary() && !r.settled[job(stage.Name)] {
			return violated("a done item has done its work", "%s was never done", stage.Name)
		}
	}
	return nil
}

func (r *wayRecord) judgeExpiry(seen *observation) *violation {
	r.expired = r.expired && !seen.did("restart")
	for _, event := range seen.events {
		if event.Error == nil || event.Error.Code != "deadline_expired" {
			continue
		}
		if r.expired {
			return violated("a deadline expires once", "it has expired again at %s", event.Stage)
		}
		r.expired = true
	}
	return nil
}

// migrate lets the item pass what its map passes, and what the new version puts behind it that it had not still to do.
func (r *wayRecord) migrate(seen *observation) {
	p := seen.plan
	for i := range r.skips {
		r.skips[i] = skip{from: seen.nameNow(r.skips[i].from), until: seen.nameNow(r.skips[i].until)}
	}
	for _, stage := range p.Stages {
		if seen.isNewStage(stage.Name) || seen.before.failure != nil {
			r.settled[job(stage.Name)] = true
		}
	}
	if at := p.stage(seen.move.At); at != nil && seen.did("migrate") {
		r.settle(p.Stages[:p.index(at.Name)])
	}
}

func (r *wayRecord) settle(passed []stagePlan) {
	for _, stage := range passed {
		name := job(stage.Name)
		r.settled[name], r.passed[name], r.waived[name] = true, true, true
	}
}

func (r *wayRecord) restart(seen *observation, done workRecord) {
	p, failure := seen.plan, seen.before.failure
	if seen.after.version != seen.before.version {
		// A stage that a new version puts behind the item is not on its way.
		r.settle(p.Stages)
	}
	// A deadline says nothing of the work at the stage where it passed.
	if seen.before.state == schemas.Failed && failure.Code != "deadline_expired" && !done.bot(failure.Stage).done {
		r.settled[job(failure.Stage)] = false
	}
	if restartsAtMendingStage(seen) {
		from := p.index(failure.Stage)
		r.settle(p.Stages[from:max(from, p.index(seen.move.At))])
	}
	// A person may choose to pass work, but a stage that runs after errors is no such choice.
	failedBefore := func(at *stagePlan) bool {
		return seen.before.state == schemas.Failed && p.index(failure.Stage) < p.index(at.Name)
	}
	if at := p.stage(seen.move.At); at != nil && (at.doesOwnWork() || (at.RunsOn == "always" && !failedBefore(at))) {
		r.settle(p.Stages[:p.index(at.Name)])
	}
}

// restartsAtMendingStage reports whether a restart takes the way that the file gives the item's business error.
func restartsAtMendingStage(seen *observation) bool {
	failure := seen.before.failure
	if failure == nil || failure.Type != schemas.BusinessError {
		return false
	}
	origin := seen.plan.stage(failure.Stage)
	return origin != nil && seen.move.At != "" && origin.OnBusinessError == seen.move.At
}
