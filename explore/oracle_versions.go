package main

import (
	"slices"

	"github.com/stagework/stagework/schemas"
)

// nameNow is the name that a stage has after the move, if a `was` has said so in any version up to then.
func (o *observation) nameNow(name string) string {
	if o.before.version == o.after.version || o.plan.stage(name) != nil {
		return name
	}
	known := []string{name}
	for range o.history { // each version has one rename at most
		for _, version := range o.history {
			for _, stage := range version.Stages {
				if stage.Was != "" && (slices.Contains(known, stage.Was) || slices.Contains(known, stage.Name)) {
					known = append(known, stage.Was, stage.Name)
				}
			}
		}
	}
	for _, stage := range o.plan.Stages {
		if slices.Contains(known, stage.Name) {
			return stage.Name
		}
	}
	return name
}

// useNewNames lets the records go by the names of the version that the item is on after the move.
func (o *observation) useNewNames() {
	for _, stage := range o.plan.Stages {
		// The rules have accepted it, so it is a name that a `was` has given this stage.
		if at := o.move.At; at != "" && at != end && o.plan.stage(at) == nil && job(at) == job(stage.Name) {
			o.move.At = stage.Name
		}
	}
	if o.before.version == o.after.version {
		return
	}
	o.before.stage = o.nameNow(o.before.stage)
	if failure := o.before.failure; failure != nil {
		o.before.failure = new(*failure)
		o.before.failure.Stage = o.nameNow(failure.Stage)
	}
	for i := range o.events {
		o.events[i].Stage = o.nameNow(o.events[i].Stage)
	}
}

// isNewStage reports whether the version that the item was on lacks a stage, as far as `was` tells.
func (o *observation) isNewStage(name string) bool {
	isIt := func(former stagePlan) bool { return o.nameNow(former.Name) == name }
	return !slices.ContainsFunc(o.history[o.before.version-1].Stages, isIt)
}

// wasPassedUnseen reports whether an earlier change of version has put a new stage behind the item,
// which has done that job under another name, and no `was` says so.
func (o *observation) wasPassedUnseen(name, doneAs string) bool {
	for _, version := range o.history {
		if slices.ContainsFunc(version.Stages, func(s stagePlan) bool { return s.Was != "" && job(s.Name) == job(name) }) {
			return false
		}
	}
	former := &o.history[o.before.version-1]
	return isNew(name) && name != doneAs && former.index(name) < former.index(o.before.stage)
}

// hasMigrated is true of a move that has taken an item to another version while it was under way.
func (o *observation) hasMigrated() bool {
	return o.before.version != o.after.version && !o.did("add", "restart")
}

func judgeMigration(seen *observation, isAsked *bool) *violation {
	before, after := &seen.before, &seen.after
	*isAsked = *isAsked || seen.did("migrate")
	switch {
	case !seen.hasMigrated():
		return nil
	case before.state.Claimed() && after.state.Claimed():
		return violated("a running item keeps its version", "it is on %d", after.version)
	case before.state.Claimed() && !*isAsked:
		return violated("an item that is under way moves only if it is migrated", "it is on %d", after.version)
	case before.hold == schemas.HoldReview && before.attempt > 0 && after.state == schemas.Done:
		return violated("a migration skips no review", "the item is done")
	}
	*isAsked = false
	return nil
}
