package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/stagework/stagework/activities"
	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
	"github.com/stagework/stagework/workflows"
)

// scheduleID stays the same for as long as what the schedule does, and when, stays the same.
func scheduleID(process *stages.Process, s *stages.Schedule) string {
	return "stagework/" + process.Name + "/" + digestOf(s.Cron, s.Import, s.Data, process.Calendar.Zone().String())[:12]
}

func (e *Engine) describeSchedules(ctx context.Context, process *stages.Process) ([]schemas.Schedule, error) {
	const shown = 5
	var described []schemas.Schedule
	for _, s := range process.Schedules {
		last, err := e.store.ScheduleRun(ctx, scheduleID(process, s))
		if err != nil {
			return nil, err
		}
		schedule := schemas.Schedule{Cron: s.Cron, LastRun: deref(last).RanFor.Time(), Problem: deref(last).Problem}
		for at := s.Next(time.Now()); len(schedule.Next) < shown && !at.IsZero(); at = s.Next(at) {
			schedule.Next = append(schedule.Next, at)
		}
		described = append(described, schedule)
	}
	return described, nil
}

// postAllSchedules has Temporal told again at every start, since it may be another Temporal.
func (e *Engine) postAllSchedules(ctx context.Context) error {
	return e.eachProcess(ctx, func(process *stages.Process) error {
		if len(process.Schedules) == 0 {
			return nil
		}
		return e.store.Write(ctx, func(tx *store.Tx) error {
			return tx.Post(ctx, store.Message{Lane: store.LaneSchedules, Ref: process.Name, DueAt: store.At(steps.Now())})
		})
	})
}

// syncSchedules makes Temporal's schedules for a process those of its latest version.
func (e *Engine) syncSchedules(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, takenFor)
	defer cancel()
	process, err := e.Latest(ctx, name)
	if err != nil {
		return err
	}
	setting := "schedules of " + name
	before, err := e.store.Setting(ctx, setting)
	if err != nil {
		return err
	}
	var wanted []string
	for _, s := range process.Schedules {
		for _, options := range temporalSchedules(process, s, time.Now()) {
			if _, err := e.config.Temporal.ScheduleClient().Create(ctx, options); err != nil && !errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
				return err
			}
			wanted = append(wanted, options.ID)
		}
	}
	for id := range strings.FieldsSeq(before) {
		if slices.Contains(wanted, id) {
			continue
		}
		if err := unlessNotFound(e.config.Temporal.ScheduleClient().GetHandle(ctx, id).Delete(ctx)); err != nil {
			return err
		}
	}
	return e.store.Write(ctx, func(tx *store.Tx) error { return tx.SaveSetting(ctx, setting, strings.Join(wanted, " ")) })
}

// temporalSchedules spells one schedule for Temporal, which leaves out a time of day that the clocks
// skip, and may take only the second of one that they show twice. So those nights have a schedule
// of their own, in UTC, which is renewed each year. A run that both ask for counts once.
func temporalSchedules(process *stages.Process, s *stages.Schedule, now time.Time) []client.ScheduleOptions {
	const yearsAhead = 10
	id, next := scheduleID(process, s), s.Next(now)
	usual := client.ScheduleOptions{
		ID: id, Spec: scheduleSpec(s, process.Calendar.Zone()), Overlap: enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ALL,
		// After an outage the runs of the last day are made up for, or the last run if it is a rarer one.
		CatchupWindow: max(24*time.Hour, s.Next(next).Sub(next)),
		Action: &client.ScheduleWorkflowAction{
			ID: id, Workflow: workflows.Schedule, TaskQueue: TaskQueue, WorkflowTaskTimeout: workflowTaskTimeout,
			Args: []any{activities.ScheduleRun{Process: process.Name, Schedule: id}},
		},
	}
	changes := usual
	changes.ID, changes.Spec = fmt.Sprint(id, "/clock-changes-", now.Year()), client.ScheduleSpec{}
	just := func(value int) []client.ScheduleRange { return []client.ScheduleRange{{Start: value}} }
	for _, at := range s.NearChanges(now, now.AddDate(yearsAhead, 0, 0)) {
		changes.Spec.Calendars = append(changes.Spec.Calendars, client.ScheduleCalendarSpec{
			Minute: just(at.Minute()), Hour: just(at.Hour()), DayOfMonth: just(at.Day()), Month: just(int(at.Month())), Year: just(at.Year()),
		})
	}
	if len(changes.Spec.Calendars) == 0 {
		return []client.ScheduleOptions{usual}
	}
	return []client.ScheduleOptions{usual, changes}
}

func scheduleSpec(s *stages.Schedule, zone *time.Location) client.ScheduleSpec {
	if s.Every > 0 {
		return client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: s.Every}}}
	}
	ranges := func(values []int) (listed []client.ScheduleRange) {
		for _, value := range values {
			listed = append(listed, client.ScheduleRange{Start: value})
		}
		return listed
	}
	spec := client.ScheduleSpec{TimeZoneName: zone.String()}
	for _, p := range s.Patterns() {
		spec.Calendars = append(spec.Calendars, client.ScheduleCalendarSpec{
			Minute: ranges(p.Minutes), Hour: ranges(p.Hours), Month: ranges(p.Months), DayOfMonth: ranges(p.Days), DayOfWeek: ranges(p.Weekdays),
		})
	}
	return spec
}
