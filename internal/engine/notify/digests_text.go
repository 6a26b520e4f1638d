package notify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

const errorsListed = 5

// writeDigest cuts at whole minutes, as reports do, so that two digests leave nothing out and count nothing twice.
func (s *Service) writeDigest(ctx context.Context, process *stages.Process, from, to time.Time) (text, error) {
	from, to = from.Truncate(time.Minute), to.Truncate(time.Minute)
	period := schemas.Period{
		From: schemas.Moment(from.Format(time.RFC3339)), To: schemas.Moment(to.Format(time.RFC3339)),
	}
	var report schemas.ProcessReport
	if to.After(from) {
		var err error
		if report, err = s.insight.Report(ctx, process.Name, period); err != nil {
			return text{}, fmt.Errorf("make the report: %w", err)
		}
	}
	message := text{
		Subject: fmt.Sprintf("Digest of %s: %d done, %d failed", process.Name, report.Done, report.Failed),
		Page:    processPage(process.Name) + "/report",
	}
	message.say("From %s to %s:", process.Calendar.Show(from), process.Calendar.Show(to))
	message.say("%d added, %d done, %d failed, %d cancelled.",
		report.Added, report.Done, report.Failed, report.Cancelled)
	if report.Done > 0 {
		message.say("Of those done, %d needed no person, and %d were on time.", report.Touchless, report.OnTime)
	}
	if report.SavedHours > 0 {
		message.say("Hours saved: %.1f", report.SavedHours)
	}
	// A sum or an error may be one item's value.
	if !process.Encrypt {
		sayValues(report, &message)
	}
	err := s.sayAttention(ctx, process, &message)
	sayStages(report, &message)
	return message, err
}

func sayValues(report schemas.ProcessReport, message *text) {
	for _, field := range slices.Sorted(maps.Keys(report.Totals)) {
		message.say("Sum of %s: %s done, %s failed", field, report.Totals[field].Done, report.Totals[field].Failed)
	}
	if report.Unsummed > 0 {
		message.say("%s", stages.SayUnsummed(report.Unsummed))
	}
	if len(report.Errors) > 0 {
		message.say("")
		message.say("The commonest errors:")
	}
	for _, group := range report.Errors[:min(len(report.Errors), errorsListed)] {
		message.say("- %s: %s", plural(group.Count, "item"), group.Group)
	}
}

func sayStages(report schemas.ProcessReport, message *text) {
	worked := slices.DeleteFunc(report.Stages, func(stage schemas.StageReport) bool { return stage.Attempts == 0 })
	if len(worked) > 0 {
		message.say("")
		message.say("The stages, with their median times:")
	}
	span := func(ms int64) string {
		if ms >= time.Minute.Milliseconds() {
			ms -= ms % 1000
		}
		return stages.Span(time.Duration(ms) * time.Millisecond)
	}
	for _, stage := range worked {
		errors := stage.BusinessErrors + stage.SystemErrors + stage.UnknownOutcomes
		message.say("- %s: %s, %s, waiting %s, working %s", stage.Name,
			plural(stage.Attempts, "attempt"), plural(errors, "error"), span(stage.WaitMS.P50), span(stage.WorkMS.P50))
	}
	if len(worked) > 1 && report.Bottleneck != "" {
		message.say("Items have waited longest at %s.", report.Bottleneck)
	}
}

// sayAttention adds the conditions that hold, and the items that wait for a person for some other reason.
func (s *Service) sayAttention(ctx context.Context, process *stages.Process, message *text) error {
	conditions, err := s.store.ConditionsOf(ctx, process.Name)
	if err != nil {
		return fmt.Errorf("list the conditions: %w", err)
	}
	counters, err := s.store.Counters(ctx, process.Name)
	if err != nil {
		return fmt.Errorf("read the counters: %w", err)
	}
	var needs text
	for _, alert := range alertsOf(process, conditions, true) {
		needs.say("- %s Since %s.", alert.Message, process.Calendar.Show(alert.Since))
	}
	for _, stage := range append([]string{""}, process.StageNames()...) {
		_, gate, err := s.store.Gates(ctx, process.Name, process.GateOf(stage))
		if err != nil {
			return fmt.Errorf("read what is paused: %w", err)
		}
		if gate.Paused() && !gate.Automatic {
			needs.say("- %s has been paused by %s since %s.",
				placeOf(process, stage), gate.PausedBy, process.Calendar.Show(gate.PausedAt.Time()))
		}
	}
	counts := map[string]int{}
	for _, c := range counters {
		counts[string(c.State)] += c.Items
		counts[c.Detail] += c.Items
		if c.Late && !c.State.Finished() {
			counts["late"] += c.Items
		}
	}
	for _, kind := range []struct{ counted, what string }{
		{string(schemas.Failed), "failed, in all"},
		{string(schemas.Invalid), "with data to correct"},
		{"late", "unfinished past the deadline"},
		{string(schemas.HoldConflict), "whose key has come again with other values"},
		{string(schemas.HoldTwin), "with almost the key of another item"},
		{string(schemas.HoldOperator), "held by an operator"},
	} {
		if counts[kind.counted] > 0 {
			needs.say("- %s %s.", plural(counts[kind.counted], "item"), kind.what)
		}
	}
	message.say("")
	if len(needs.Lines) == 0 {
		message.say("Nothing needs attention.")
		return nil
	}
	message.say("Needs attention now:")
	message.Lines = append(message.Lines, needs.Lines...)
	return nil
}
