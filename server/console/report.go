package console

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/stagework/stagework/internal/lib/times"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/server/internal/web"
	"github.com/stagework/stagework/stages"
)

// reportPage is the report of one process, or of all.
type reportPage struct {
	frame
	Path string
	// From and To are what the form shows.
	From, To string
	Presets  []preset
	Download string

	Whole reportRow
	// Rows has the days with work of one process, the last first, or else the processes.
	Rows         []reportRow
	Ended, Added chart
	Incomplete   bool
	// These are only set for one process.
	Report schemas.ProcessReport
	Fields []string
}

// preset is a period that one click chooses.
type preset struct {
	Name, Link string
	Chosen     bool
}

// reportRow is the figures of a span of time, with what leads to their items.
type reportRow struct {
	schemas.Figures
	Label, Link, Bottleneck string
	// process is empty for the sum of several, which no one list has.
	process  string
	from, to time.Time
	// hasDrafts is set if the list of added items must leave drafts out.
	hasDrafts bool
}

// linkedCount is a number of items, and their list if there is one.
type linkedCount struct {
	N    int
	Link string
}

func (r reportRow) count(n int, pairs ...any) linkedCount {
	if r.process == "" || n == 0 {
		return linkedCount{N: n}
	}
	return linkedCount{n, itemsURL(r.process, pairs...)}
}

// Ended links a count to the items that have come to a state in the row's span, narrowed by more filters.
func (r reportRow) Ended(n int, state string, more ...any) linkedCount {
	pairs := []any{"state", state, "finished_after", instant(r.from), "finished_before", instant(r.to)}
	return r.count(n, append(pairs, more...)...)
}

// AddedItems links that count to its items.
func (r reportRow) AddedItems() linkedCount {
	states := ""
	if r.hasDrafts {
		states = unfinishedStates + ",done,failed,cancelled"
	}
	return r.count(r.Added, "state", states, "created_after", instant(r.from), "created_before", instant(r.to))
}

// OfDone says what share of the done items a count is. It rounds down, so that 100% means all.
func (r reportRow) OfDone(n int) string {
	if r.Done == 0 {
		return "no item is done"
	}
	return fmt.Sprintf("%d%% of the done", 100*n/r.Done)
}

// Hours spells the hours saved.
func (r reportRow) Hours() string { return sumText(strconv.FormatFloat(r.SavedHours, 'f', 1, 64)) }

// Unsummed says what the sums lack, if anything.
func (p *reportPage) Unsummed() string { return stages.SayUnsummed(p.Report.Unsummed) }

// WaitShare draws a stage's part of all the waiting.
func (p *reportPage) WaitShare(stage schemas.StageReport) []box {
	var all int64
	for _, other := range p.Report.Stages {
		all += other.WaitMS.Sum
	}
	width := 100 * float64(stage.WaitMS.Sum) / float64(max(1, all))
	return []box{{Width: hundredths(width), Height: 1, State: schemas.Pending}}
}

func reportURL(process string) string { return processURL(process) + "/report" }

func showReport(v *visit) error {
	f, err := v.processFrame("report", "Report")
	if err != nil {
		return err
	}
	zone := f.Process.Calendar.Zone()
	page := newReportPage(v, f, zone)
	report, err := v.engine.Insight.Report(v.ctx(), f.Process.Name, web.PeriodOf(v.Request.URL.Query()))
	if err != nil {
		return page.showRefusal(v, err)
	}
	rows, err := rowsOfProcesses(v, report)
	if err != nil {
		return err
	}
	page.Report, page.Whole, page.Incomplete = report, rows[0], report.Incomplete
	page.Fields = slices.Sorted(maps.Keys(report.Totals))
	for _, day := range slices.Backward(report.Days) {
		if day.Added+day.Done+day.Failed+day.Cancelled > 0 {
			page.Rows = append(page.Rows, page.Whole.within(day, zone))
		}
	}
	return page.show(v, report.Days)
}

// within is the row of one of a row's days.
func (r reportRow) within(day schemas.ReportDay, zone *time.Location) reportRow {
	date := dateOf(day)
	r.Figures, r.Label, r.Link = day.Figures, date.Format("Mon 2006-01-02"), ""
	if start := times.Instant(date, zone); start.After(r.from) {
		r.from = start
	}
	r.to = times.Earliest(r.to, times.Instant(date.AddDate(0, 0, 1), zone))
	return r
}

func dateOf(day schemas.ReportDay) time.Time {
	date, _ := time.Parse(time.DateOnly, day.Day) // the engine has written it so
	return date
}

func showOverallReport(v *visit) error {
	page := newReportPage(v, frame{Title: "Reports", Tab: "reports"}, time.UTC)
	overall, err := v.engine.Insight.OverallReport(v.ctx(), web.PeriodOf(v.Request.URL.Query()))
	if err != nil {
		return page.showRefusal(v, err)
	}
	if page.Rows, err = rowsOfProcesses(v, overall.Processes...); err != nil {
		return err
	}
	page.Whole = reportRow{Figures: overall.Figures}
	page.Incomplete = slices.ContainsFunc(overall.Processes, func(r schemas.ProcessReport) bool { return r.Incomplete })
	return page.show(v, overall.Days)
}

func rowsOfProcesses(v *visit, reports ...schemas.ProcessReport) ([]reportRow, error) {
	all, err := v.engine.Insight.Totals(v.ctx())
	drafts := map[string]int{}
	for _, stats := range all {
		drafts[stats.Process] = stats.States[schemas.Draft]
	}
	rows := make([]reportRow, len(reports))
	for i, r := range reports {
		rows[i] = reportRow{
			Figures: r.Figures, Label: r.Process, Link: withQuery(reportURL(r.Process), periodQuery(v)),
			Bottleneck: r.Bottleneck, process: r.Process, from: r.From, to: r.To, hasDrafts: drafts[r.Process] > 0,
		}
	}
	return rows, err
}

func periodQuery(v *visit) url.Values {
	return changeQuery(nil, "from", v.Query("from"), "to", v.Query("to"))
}

func newReportPage(v *visit, f frame, zone *time.Location) *reportPage {
	path := v.Request.URL.EscapedPath()
	page := &reportPage{
		frame: f, Path: path, From: v.Query("from"), To: v.Query("to"),
		Download: withQuery(path+"/export", periodQuery(v), "format", "xlsx"),
	}
	add := func(name, from, to string) {
		link := withQuery(path, nil, "from", from, "to", to)
		page.Presets = append(page.Presets, preset{name, link, from == page.From && to == page.To})
	}
	today := times.Wall(time.Now(), zone)
	date := func(months, days int) string {
		first := time.Date(today.Year(), today.Month(), 1, 0, 0, 0, 0, time.UTC)
		return first.AddDate(0, months, days).Format(time.DateOnly)
	}
	add("7 days", date(0, today.Day()-7), "")
	add("30 days", "", "")
	add("This month", date(0, 0), "")
	add("Last month", date(-1, 0), date(0, -1))
	add("12 months", date(-11, 0), "")
	return page
}

func (p *reportPage) show(v *visit, days []schemas.ReportDay) error {
	p.Ended, p.Added = chart{Empty: true}, chart{Empty: true} // with no process there are no days
	if len(days) > 0 {
		p.Ended, p.Added = drawDays(days)
		p.From, p.To = dateOr(p.From, days[0].Day), dateOr(p.To, days[len(days)-1].Day)
	}
	return v.render("report", p)
}

// dateOr gives a date field something that it can show.
func dateOr(given, fallback string) string {
	if _, err := time.Parse(time.DateOnly, given); err != nil {
		return fallback
	}
	return given
}

// showRefusal keeps the form, so that the period can be corrected.
func (p *reportPage) showRefusal(v *visit, err error) error {
	if !errors.Is(err, schemas.ErrBadRequest) {
		return err
	}
	p.refuse(v, err)
	return v.render("report", p)
}

func sendReport(v *visit) error {
	return web.SendReport(v.Writer, v.Request.WithContext(v.ctx()), v.engine, v.Param("process"))
}
