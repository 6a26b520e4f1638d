package stages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stagework/stagework/schemas"
)

func (m *machine) review(approved bool) error {
	stage, ledger, note := m.stage(), &m.item.Ledger, m.command.Options.Note
	if len(stage.Reviewers) > 0 && m.command.Authenticated && !slices.Contains(stage.Reviewers, m.actor) {
		return schemas.ErrForbidden.Withf("only %s may decide at %s", strings.Join(stage.Reviewers, " or "), stage.Name)
	}
	if note != "" {
		m.item.Message = m.process.scrub(note, m.item.Data)
	}
	ledger.Withdrawn = without(ledger.Withdrawn, stage.Name)
	if approved {
		ledger.Approved = including(ledger.Approved, stage.Name)
		m.workDone(stage, m.record(schemas.EventApproved, note))
		return nil
	}
	ledger.Approved = without(ledger.Approved, stage.Name)
	failure := m.newFailure(schemas.BusinessError, "rejected", cmp.Or(note, "rejected in review"))
	m.record(schemas.EventRejected, note).Error = failure
	m.businessError(failure)
	return nil
}

// backToReview follows an edit of the item's data, which no earlier approval covers.
// It reports whether the item has gone back.
func (m *machine) backToReview() bool {
	item, ledger := &m.item, &m.item.Ledger
	for _, name := range ledger.Approved {
		ledger.Withdrawn = including(ledger.Withdrawn, name)
	}
	ledger.Approved = nil
	if item.State.Finished() {
		return false
	}
	stage := m.stage()
	review := m.reviewOwed(stage)
	switch {
	case review == nil:
		return false
	case ledger.Failing || (item.State == schemas.Waiting && ledger.Wait != schemas.WaitSignal):
		// Its error stages and its children go on, and the review comes before any other work.
		ledger.Withdrawn = including(ledger.Withdrawn, review.Name)
		return false
	}
	m.keepSignal()
	m.detour(review, stage)
	return true
}

// detour takes the item to an earlier review, and from there straight to the stage that it is bound for.
func (m *machine) detour(review, boundFor *Stage) {
	item := &m.item
	item.SkipUntil, item.Ledger.Pinned = cmp.Or(item.SkipUntil, boundFor.Name), true
	m.observe(schemas.EventRouted, "back to "+review.Name+", which has not approved this data")
	m.enter(review)
}

// reviewOwed finds the first review before a stage that should have seen the item's data and has not.
func (m *machine) reviewOwed(before *Stage) *Stage {
	return m.firstReview(before, func(review *Stage) bool {
		// What follows a rejection is for the review's on_business_error to say.
		mended := m.item.Ledger.Mender != "" && m.item.Error.Stage == review.Name
		if mended || slices.Contains(m.item.Ledger.Approved, review.Name) {
			return false
		}
		if review.when == nil || m.withdrawn(review) {
			return true
		}
		holds, err := review.when.Bool(&m.item, m.now)
		return holds || err != nil
	})
}

func (m *machine) withdrawn(review *Stage) bool {
	return slices.Contains(m.item.Ledger.Withdrawn, review.Name)
}

// firstReview looks among the reviews on the item's ordinary way to a stage.
func (m *machine) firstReview(before *Stage, matches func(*Stage) bool) *Stage {
	for _, stage := range m.process.Stages[min(m.firstIndex(), before.index):before.index] {
		if stage.Run.Runner == RunReview && stage.RunsOn != "error" && matches(stage) {
			return stage
		}
	}
	return nil
}
