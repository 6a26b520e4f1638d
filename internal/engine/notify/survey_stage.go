package notify

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stagework/stagework/internal/core/catalog"
	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/lib/times"
	"github.com/stagework/stagework/internal/lib/values"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// fewestJudged keeps the first error of a new stage from counting as 100%.
const fewestJudged = 10

// stageNames lists the process's stages, and the removed ones where items still wait.
func (v *survey) stageNames() []string {
	names := v.process.StageNames()
	for _, c := range v.counters[v.process.Name] {
		if c.Stage != "" {
			names = append(names, v.process.NameNow(c.Stage))
		}
	}
	return values.Union(names)
}

// count counts a stage's items that are ready, for no hold, or else those with that hold.
func (v *survey) count(stage string, hold schemas.Hold) (items int) {
	for _, c := range v.counters[v.process.Name] {
		fits := isReady(c)
		if hold != "" {
			fits = c.State == schemas.Held && c.Detail == string(hold)
		}
		if fits && v.process.NameNow(c.Stage) == stage {
			items += c.Items
		}
	}
	return items
}

// at begins a finding at a stage.
func (v *survey) at(stage string, kind schemas.Condition, format string, args ...any) *finding {
	v.found = append(v.found, finding{
		kind: kind, stage: v.process.GateOf(stage), message: strings.TrimSpace(fmt.Sprintf(format, args...)),
		page: processPage(v.process.Name) + "#stages",
	})
	return &v.found[len(v.found)-1]
}

func (v *survey) findAtStage(ctx context.Context, stage string) error {
	v.findPause(stage)
	v.findUnknown(stage)
	v.findReviews(stage)
	ready := v.count(stage, "")
	asksWhy := ready > 0 && !v.passedOver[v.process.Name]
	// A claim announces nothing for its stage, so what is remembered of a busy one may be old.
	recent, err := v.attempts.of(ctx, v.store, v.process, stage, asksWhy)
	if err != nil {
		return err
	}
	v.findFailing(stage, recent)
	if !asksWhy || v.now.Sub(recent.last) < LookEvery {
		return nil
	}
	return v.findStandstill(ctx, stage, ready, recent.last)
}

func (v *survey) findPause(stage string) {
	for _, gate := range v.gates[v.process.Name] {
		if gate.Stage == v.process.GateOf(stage) {
			f := v.at(stage, schemas.WhenPaused, "The stage %s has paused itself after %s.", stage, gate.Reason)
			f.notBefore, f.isExact = gate.PausedAt.Time(), true
		}
	}
}

func (v *survey) findUnknown(stage string) {
	var sentences []string
	query := url.Values{"state": {string(schemas.Held)}, "stage": {stage}}
	for _, held := range []struct {
		hold schemas.Hold
		why  string
	}{
		{schemas.HoldUnknown, "nobody knows whether the work was done"},
		{schemas.HoldUndo, "the work could not be taken back"},
	} {
		if items := v.count(stage, held.hold); items > 0 {
			sentence := fmt.Sprintf("The stage %s holds %s, since %s.", stage, plural(items, "item"), held.why)
			sentences = append(sentences, sentence)
			query.Set("hold", string(held.hold))
		}
	}
	if len(sentences) > 1 {
		query.Del("hold")
	}
	if len(sentences) > 0 {
		f := v.at(stage, schemas.WhenUnknownOutcome, "%s", strings.Join(sentences, " "))
		f.page = processPage(v.process.Name) + "/items?" + query.Encode()
	}
}

// findReviews goes by the oldest review, so that a stream of quick decisions is no alert.
func (v *survey) findReviews(stage string) {
	var oldest time.Time
	for _, name := range v.process.NamesOf(stage) {
		oldest = times.Earliest(oldest, v.scene.reviews[stageName{v.process.Name, name}])
	}
	if items := v.count(stage, schemas.HoldReview); items > 0 && !oldest.IsZero() {
		f := v.at(stage, schemas.WhenReviewWaiting, "The review %s has %s undecided.", stage, plural(items, "item"))
		f.notBefore, f.isExact = oldest, true
		f.page = "/reviews?" + url.Values{"process": {v.process.Name}}.Encode()
	}
}

func (v *survey) findFailing(stage string, recent attempts) {
	var limits []int
	for _, alert := range v.process.AlertsFor(schemas.WhenFailing, stage) {
		limits = append(limits, alert.Above)
	}
	if len(limits) == 0 {
		limits = []int{stages.DefaultFailingAbove}
	}
	slices.Sort(limits)
	for _, above := range slices.Compact(limits) {
		if 100*recent.errors > above*max(recent.ended, fewestJudged) {
			f := v.at(stage, schemas.WhenFailing, "%d of the last %s at %s ended in an error.",
				recent.errors, plural(recent.ended, "attempt"), stage)
			f.above, f.subject = above, strconv.Itoa(above)
		}
	}
}

// findStandstill is for a stage where items are ready, and nothing has happened since the last look.
func (v *survey) findStandstill(ctx context.Context, stage string, ready int, lastAttempt time.Time) error {
	claimable, err := catalog.QueueOf(v.process, stage)
	if steps.Refusal(err) {
		return nil // no bot works on this stage
	}
	if rests, err := v.isMeantToRest(ctx, claimable); err != nil || rests {
		return err
	}
	queue, err := v.view.Queue(ctx, v.process, stage)
	if err != nil || queue.Blocked {
		return err
	}
	crashing, err := v.view.Crashing(ctx, v.process.Name)
	if err != nil {
		return err
	}
	cause := queue.Obstacle
	if queue.Paused {
		cause = "The stage has paused itself." // the obstacle would quote its last error
	}
	for _, name := range claimable.Names() {
		cause = strings.TrimSpace(cause + " " + crashing[name])
	}
	waiting := fmt.Sprintf("The stage %s has %s ready", stage, plural(ready, "item"))
	stall := v.at(stage, schemas.WhenStalled, "%s, and no attempt begins or ends there. %s", waiting, cause)
	stall.notBefore = lastAttempt
	if queue.Bots == 0 && queue.Stalled {
		v.at(stage, schemas.WhenNoBot, "%s, and no bot serves it. %s", waiting, cause)
	}
	return nil
}

// isMeantToRest reports whether a stage stands because a person, its file or its target has said so.
func (v *survey) isMeantToRest(ctx context.Context, queue catalog.Queue) (bool, error) {
	if hours := queue.Stage.Hours; hours != nil && v.process.Calendar.NextOpen(hours, v.now).After(v.now) {
		return true, nil
	}
	whole, own, err := v.store.Gates(ctx, v.process.Name, queue.Gate())
	if err != nil {
		return false, fmt.Errorf("read what is paused: %w", err)
	}
	byPerson := func(gate store.Gate) bool { return gate.Paused() && !gate.Automatic }
	if byPerson(whole) || byPerson(own) || own.Waits(v.now) {
		return true, nil
	}
	rate := queue.Stage.Rate
	if rate.Count == 0 {
		return false, nil
	}
	usedUpAt, err := v.store.NthLatestClaim(ctx, v.process.Name, queue.Names(), rate.Count, v.now.Add(-rate.Per))
	return !usedUpAt.IsZero(), err
}
