package worker

import (
	"context"
	"errors"
	"time"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// work makes one attempt. It returns the errors that end the worker.
func (s *slot) work(a *attempt) error {
	run, begun := s.begin(a)
	if !begun {
		run.end(errUnreported)
		if s.acceptsWork() {
			s.prepare()
		}
		return nil
	}
	inActivity, release := run.within(s.working)
	defer release()
	ctx, stopLease := a.keepLease(inActivity)
	report := a.perform(ctx, s.handlers[stageName{a.item.Process, a.item.Stage}])
	s.prepare()
	if !isBroken(report) && s.acceptsWork() {
		report.Next = &s.next
	}
	outcome, err := s.report(a, report)
	stopLease()
	run.end(outcome)
	if err != nil {
		s.options.Logger.Warn("a report did not count", "item", a.item.ID, "stage", a.item.Stage, "error", err)
	}
	if s.options.OnReport != nil {
		report.Next = nil
		s.options.OnReport(a.item, report)
	}
	return s.recover(report, err)
}

func (s *slot) acceptsWork() bool { return s.claiming.Err() == nil }

// isBroken reports whether the bot or its systems are at fault, and not the item.
func isBroken(report schemas.Report) bool {
	return report.Fail != nil && report.Fail.Type != schemas.BusinessError
}

// recover counts the errors in a row, and resets the bot after each. A refused report has become an error.
func (s *slot) recover(report schemas.Report, refusal error) error {
	// An error that follows from a lost claim says nothing of the bot's health.
	isLost := errors.Is(refusal, schemas.ErrNotHeld)
	isRefused := refusal != nil && !isLost && s.working.Err() == nil
	if !isBroken(report) && !isRefused {
		if report.Complete != nil || report.Fail != nil {
			s.errorsInARow.Store(0)
		}
		return nil
	}
	if !isLost {
		inARow := s.errorsInARow.Add(1)
		if limit := int64(s.options.StopAfter); limit > 0 && inARow >= limit {
			return ErrBroken
		}
	}
	return runHook(s.working, "reset", s.options.Reset)
}

// begin waits for the attempt's activity and then confirms the claim, so that the engine knows
// whether the work may have begun. A bot that does without Temporal has no activity.
func (s *slot) begin(a *attempt) (run *activityRun, begun bool) {
	if s.activities == nil {
		return nil, true
	}
	renew := time.NewTicker(a.beat())
	defer renew.Stop()
	// The warning comes well before the engine takes the claim back, which ends this without a word.
	warn, giveUp := time.After(stages.StartWithin/2), time.After(stages.StartWithin+lastWords)
	lost, stopWatching := s.activities.watchForLoss(a.item.ID, a.claim.ID)
	defer stopWatching()
	arrivals := s.activities.arrivals.Load()
	for {
		select {
		case run = <-s.started:
			stopWatching()
			_, err := s.api.Heartbeat(s.working, a.claim.ID)
			return run, err == nil
		case <-renew.C:
			if _, err := s.claim(); err != nil {
				return nil, false
			}
		case <-warn:
			// While other activities come, Temporal is only busy.
			if s.activities.arrivals.Load() == arrivals {
				s.options.Logger.Warn("a claim's activity has not arrived; can this machine reach Temporal?", "item", a.item.ID)
			}
		case <-lost:
			s.giveBack(a, "its activity was lost on its way")
			return nil, false
		case <-giveUp:
			s.giveBack(a, "its activity did not arrive")
			return nil, false
		case <-s.claiming.Done():
			return nil, false
		}
	}
}

// giveBack leaves it to the engine if it fails, since that takes back a claim which is not confirmed.
func (s *slot) giveBack(a *attempt, why string) {
	_, _ = s.api.Report(s.claiming, a.claim.ID, schemas.Report{Unlock: &schemas.Unlock{Message: why}})
}

// report keeps trying while the engine is away. If the engine refuses what the report holds, the
// item gets that as its error. The outcome is what the attempt's activity ends with.
func (s *slot) report(a *attempt, report schemas.Report) (outcome, err error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.working))
	defer cancel()
	defer context.AfterFunc(s.working, func() { time.AfterFunc(lastWords, cancel) })()
	s.granted, err = s.api.ReportAndClaim(ctx, a.claim.ID, report)
	if err != nil && !mayPass(err) && !errors.Is(err, schemas.ErrNotHeld) {
		if bare := report.WithoutLabels(err.Error()); bare != nil {
			_, err = s.api.ReportAndClaim(ctx, a.claim.ID, *bare)
		}
	}
	if err == nil {
		return outcomeOf(report), nil
	}
	if ctx.Err() != nil || errors.Is(err, schemas.ErrNotHeld) {
		return errUnreported, err
	}
	instead := badResult("the engine refused the bot's report: " + err.Error())
	if report.Fail != nil && !isBroken(report) {
		instead.Fail.Type = schemas.BusinessError // which is never retried, as an unknown outcome may be
	}
	if _, again := s.api.ReportAndClaim(ctx, a.claim.ID, instead); again != nil {
		return errUnreported, errors.Join(err, again)
	}
	return outcomeOf(instead), err
}
