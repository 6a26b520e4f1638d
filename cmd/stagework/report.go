package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

func reportCommand() *cobra.Command {
	var (
		period schemas.Period
		out    outFlags
	)
	command := clientCommand("report [PROCESS]", cobra.MaximumNArgs(1), `Say what one process did, or all of them

stagework report invoices
stagework report invoices --from 2027-03-01 --to 2027-03-31 --out march.xlsx
stagework report --from -7d`, func(ctx context.Context, r remote, args []string) error {
		process := ""
		if len(args) > 0 {
			process = args[0]
		}
		if out.path != "-" || out.format != "" {
			return out.write(r, func(format string, to io.Writer) error {
				return r.ExportReport(ctx, process, period, format, to)
			})
		}
		if process == "" {
			overall, err := r.OverallReport(ctx, period)
			return r.print(overall, err, func() { printOverallReport(overall) })
		}
		report, err := r.ProcessReport(ctx, process, period)
		return r.print(report, err, func() { printReport(report) })
	})
	flags := command.Flags()
	flags.StringVar((*string)(&period.From), "from", "", "the first `DAY`, or a time (default: the last 30 days)")
	flags.StringVar((*string)(&period.To), "to", "", "the last `DAY`, or a time (default: today)")
	out.add(command)
	flags.Lookup("format").Usage = "xlsx or json, whatever the extension"
	return command
}

func figuresHeader(first string, fields []string) []any {
	header := []any{first, "ADDED", "DONE", "FAILED", "CANCELLED", "TOUCHLESS", "ON TIME", "HOURS SAVED"}
	for _, field := range fields {
		header = append(header, field+" DONE", field+" FAILED")
	}
	return header
}

func figuresRow(first string, f schemas.Figures, fields []string) []any {
	hours := fmt.Sprintf("%.1f", f.SavedHours)
	row := []any{first, f.Added, f.Done, f.Failed, f.Cancelled, f.Touchless, f.OnTime, hours}
	for _, field := range fields {
		row = append(row, f.Totals[field].Done, f.Totals[field].Failed)
	}
	return row
}

func printReport(report schemas.ProcessReport) {
	zone, err := time.LoadLocation(report.Zone)
	if err != nil {
		zone = time.UTC
	}
	const layout = "2006-01-02 15:04"
	say("%s, from %s until %s (%s)",
		report.Process, report.From.In(zone).Format(layout), report.To.In(zone).Format(layout), zone)
	warnIfIncomplete(report)
	warnIfUnsummed(report.Unsummed)
	fields := slices.Sorted(maps.Keys(report.Totals))
	rows := table{{}, figuresHeader("DAY", fields)}
	for _, day := range report.Days {
		if day.Added+day.Done+day.Failed+day.Cancelled > 0 {
			rows.add(figuresRow(day.Day, day.Figures, fields)...)
		}
	}
	rows.add(figuresRow("in all", report.Figures, fields)...)

	rows.add()
	rows.add("STAGE", "ATTEMPTS", "BUSINESS", "SYSTEM", "UNKNOWN", "WAIT P50, P95", "WORK P50, P95")
	for _, stage := range report.Stages {
		rows.add(stage.Name, stage.Attempts, stage.BusinessErrors, stage.SystemErrors, stage.UnknownOutcomes,
			timesText(stage.WaitMS), timesText(stage.WorkMS))
	}
	if len(report.Errors) > 0 {
		rows = append(rows, nil, []any{"FAILED", "ERROR"})
	}
	for _, group := range report.Errors {
		rows.add(group.Count, group.Group)
	}
	rows.print()
	if report.Bottleneck != "" {
		say("\nThe bottleneck is %s: items have waited longest there.", report.Bottleneck)
	}
}

func printOverallReport(overall schemas.OverallReport) {
	rows := table{append(figuresHeader("PROCESS", nil), "BOTTLENECK")}
	for _, report := range overall.Processes {
		warnIfIncomplete(report)
		rows.add(append(figuresRow(report.Process, report.Figures, nil), report.Bottleneck)...)
	}
	rows.add(append(figuresRow("in all", overall.Figures, nil), "")...)
	rows.print()
}

func warnIfIncomplete(report schemas.ProcessReport) {
	if report.Incomplete {
		remark("The older items of %s are still being counted, so its figures will grow.", report.Process)
	}
}

func warnIfUnsummed(count int) {
	if count > 0 {
		remark("%s", stages.SayUnsummed(count))
	}
}

func timesText(times schemas.Times) string {
	if times.Count == 0 {
		return ""
	}
	rounded := func(ms int64) time.Duration {
		if ms < 10_000 {
			return time.Duration(ms) * time.Millisecond
		}
		return (time.Duration(ms) * time.Millisecond).Round(time.Second)
	}
	return fmt.Sprintf("%s, %s", rounded(times.P50), rounded(times.P95))
}

func totalsCommand() *cobra.Command {
	var filters filterFlags
	command := clientCommand("totals PROCESS", cobra.ExactArgs(1), `Count the items of a list, and sum their amounts

stagework totals invoices --state failed`, func(ctx context.Context, r remote, args []string) error {
		filter, err := filters.filter()
		if err != nil {
			return err
		}
		totals, err := r.Totals(ctx, args[0], filter)
		return r.print(totals, err, func() {
			rows := table{{"items:", totals.Items}}
			for _, field := range slices.Sorted(maps.Keys(totals.Totals)) {
				rows.add(field+":", totals.Totals[field])
			}
			rows.print()
			warnIfUnsummed(totals.Unsummed)
		})
	})
	filters = addFilterFlags(command)
	return command
}
