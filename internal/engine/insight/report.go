package insight

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// Report says what a process did in a period. It reads roll-ups, so it also tells of items that are gone.
func (s *Service) Report(ctx context.Context, name string, period schemas.Period) (schemas.ProcessReport, error) {
	process, err := s.catalog.Latest(ctx, name)
	if err != nil {
		return schemas.ProcessReport{}, err
	}
	return s.report(ctx, process, period, time.Now())
}

func (s *Service) report(
	ctx context.Context, process *stages.Process, period schemas.Period, now time.Time,
) (schemas.ProcessReport, error) {
	span, err := spanOf(process.Calendar, period, now)
	if err != nil {
		return schemas.ProcessReport{}, err
	}
	// Before the figures are read, or the last item could be counted in between.
	isIncomplete, err := s.store.FiguresAreIncomplete(ctx, process.Name)
	if err != nil {
		return schemas.ProcessReport{}, fmt.Errorf("look for items that are not counted: %w", err)
	}
	var whole stages.Figures
	byDay := map[string]stages.Counts{}
	err = s.store.Figures(ctx, process.Name, span.cuts(now), func(entry stages.Entry) {
		for stage, figures := range entry.Stages {
			whole.AddStage(process.NameNow(stage), figures)
		}
		whole.Add(stages.Figures{Errors: entry.Errors})
		if !entry.Counts.IsZero() {
			day := span.dayOf(entry.At)
			counts := byDay[day]
			counts.Add(entry.Counts)
			byDay[day] = counts
		}
	})
	if err != nil {
		return schemas.ProcessReport{}, fmt.Errorf("read the figures: %w", err)
	}
	report := schemas.ProcessReport{
		Process: process.Name, Zone: span.zone.String(), From: span.from.UTC(), To: span.to.UTC(),
		Days: []schemas.ReportDay{}, Errors: []schemas.ReportError{}, Incomplete: isIncomplete,
	}
	for _, day := range span.days(slices.Sorted(maps.Keys(byDay))) {
		whole.Counts.Add(byDay[day])
		report.Days = append(report.Days, schemas.ReportDay{Day: day, Figures: figuresOf(process, byDay[day])})
	}
	report.Figures = figuresOf(process, whole.Counts)
	for _, group := range whole.Errors.Commonest(commonErrors) {
		report.Errors = append(report.Errors, schemas.ReportError{Group: group, Count: whole.Errors.Groups[group]})
	}
	report.Stages = stageReports(process, whole.Stages)
	report.Bottleneck = bottleneck(report.Stages)
	return report, nil
}

func figuresOf(process *stages.Process, counts stages.Counts) schemas.Figures {
	figures := schemas.Figures{
		Added: counts.Added, Done: counts.Done, Failed: counts.Failed, Cancelled: counts.Cancelled,
		Touchless: counts.Touchless, OnTime: counts.Done - counts.Late,
		SavedHours: roundHours(float64(counts.Done-counts.DoneBefore) * process.Saves.Hours()),
		Totals:     map[string]schemas.Total{},
	}
	for _, field := range process.SummedFields() {
		figures.Totals[field] = schemas.Total{Done: counts.DoneSums.Of(field), Failed: counts.FailedSums.Of(field)}
		figures.Unsummed += counts.DoneSums.Unsummed(field) + counts.FailedSums.Unsummed(field)
	}
	return figures
}

// roundHours takes away what floating point adds, so that three times 6m are 0.3 hours.
func roundHours(hours float64) float64 { return math.Round(hours*1e6) / 1e6 }

// stageReports lists a process's stages, and then the removed ones that have had attempts.
func stageReports(process *stages.Process, figures map[string]stages.StageFigures) []schemas.StageReport {
	names := process.StageNames()
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		if process.Stage(name) == nil {
			names = append(names, name)
		}
	}
	reports := make([]schemas.StageReport, len(names))
	for i, name := range names {
		stage := figures[name]
		reports[i] = schemas.StageReport{
			Name: name, Attempts: stage.Attempts,
			BusinessErrors: stage.Business, SystemErrors: stage.System, UnknownOutcomes: stage.Unknown,
			WaitMS: timesOf(stage.Waits, stage.WaitMS), WorkMS: timesOf(stage.Works, stage.WorkMS),
		}
	}
	return reports
}

func timesOf(times stages.Histogram, sum int64) schemas.Times {
	return schemas.Times{P50: times.Percentile(50), P95: times.Percentile(95), Sum: sum, Count: times.Count()}
}

func bottleneck(reports []schemas.StageReport) (name string) {
	var longest int64
	for _, stage := range reports {
		if stage.WaitMS.Sum > longest {
			name, longest = stage.Name, stage.WaitMS.Sum
		}
	}
	return name
}

// OverallReport adds up the reports of all the processes that the caller may see.
func (s *Service) OverallReport(ctx context.Context, period schemas.Period) (schemas.OverallReport, error) {
	overall := schemas.OverallReport{Days: []schemas.ReportDay{}, Processes: []schemas.ProcessReport{}}
	now, byDay := time.Now(), map[string]schemas.Figures{}
	err := s.catalog.Each(ctx, func(process *stages.Process) error {
		report, err := s.report(ctx, process, period, now)
		overall.Processes = append(overall.Processes, report)
		return err
	})
	if err != nil {
		return schemas.OverallReport{}, err
	}
	overall.Totals = map[string]schemas.Total{}
	for _, report := range overall.Processes {
		overall.Figures = plus(overall.Figures, report.Figures)
		for _, day := range report.Days {
			byDay[day.Day] = plus(byDay[day.Day], day.Figures)
		}
	}
	for _, day := range slices.Sorted(maps.Keys(byDay)) {
		overall.Days = append(overall.Days, schemas.ReportDay{Day: day, Figures: byDay[day]})
	}
	return overall, nil
}

// plus leaves out the sums, since two processes may mean different things, or currencies, by one field.
func plus(a, b schemas.Figures) schemas.Figures {
	return schemas.Figures{
		Added: a.Added + b.Added, Done: a.Done + b.Done, Failed: a.Failed + b.Failed,
		Cancelled: a.Cancelled + b.Cancelled, Touchless: a.Touchless + b.Touchless, OnTime: a.OnTime + b.OnTime,
		SavedHours: roundHours(a.SavedHours + b.SavedHours), Totals: map[string]schemas.Total{},
	}
}
