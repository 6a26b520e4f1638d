package stages

import (
	"maps"
	"slices"

	"github.com/stagework/stagework/schemas"
)

// This file brings what an item remembers to another version of its process.

// takeOver returns an item of an earlier version as this one must see it. Its Version is left to the caller.
func (p *Process) takeOver(item Item) Item {
	item.Ledger.Secrets = p.SecretsToKeep(&item)
	return renamed(item, p.NameNow)
}

// SecretsToKeep is the Secrets of an item's ledger, once its data comes to this version.
// A secret stays one if its field is no longer declared. Only a field that is declared without `secret` is shown.
func (p *Process) SecretsToKeep(item *Item) []string {
	kept := item.Ledger.Secrets
	for _, field := range p.versionOf(item).Fields {
		hasItsName := func(other schemas.Field) bool { return foldName(other.Name) == foldName(field.Name) }
		if field.Secret && !slices.ContainsFunc(p.Fields, hasItsName) {
			kept = including(kept, field.Name)
		}
	}
	return kept
}

// renamed returns the item with each stage's name replaced, wherever it is remembered.
func renamed(item Item, rename func(string) string) Item {
	ledger := &item.Ledger
	ledger.KeyedAs = keysAfterRenaming(&item, rename)
	if item.Error != nil {
		failure := *item.Error
		failure.Stage = rename(failure.Stage)
		item.Error = &failure
	}
	names := []*string{
		&item.Stage, &item.SkipUntil, &ledger.Given.SkipUntil, &ledger.MendsAt, &ledger.Interrupted.Review,
		&ledger.Family.After, &ledger.Family.ChildStage, &ledger.Family.Joining, &ledger.Family.Unjoined.Stage,
		&ledger.Undo.From, &ledger.Undo.Of,
	}
	for _, at := range []*Position{&ledger.Return, &ledger.Resume, &ledger.Interrupted.Return} {
		names = append(names, &at.Stage, &at.SkipUntil)
	}
	for _, name := range names {
		*name = rename(*name)
	}
	for _, list := range []*[]string{&ledger.Worked, &ledger.Wanted, &ledger.NotAgain, &ledger.Undone} {
		*list = renamedList(*list, rename)
	}
	ledger.Completed, ledger.SplitAfter = renamedKeys(ledger.Completed, rename), renamedKeys(ledger.SplitAfter, rename)
	ledger.Doubts, ledger.Owed = renamedKeys(ledger.Doubts, rename), renamedKeys(ledger.Owed, rename)
	ledger.Locks, ledger.DoubtLocks = renamedKeys(ledger.Locks, rename), renamedKeys(ledger.DoubtLocks, rename)
	ledger.Editors, ledger.Reviews = renamedKeys(ledger.Editors, rename), renamedKeys(ledger.Reviews, rename)
	ledger.PastApprovals = renamedKeys(ledger.PastApprovals, rename)
	for name, review := range ledger.Reviews {
		review.LedTo = rename(review.LedTo)
		ledger.Reviews[name] = review
	}
	return item
}

// keysAfterRenaming keeps each idempotency key as it was, or a retry under the new name would be new work.
func keysAfterRenaming(item *Item, rename func(string) string) map[string]string {
	ledger, keyedAs := &item.Ledger, map[string]string{}
	tried := slices.Concat(slices.Collect(maps.Keys(ledger.Completed)), slices.Collect(maps.Keys(ledger.Doubts)))
	if !item.StartedAt.IsZero() {
		tried = append(tried, item.Stage, ledger.Resume.Stage, ledger.Return.Stage)
	}
	for _, name := range tried {
		keyedAs[name] = name
	}
	maps.Copy(keyedAs, ledger.KeyedAs)
	keyedAs = renamedKeys(keyedAs, rename)
	maps.DeleteFunc(keyedAs, func(name, inKey string) bool { return name == inKey })
	if len(keyedAs) == 0 {
		return nil
	}
	return keyedAs
}

func renamedList(names []string, rename func(string) string) (list []string) {
	for _, name := range names {
		list = including(list, rename(name))
	}
	return list
}

// renamedKeys returns a new map. If a stage is there under two names, what it has under the new one stays.
func renamedKeys[V any](byStage map[string]V, rename func(string) string) map[string]V {
	if len(byStage) == 0 {
		return byStage
	}
	result := make(map[string]V, len(byStage))
	for _, name := range slices.Sorted(maps.Keys(byStage)) {
		if _, isThere := byStage[rename(name)]; !isThere || rename(name) == name {
			result[rename(name)] = byStage[name]
		}
	}
	return result
}

// carryOver takes the item's record to another version. Nobody can tell a new stage from a renamed
// one, so what was done or refused at a stage that has vanished counts against every new one.
func (m *machine) carryOver() {
	ledger := &m.item.Ledger
	vanished := func(name string) bool {
		stage := m.process.Stage(name)
		return stage == nil || !stage.hasWork()
	}
	if family := &ledger.Family; family.Joining != "" && vanished(family.Joining) {
		family.Joining = "" // a later version may use that name again
	}
	if family := &ledger.Family; vanished(family.Unjoined.Stage) {
		family.Unjoined = Unjoined{}
	}
	hasSplit := slices.ContainsFunc(slices.Collect(maps.Keys(ledger.SplitAfter)), vanished)
	worked := hasSplit || slices.ContainsFunc(ledger.Worked, vanished)
	worked = worked || slices.ContainsFunc(slices.Collect(maps.Keys(ledger.Doubts)), vanished)
	owed := false
	for name := range ledger.Owed {
		if m.process.Stage(name) == nil {
			owed = owed || mustRun(&m.item, name)
			ledger.Owed = withoutKey(ledger.Owed, name)
		}
	}
	refused := false
	for name, review := range ledger.Reviews {
		stage := m.process.Stage(name)
		isStillReview := stage != nil && stage.Run.Runner == RunReview
		if !isStillReview || (stage.isUndo() && !m.isUndoing()) {
			refused = refused || (review.Verdict != "" && review.Verdict != VerdictApproved)
			m.keepPastApproval(name, review)
			m.forgetReview(name)
		}
	}
	for _, stage := range m.process.Stages {
		if m.stands(stage) || (m.hasDone(stage) && !slices.Contains(ledger.Undone, stage.Name)) {
			m.lock(stage)
		}
		if slices.Contains(m.request.Former, stage.Name) || stage.isUndo() {
			continue
		}
		if owed && (stage.Unskippable || len(stage.Locks) > 0) {
			m.owe(stage.Name, DebtWork)
		}
		if worked && stage.hasWork() {
			ledger.Doubts = with(ledger.Doubts, stage.Name, DoubtRenamed)
		}
		if hasSplit && stage.split != nil {
			m.markSplit(stage.Name)
		}
		if refused && stage.Run.Runner == RunReview && stage.IsOnWay() {
			m.setVerdict(stage, VerdictOwed)
		}
	}
}

// workMovedBefore finds work that the item's former version had after a stage, and this one has before it, or nil.
func (m *machine) workMovedBefore(name string) *Stage {
	former, here := m.request.Former, m.process.Stage(name)
	if here == nil {
		return nil
	}
	ahead := former[slices.Index(former, name)+1:]
	for _, stage := range m.process.Stages[:here.index] {
		if stage.hasWork() && stage.RunsOn == "success" && slices.Contains(ahead, stage.Name) && !m.hasDone(stage) {
			return stage
		}
	}
	return nil
}

// isSkipTurnedBack reports whether this version has moved the stage for which an item is bound from ahead to behind.
func (m *machine) isSkipTurnedBack(at Position) bool {
	former, here, target := m.request.Former, m.process.Stage(at.Stage), m.process.Stage(at.SkipUntil)
	if here == nil || target == nil {
		return false
	}
	return target.index < here.index && slices.Index(former, target.Name) > slices.Index(former, here.Name)
}

func boundBackwards(at Position) string {
	return "it is bound for " + at.SkipUntil + ", which now comes before " + at.Stage
}

func comesBefore(moved, stage string) string {
	return moved + " now comes before " + stage + ", and the item has not been there"
}

// questionSecondSplit is for a restart that would finish a split which the item's former version let it repeat,
// and this one does not. The item enters that stage again, where it is held with the children that it has.
func (m *machine) questionSecondSplit(at Position) Position {
	stage := m.process.Stage(at.Stage)
	former := m.process.versionOf(&m.item).StageAmong(m.process.NamesOf(at.Stage))
	isStricter := stage.Repeatable == RepeatNever && former != nil && former.Repeatable != RepeatNever
	_, hasSplit := m.item.Ledger.SplitAfter[stage.Name]
	if at.Phase == PhaseSplit && stage.split != nil && hasSplit && isStricter {
		m.markSplit(stage.Name)
		at.Phase = ""
	}
	return at
}
