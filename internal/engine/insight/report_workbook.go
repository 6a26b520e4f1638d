package insight

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/stagework/stagework/internal/lib/tabular"
	"github.com/stagework/stagework/schemas"
)

// WriteWorkbook writes reports as one Excel file, with a sheet for each of their parts.
func WriteWorkbook(w io.Writer, reports ...schemas.ProcessReport) error {
	fields := summedFields(reports)
	summary := tabular.Worksheet{Name: "Summary", Columns: columns("process", "from", "before", "zone")}
	days := tabular.Worksheet{Name: "Days", Columns: columns("process", "day")}
	days.Columns[1].Type = schemas.Date
	for _, table := range []*tabular.Worksheet{&summary, &days} {
		table.Columns = append(table.Columns, figureColumns(fields)...)
	}
	summary.Columns = append(summary.Columns, columns("bottleneck", "incomplete", "unsummed")...)
	errors := tabular.Worksheet{Name: "Errors", Columns: columns("process", "error", "failed")}
	stages := tabular.Worksheet{Name: "Stages", Columns: columns(
		"process", "stage", "attempts", "business_errors", "system_errors", "unknown_outcomes",
		"wait_p50_ms", "wait_p95_ms", "wait_sum_ms", "work_p50_ms", "work_p95_ms", "work_sum_ms")}

	for _, r := range reports {
		zone, err := time.LoadLocation(r.Zone)
		if err != nil {
			return err
		}
		span := []any{r.Process, r.From.In(zone).Format(time.DateTime), r.To.In(zone).Format(time.DateTime), r.Zone}
		summary.Rows = append(summary.Rows,
			slices.Concat(span, figureCells(r.Figures, fields), []any{r.Bottleneck, r.Incomplete, r.Unsummed}))
		for _, day := range r.Days {
			days.Rows = append(days.Rows, append([]any{r.Process, day.Day}, figureCells(day.Figures, fields)...))
		}
		for _, e := range r.Errors {
			errors.Rows = append(errors.Rows, []any{r.Process, e.Group, e.Count})
		}
		for _, s := range r.Stages {
			counts := []any{r.Process, s.Name, s.Attempts, s.BusinessErrors, s.SystemErrors, s.UnknownOutcomes}
			stages.Rows = append(stages.Rows, slices.Concat(counts, timeCells(s.WaitMS), timeCells(s.WorkMS)))
		}
	}
	return tabular.WriteWorkbook(w, summary, days, errors, stages)
}

func summedFields(reports []schemas.ProcessReport) []string {
	all := map[string]schemas.Total{}
	for _, report := range reports {
		maps.Copy(all, report.Totals)
	}
	return slices.Sorted(maps.Keys(all))
}

func columns(names ...string) (columns []tabular.Column) {
	for _, name := range names {
		columns = append(columns, tabular.Column{Name: name})
	}
	return columns
}

func figureColumns(fields []string) []tabular.Column {
	names := []string{"added", "done", "failed", "cancelled", "touchless", "on_time", "saved_hours"}
	for _, field := range fields {
		names = append(names, field+" done", field+" failed")
	}
	return columns(names...)
}

func figureCells(f schemas.Figures, fields []string) []any {
	hours := json.Number(strconv.FormatFloat(f.SavedHours, 'f', -1, 64))
	cells := []any{f.Added, f.Done, f.Failed, f.Cancelled, f.Touchless, f.OnTime, hours}
	for _, field := range fields {
		if total, isSummed := f.Totals[field]; isSummed {
			cells = append(cells, total.Done, total.Failed)
		} else {
			cells = append(cells, nil, nil)
		}
	}
	return cells
}

func timeCells(times schemas.Times) []any {
	if times.Count == 0 {
		return []any{nil, nil, nil}
	}
	return []any{times.P50, times.P95, times.Sum}
}
