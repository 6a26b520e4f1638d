package stages

import (
	"cmp"
	"fmt"
	"time"

	"github.com/stagework/stagework/schemas"
)

const (
	// StartWithin is how long an activity may wait for its worker before the claim is given back.
	StartWithin  = 10 * time.Second
	defaultLease = time.Minute
	// plainActivityLimit bounds a plain activity whose stage has no timeout.
	plainActivityLimit = time.Hour
	requestLimit       = 5 * time.Minute
)

// IdempotencyKey is the same for every attempt at the item's stage until one completes.
func IdempotencyKey(item *schemas.Item) string {
	return fmt.Sprintf("%s:%s:%d", item.ID, item.Stage, item.Ledger.Completed[item.Stage]+1)
}

// longestAttempt is how long an attempt may take; 0 means as long as its bot keeps the lease.
func (s *Stage) longestAttempt() time.Duration {
	if s.Timeout == 0 {
		return 0
	}
	return s.Timeout + s.grace
}

// LongestActivity is how long a plain activity may take. Its worker need not send heartbeats,
// so without a grace of the stage's own a dead one is noticed at the timeout.
func (s *Stage) LongestActivity() time.Duration {
	if s.Lease == 0 && !s.graceGiven {
		return cmp.Or(s.Timeout, plainActivityLimit)
	}
	return cmp.Or(s.longestAttempt(), plainActivityLimit)
}

// LongestRequest is how long an http stage waits for its answer.
func (s *Stage) LongestRequest() time.Duration {
	if s.graceGiven {
		return s.longestAttempt()
	}
	return cmp.Or(s.Timeout, requestLimit)
}

// LeaseLength is how long the holder of a lease may be silent. It covers a plain activity whole,
// because Temporal watches that worker for us.
func (s *Stage) LeaseLength(lease schemas.Lease) time.Duration {
	if lease.Activity != "" {
		return s.LongestActivity() + 2*StartWithin
	}
	return cmp.Or(s.Lease, defaultLease)
}

// claim grants only the item that the engine found, since it has checked that stage's pause and limits and no other's.
func (m *machine) claim(found *schemas.Item) error {
	item, request := &m.item, m.command.Claim
	switch {
	case found.Ledger.Lease.ClaimID == m.command.ClaimID:
		return m.renew()
	case m.movedSince(found):
		return schemas.ErrBusy.Withf("the item moved on as it was claimed; claim again")
	case item.State != schemas.Pending:
		return m.wrongState("claimed")
	}
	m.become(schemas.Running)
	item.Attempt++
	item.Attempts++
	item.Bot, item.TaskID = request.Bot, request.TaskID
	if item.StartedAt.IsZero() {
		item.StartedAt = m.now
	}
	item.Ledger.Pinned = true
	item.Ledger.Lease = schemas.Lease{
		ClaimID: m.command.ClaimID, ClaimedAt: m.now, Actor: m.actor,
		TaskQueue: request.TaskQueue, Activity: m.command.Name, Probe: m.command.Probe,
		// The Go SDK confirms its claim before it starts; of any other bot we cannot know.
		Started: request.TaskQueue == "" || m.command.Name != "",
	}
	item.Ledger.Lease.Until = m.now.Add(m.stage().LeaseLength(item.Ledger.Lease))
	event := m.record(schemas.EventClaimed, "")
	event.Attempt, event.Bot, event.TaskID = item.Attempt, item.Bot, item.TaskID
	if m.command.Probe {
		event.Message = "a free attempt, to see whether the paused stage works again"
	}
	return nil
}

func (m *machine) requireHolder() error {
	lease := m.item.Ledger.Lease
	if lease.ClaimID == "" || lease.ClaimID != m.command.ClaimID {
		return schemas.ErrNotHeld.Withf("this claim no longer holds the item, which is %s at %s", m.item.State, m.item.Stage)
	}
	if lease.Report != nil {
		return schemas.ErrNotHeld.Withf("this claim has already reported %s", lease.Report.Verb())
	}
	return nil
}

func (m *machine) renew() error {
	if err := m.requireHolder(); err != nil {
		return err
	}
	lease := &m.item.Ledger.Lease
	lease.Until = later(lease.Until, m.now.Add(m.stage().LeaseLength(*lease)))
	return nil
}

func (m *machine) heartbeat() error {
	m.item.Ledger.Lease.Started = true
	return m.renew()
}

func (m *machine) checkpoint() error {
	if err := m.heartbeat(); err != nil {
		return err
	}
	changes, err := m.save(m.command.Checkpoint)
	if err == nil {
		m.record(schemas.EventCheckpoint, m.command.Checkpoint.Message).Changes = changes
	}
	return err
}

// keepReport takes a report for the next tick to apply. It tries the report on a copy first,
// so that a bad one is refused while the bot still holds the item.
func (m *machine) keepReport() error {
	if err := m.requireHolder(); err != nil {
		return err
	}
	report, err := m.pinTimes(m.command.Report)
	if err != nil {
		return err
	}
	trial := *m
	if err := trial.applyReport(report); err != nil {
		return err
	}
	m.item.Ledger.Lease.Report, m.item.Ledger.Lease.ReportedAt = &report, m.now
	return nil
}

// pinTimes resolves a report's times as of now, since it may be applied later.
func (m *machine) pinTimes(report schemas.Report) (schemas.Report, error) {
	var moment *schemas.Moment
	switch {
	case report.Complete != nil:
		completion := *report.Complete
		report.Complete, moment = &completion, &completion.NextRun
	case report.Defer != nil:
		deferral := *report.Defer
		report.Defer, moment = &deferral, &deferral.Until
	default:
		return report, nil
	}
	at, err := m.process.Calendar.Resolve(*moment, m.now)
	if *moment = ""; !at.IsZero() {
		*moment = schemas.At(at)
	}
	return report, err
}

func (m *machine) applyReport(report schemas.Report) error {
	switch {
	case report.Complete != nil:
		return m.complete(*report.Complete)
	case report.Fail != nil:
		return m.applyFault(*report.Fail)
	case report.Defer != nil:
		return m.postpone(*report.Defer)
	case report.Unlock != nil && report.Unlock.Interrupted && !m.stage().Repeatable:
		m.loseAttempt("interrupted", cmp.Or(report.Unlock.Message, "the bot was stopped in the middle of its work"))
		return nil
	case report.Unlock != nil:
		m.unlock(report.Unlock.Message)
		return nil
	}
	return schemas.ErrBadRequest.Withf("a report needs one of complete, fail, defer and unlock")
}

func (m *machine) complete(c schemas.Completion) error {
	item, stage, lease := &m.item, m.stage(), m.item.Ledger.Lease
	nextRun, err := m.process.Calendar.Resolve(c.NextRun, m.now)
	if err = cmp.Or(err, m.checkTarget(c.SkipUntil)); err != nil {
		return err
	}
	changes, err := m.save(c.Checkpoint)
	if err != nil {
		return err
	}
	if c.ClearError {
		item.Error, item.Ledger.Failing, item.Ledger.Mender = nil, false, ""
	}
	item.SkipUntil, item.NextRun = c.SkipUntil, nextRun
	if lease.Children > 0 {
		m.adopt(lease.ClaimID, lease.Children)
	}
	event := m.endAttempt(schemas.EventCompleted, c.Message)
	event.Changes = changes
	m.workDone(stage, event)
	return nil
}

func (m *machine) applyFault(f schemas.Fault) error {
	errorType := cmp.Or(f.Type, schemas.SystemError)
	if errorType != schemas.BusinessError && errorType != schemas.SystemError && errorType != schemas.UnknownError {
		return schemas.ErrBadData.Withf("an error's type is business, system or unknown, not %q", f.Type)
	}
	changes, err := m.save(f.Checkpoint)
	if err != nil {
		return err
	}
	probe := m.item.Ledger.Lease.Probe
	failure := m.newFailure(errorType, f.Code, cmp.Or(f.Message, f.Code, "the bot gave no reason"))
	event := m.endAttempt(schemas.EventError, failure.Message)
	event.Changes, event.Error = changes, failure
	m.attemptFailed(failure, probe, f.IgnoreMaxAttempts)
	return nil
}

func (m *machine) postpone(d schemas.Deferral) error {
	until, err := m.process.Calendar.Resolve(d.Until, m.now)
	if err != nil {
		return err
	}
	if until.IsZero() {
		return schemas.ErrBadData.Withf(`defer needs "until", such as "2027-04-03T10:00:00Z" or "+10m"`)
	}
	changes, err := m.save(d.Checkpoint)
	if err != nil {
		return err
	}
	m.endAttempt(schemas.EventDeferred, cmp.Or(d.Message, "until "+m.process.Calendar.Show(until))).Changes = changes
	m.refundAttempt()
	m.deferUntil(until)
	return nil
}

func (m *machine) unlock(message string) {
	m.endAttempt(schemas.EventUnlocked, message)
	m.refundAttempt()
	m.become(schemas.Pending)
}

// loseAttempt ends an attempt whose bot has gone silent.
func (m *machine) loseAttempt(code, message string) {
	lease := m.item.Ledger.Lease
	if !lease.Started {
		m.unlock("the bot never started the work")
		return
	}
	failure := m.newFailure(schemas.UnknownError, code, message)
	m.endAttempt(schemas.EventError, message).Error = failure
	m.attemptFailed(failure, lease.Probe, false)
}

// abandon ends a claim whose worker is known to be gone, through no fault of the item.
func (m *machine) abandon() error {
	if err := m.requireHolder(); err != nil {
		return err
	}
	if m.stage().Repeatable {
		m.unlock(m.command.Options.Note)
	} else {
		m.loseAttempt("worker_gone", m.command.Options.Note)
	}
	return nil
}

func (m *machine) endAttempt(eventType schemas.EventType, message string) *schemas.Event {
	item, lease := &m.item, m.item.Ledger.Lease
	event := m.record(eventType, message)
	event.Attempt, event.Bot, event.TaskID = item.Attempt, item.Bot, item.TaskID
	event.DurationMS = max(0, cmp.Or(lease.ReportedAt, m.now).Sub(lease.ClaimedAt).Milliseconds())
	item.ProcessingMS += event.DurationMS
	item.Ledger.Lease = schemas.Lease{}
	return event
}

func (m *machine) refundAttempt() {
	m.item.Attempt--
	m.item.Attempts--
}
