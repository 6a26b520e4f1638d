package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/stagework/stagework/schemas"
)

// verdict is what one review has seen and said.
type verdict struct {
	// approved holds the values that the approval covers, or is nil.
	approved map[string]any
	// signed holds what each person has approved since the review was asked, while it needs more of them.
	signed   map[string]map[string]any
	rejected bool
	// diverted is set while the file's own on_business_error says what follows a rejection.
	diverted bool
	// changedUnseen is set if the item changed while it waited for this review.
	changedUnseen bool
	// unsure is set if nothing tells whether the review still has its approval, after a skip past it.
	unsure bool
}

// approvalRecord checks that what a reviewer approved is what goes on.
type approvalRecord struct {
	reviews map[string]*verdict
	// hands holds those who have added or changed the item.
	hands map[string]bool
	// endsAfter is the first stage from which the file itself may have ended the item, or "".
	endsAfter string
	// cleared is set once a bot has taken an error off the item, which may then end without further work.
	cleared bool
}

func (r *approvalRecord) of(review string) *verdict {
	if r.reviews[review] == nil {
		r.reviews[review] = &verdict{}
	}
	if v := r.reviews[review]; v.signed == nil {
		v.signed = map[string]map[string]any{}
	}
	return r.reviews[review]
}

func (r *approvalRecord) judge(seen *observation) *violation {
	p, before, after := seen.plan, &seen.before, &seen.after
	r.followRenames(seen)
	switch {
	case seen.did("approve", "reject"):
		if broken := r.decide(seen, p.stage(before.stage)); broken != nil {
			return broken
		}
	case seen.did("restart"):
		r.restart(p, seen.move.At)
	case seen.hasMigrated() && before.hold == schemas.HoldReview && p.stage(before.stage) == nil:
		delete(r.reviews, before.stage) // the map has put another review in its place
	case before.hold == schemas.HoldReview && !before.sameContent(after) && before.version == after.version:
		r.of(before.stage).changedUnseen = true
	}
	if seen.did("add") || (seen.did("edit") && changesContent(seen.events)) {
		r.hands[actorOf(seen.move)] = true
	}
	r.followEvents(seen)
	r.forgetEndedUndo(seen)
	switch stage := p.stage(before.stage); {
	case seen.did("claim") && stage.doesOwnWork():
		return r.judgeWayTo(p.index(stage.Name), p, before)
	case after.makesChildren() && !before.makesChildren() && p.stage(after.stage).doesOwnWork():
		return r.judgeWayTo(p.index(after.stage), p, after)
	case seen.did("reject") && stage.OnBusinessError == end:
	case after.state == schemas.Done && seen.endsWith(schemas.EventDone):
		if r.endsAfter != "" {
			return r.judgeWayTo(p.index(r.endsAfter), p, after)
		}
		return r.judgeWayTo(len(p.Stages), p, after)
	}
	return nil
}

func (r *approvalRecord) followRenames(seen *observation) {
	if seen.before.version == seen.after.version {
		return
	}
	r.endsAfter = seen.nameNow(r.endsAfter)
	for name, v := range maps.Clone(r.reviews) {
		if now := seen.nameNow(name); now != name {
			delete(r.reviews, name)
			r.reviews[now] = v
		}
	}
}

// forgetEndedUndo lets the next undo ask its reviews afresh.
func (r *approvalRecord) forgetEndedUndo(seen *observation) {
	for _, stage := range seen.plan.Stages {
		if stage.undoes() && seen.after.undo == nil {
			delete(r.reviews, stage.Name)
		}
	}
}

func changesContent(events []schemas.Event) bool {
	return slices.ContainsFunc(events, func(event schemas.Event) bool {
		isChanged := func(name string) bool { return event.Changes["data."+name] != schemas.Change{} }
		return event.Type == schemas.EventEdited && slices.ContainsFunc(changeable, isChanged)
	})
}

func (r *approvalRecord) decide(seen *observation, review *stagePlan) *violation {
	v, approves := r.of(review.Name), seen.did("approve")
	if review.Reviewer != "" && seen.move.How == "clerk" {
		return violated("only its reviewers decide a review", "%s decided at %s", seen.move.How, review.Name)
	}
	if review.FourEyes && r.hands[actorOf(seen.move)] {
		return violated("four eyes are not those of the maker", "%s decided at %s", seen.move.How, review.Name)
	}
	if approves && v.changedUnseen && seen.saw == nil {
		return violated("a change during a review must be seen", "%s was approved with no revision", review.Name)
	}
	if !approves {
		*v = verdict{rejected: true, diverted: review.OnBusinessError != ""}
		return nil
	}
	covered := map[string]any{}
	for _, name := range changeable {
		value := seen.before.value(name)
		if slices.Contains(review.Show, name) || (review.Show == nil && value != nil) {
			covered[name] = value
		}
	}
	maps.DeleteFunc(v.signed, func(_ string, theirs map[string]any) bool { return !maps.Equal(theirs, covered) })
	v.signed[actorOf(seen.move)] = covered
	if len(v.signed) >= review.Approvals {
		*v = verdict{approved: covered}
	}
	return nil
}

func (r *approvalRecord) restart(p *plan, at string) {
	for name, v := range r.reviews {
		if review := p.stage(name); review != nil {
			v.diverted = v.approved == nil && (at == review.OnBusinessError && at != "" || at == "" && v.diverted)
			continue
		}
		// A renamed review has approved nothing, and what it rejected stays rejected.
		delete(r.reviews, name)
		for _, stage := range p.Stages {
			if job(stage.Name) == job(name) && v.rejected {
				r.of(stage.Name).rejected = true
			}
		}
	}
	r.cleared = false
}

func (r *approvalRecord) followEvents(seen *observation) {
	p := seen.plan
	if p.index(r.endsAfter) < 0 {
		r.endsAfter = ""
	}
	r.cleared = r.cleared ||
		(seen.did("complete") && seen.before.failure != nil && (seen.move.Insist || seen.move.At != ""))
	for _, event := range seen.events {
		stage := p.stage(event.Stage)
		if stage == nil {
			continue
		}
		if mayEnd := stage.RouteTo == end || stage.OnBusinessError == end; mayEnd &&
			(r.endsAfter == "" || p.index(stage.Name) < p.index(r.endsAfter)) {
			r.endsAfter = stage.Name
		}
		if !stage.isReview() {
			continue
		}
		switch event.Type {
		case schemas.EventApproved, schemas.EventCompleted, schemas.EventJoined:
			r.acceptSet(event)
		case schemas.EventReview:
			r.of(stage.Name).signed = nil
		case schemas.EventSkipped:
			// A review that does not apply when the item comes by again has approved nothing.
			isAsked := !strings.Contains(event.Message, "does not run after an error")
			isNeedless := seen.could(stage.When, false) || strings.Contains(event.Message, "only runs after an error")
			if v := r.of(stage.Name); isAsked && isNeedless {
				v.unsure = v.unsure || (v.approved != nil && event.Message == "skipping until end")
				v.approved, v.changedUnseen = nil, false
			}
		}
		if event.Error != nil && event.Error.Type == schemas.BusinessError && stage.OnBusinessError != "" {
			r.of(stage.Name).diverted = r.of(stage.Name).approved == nil
		}
	}
}

// acceptSet counts a review's own `set` as part of the decision.
func (r *approvalRecord) acceptSet(event schemas.Event) {
	for name, change := range event.Changes {
		name = strings.TrimPrefix(name, "data.")
		for _, v := range r.reviews {
			if _, covered := v.approved[name]; covered {
				v.approved[name] = change.To
			}
		}
	}
}

// judgeWayTo looks at every review before a stage at which the item goes on.
func (r *approvalRecord) judgeWayTo(index int, p *plan, item *sight) *violation {
	for _, review := range p.Stages[:index] {
		if !review.isReview() || !review.isOnWay() {
			continue
		}
		switch v := r.of(review.Name); {
		case v.diverted, v.unsure, v.approved == nil && r.cleared && item.state == schemas.Done:
		case v.rejected:
			return violated("a review that rejected stays owed", "the item got past %s", review.Name)
		case v.approved == nil && conditions[review.When](item.data, item.tags):
			return violated("a review that applies is not passed", "the item got past %s", review.Name)
		default:
			for name, approved := range v.approved {
				if now := item.value(name); now != approved {
					return violated(
						"what was approved is what goes on",
						"%s approved %s as %v, and it is %v",
						review.Name,
						name,
						approved,
						now,
					)
				}
			}
		}
	}
	return nil
}
