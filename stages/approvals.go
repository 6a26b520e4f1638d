package stages

import (
	"slices"
	"strings"

	"github.com/stagework/stagework/schemas"
)

// This file answers one question: does a review have to see the item before it goes on?
//
// A review's verdict on an item changes like this:
//
//	any       to approved  it approves
//	any       to missing   it rejects, or an error that took the item past it is cleared
//	missing   to diverted  its on_business_error takes the item
//	diverted  to missing   that way fails or is left, or what it led to is changed
//	approved  to owed      a covered value changes
//	none      to owed      its `when` becomes true behind the item, or a restart begins behind it
//	missing   to owed      the item is restarted
//	any       to owed      a person resolves its split as done, which is no decision

// WasReviewed reports whether any review has decided on the item, or is owed.
func WasReviewed(item *Item) bool {
	for _, review := range item.Ledger.Reviews {
		if review.Verdict != "" || len(review.By) > 0 {
			return true
		}
	}
	return item.Ledger.Decided || len(item.Ledger.Approved) > 0
}

func (m *machine) verdict(review *Stage) Verdict {
	return m.item.Ledger.Reviews[review.Name].Verdict
}

func (m *machine) setVerdict(review *Stage, verdict Verdict) {
	record := m.item.Ledger.Reviews[review.Name]
	record.Verdict, record.Added = verdict, nil
	m.setReview(review, record)
}

// divert lets a review's on_business_error say what follows, unless an approval is at stake.
func (m *machine) divert(stage *Stage) {
	if verdict := m.verdict(stage); stage.Run.Runner == RunReview && (verdict == "" || verdict == VerdictMissing) {
		m.setVerdict(stage, VerdictDiverted)
	}
}

func (m *machine) endDiversions() {
	for _, review := range m.process.Stages {
		if m.verdict(review) == VerdictDiverted {
			m.setVerdict(review, VerdictMissing)
		}
	}
}

func (m *machine) forgetReview(name string) {
	m.item.Ledger.Reviews = withoutKey(m.item.Ledger.Reviews, name)
}

// forgetRefusedMending is for a routed stage that the item passes. If only errors lead there,
// its rejection has refused to mend one, and says nothing of an item that has got on without that.
func (m *machine) forgetRefusedMending(review *Stage) {
	isRoutedTo := func(from *Stage) bool { return from.routesTo(review) }
	record := m.item.Ledger.Reviews[review.Name]
	if !record.Asked && len(record.Approvers) == 0 && !slices.ContainsFunc(m.process.Stages, isRoutedTo) {
		m.forgetReview(review.Name)
	}
}

// awaitsVerdict reports whether a review takes the item whatever its `when` says.
func (m *machine) awaitsVerdict(stage *Stage) bool {
	verdict := m.verdict(stage)
	return verdict != "" && verdict != VerdictApproved
}

// applies evaluates a stage's `when`. One that cannot be evaluated is not taken for false.
func (m *machine) applies(stage *Stage, item *Item) bool {
	if stage.when == nil {
		return true
	}
	holds, err := stage.when.Bool(&item.Item, m.now)
	return holds || err != nil
}

// onOrdinaryWay reports whether every item without an error comes by a review before this index.
func (m *machine) onOrdinaryWay(review *Stage, before int) bool {
	return review.Run.Runner == RunReview && review.IsOnWay() && m.firstIndex() <= review.index && review.index < before
}

// passedAt counts the stages that are behind an item at a position.
func (m *machine) passedAt(at Position) int {
	stage := m.process.Stage(at.Stage)
	switch {
	case stage == nil:
		return 0
	case at.Phase != "":
		return stage.index + 1
	}
	return stage.index
}

// owedReview finds the first review that must approve the item before it goes on at a position.
func (m *machine) owedReview(at Position) *Stage {
	ledger := &m.item.Ledger
	if len(ledger.Reviews) == 0 || m.isUndoing() {
		return nil
	}
	stage, passed := m.process.Stage(at.Stage), m.passedAt(at)
	ordinaryWork := stage.isOrdinary() && at.Phase != PhaseEnd
	for _, review := range m.process.Stages {
		record := ledger.Reviews[review.Name]
		missing := record.Verdict == VerdictMissing && ordinaryWork && review.RunsOn != "error"
		if record.Verdict != VerdictOwed && !missing {
			continue
		}
		ledTo := m.process.Stage(record.LedTo)
		behind := review.index < passed || (ledTo != nil && ledTo.index <= stage.index && review != stage)
		if behind && (!ledger.Failing || !review.isOrdinary()) {
			return review
		}
	}
	return nil
}

// markPassedReviews follows a jump that took no notice of reviews: a restart, or the end of an error.
func (m *machine) markPassedReviews(passed int, verdict Verdict) {
	for _, review := range m.process.Stages {
		unasked := m.verdict(review) == "" && m.onOrdinaryWay(review, passed) && m.applies(review, &m.item)
		missing := m.verdict(review) == VerdictMissing && review.RunsOn != "error"
		if unasked || missing {
			m.setVerdict(review, verdict)
		}
	}
}

// reviewBeforeRouting finds a review that must approve the data before that data picks the item's way.
// One that the way leads back to needs no detour.
func (m *machine) reviewBeforeRouting(boundFor string) *Stage {
	passed := m.stage().index
	if target := m.process.Stage(boundFor); target != nil {
		passed = min(passed, target.index)
	}
	for _, review := range m.process.Stages[:passed] {
		if m.verdict(review) == VerdictOwed && !m.item.Ledger.Failing {
			return review
		}
	}
	return nil
}

// questionReviews works out what a change means to each review.
func (m *machine) questionReviews(before *Item, changes map[string]schemas.Change, by changer) {
	var content []string
	for name, change := range changes {
		if isContent(name) && (!blank(change.From) || !blank(change.To)) {
			content = append(content, name)
		}
	}
	slices.Sort(content)
	m.questionPastApprovals(content, changes, by)
	ledger, passed := &m.item.Ledger, m.passedAt(m.position())
	for _, review := range m.process.Stages {
		if review.Run.Runner != RunReview {
			continue
		}
		record := ledger.Reviews[review.Name]
		if record.Asked && record.ChangedAfter == 0 && len(content) > 0 {
			record.ChangedAfter = before.Revision
			m.setReview(review, record)
		}
		isCovered := func(name string) bool { return by == byReviewer || review.Covers(name, &m.item) }
		if len(record.By) > 0 && slices.ContainsFunc(content, isCovered) {
			record.By = nil
			m.setReview(review, record)
		}
		switch record.Verdict {
		case VerdictApproved:
			m.questionApproval(review, content, changes, by, VerdictOwed)
		case VerdictDiverted:
			if ledger.MendsAt == "" {
				m.questionApproval(review, content, changes, by, VerdictMissing)
			}
		case "":
			if m.onOrdinaryWay(review, passed) && m.applies(review, &m.item) && !m.applies(review, before) {
				m.setVerdict(review, m.verdictWhenSkipped())
			}
		}
	}
}

// verdictWhenSkipped is for a review whose `when` has become true behind the item.
// A failing item did not skip it for that.
func (m *machine) verdictWhenSkipped() Verdict {
	if m.item.Ledger.Failing {
		return VerdictMissing
	}
	return VerdictOwed
}

// questionApproval gives a review the verdict ifVoid if one of the changed fields and files is covered.
func (m *machine) questionApproval(
	review *Stage, content []string, changes map[string]schemas.Change, by changer, ifVoid Verdict,
) {
	// A review's `set` is part of its decision. It can only void an earlier review, so two never loop.
	content = slices.DeleteFunc(slices.Clone(content), func(name string) bool {
		return by == byReviewSet && (review.index >= m.stage().index || review.sets(name))
	})
	record := m.item.Ledger.Reviews[review.Name]
	added, isVoid := m.weighChange(review.covered(), record.Added, content, changes, by)
	switch {
	case isVoid:
		m.setVerdict(review, ifVoid)
	case len(added) > len(record.Added):
		record.Added = added
		m.setReview(review, record)
	}
}

// weighChange reports whether a change voids an approval of the listed fields and files, or of all if none are listed.
// If it does not, added lists all that has come since the approval.
func (m *machine) weighChange(
	listed, addedBefore, content []string, changes map[string]schemas.Change, by changer,
) (added []string, isVoid bool) {
	added = addedBefore
	for _, name := range content {
		cameLater := slices.Contains(addedBefore, name)
		isNew := blank(changes[name].From)
		isCovered := by == byPerson || by == byReviewer || (!isNew && !cameLater)
		if len(listed) > 0 {
			isCovered = isAmong(name, listed, &m.item)
		}
		if isCovered {
			return nil, true
		}
		if isNew && !cameLater {
			added = slices.Sorted(slices.Values(append(slices.Clone(added), name)))
		}
	}
	return added, false
}

// covered lists what a review's approval covers. It is empty if that is everything.
func (s *Stage) covered() []string {
	if len(s.Show) == 0 {
		return nil
	}
	return slices.Concat(s.Show, s.Edit)
}

func (s *Stage) sets(changed string) bool {
	return slices.ContainsFunc(s.effect.set, func(set assignment) bool { return "data."+set.field == changed })
}

// Covers reports whether a review's reviewers see, and so approve, what is named as "data.FIELD" or "files.NAME".
func (s *Stage) Covers(changed string, item *Item) bool {
	return len(s.Show) == 0 || isAmong(changed, s.covered(), item)
}

// isAmong reports whether a list names a changed field or file. A file is also named by the field that names it.
func isAmong(changed string, listed []string, item *Item) bool {
	kind, name, _ := strings.Cut(changed, ".")
	return slices.ContainsFunc(listed, func(entry string) bool {
		path, _ := item.Data[entry].(string)
		// A Go bot reads `iban` for `IBAN`.
		return strings.EqualFold(entry, name) || (kind == "files" && FileName(path) == name)
	})
}
