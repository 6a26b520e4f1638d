package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/stagework/stagework/internal/core/access"
	"github.com/stagework/stagework/internal/engine/fleet"
	"github.com/stagework/stagework/schemas"
)

// mostCounted bounds how many items a count reads, since the page asks at every refresh.
const mostCounted = 5000

type overviewPage struct {
	frame
	Concerns []concern
	Rows     []processRow
	States   map[schemas.State]int
	// LastHour counts the items of all processes that are done or failed, and have been so since HourAgo at most.
	LastHour struct{ Done, Failed int }
	HourAgo  time.Time
	Bots     fleet.Headcount

	OpenAlerts int
}

// Columns are the states that any item is in, and the usual ones. So each row sums to its total.
func (p *overviewPage) Columns() []schemas.State {
	usual := []schemas.State{schemas.Pending, schemas.Running, schemas.Done, schemas.Failed}
	return slices.DeleteFunc(schemas.States(), func(state schemas.State) bool {
		return p.States[state] == 0 && !slices.Contains(usual, state)
	})
}

// List is the address of the items of all processes that pairs of a filter's name and value pick.
func (p *overviewPage) List(pairs ...any) string {
	if len(p.Rows) == 1 {
		return itemsURL(p.Rows[0].Process, pairs...)
	}
	return withQuery("/items", nil, pairs...)
}

type processRow struct {
	schemas.Stats
	Trend []box
}

// showFirstPage leads a reviewer to the inbox.
func showFirstPage(v *visit) error {
	if v.caller.Has(access.Watch) {
		return showOverview(v)
	}
	v.redirect("/reviews")
	return nil
}

func showOverview(v *visit) error {
	page := &overviewPage{frame: frame{Title: "Overview", Tab: "overview"}, States: map[schemas.State]int{}}
	page.HourAgo = time.Now().Add(-time.Hour).Truncate(time.Minute)
	all, err := v.engine.Processes.Processes(v.ctx())
	if err != nil {
		return err
	}
	for _, process := range all.Processes {
		stats, statsErr := v.engine.Insight.Stats(v.ctx(), process.Name)
		pace, paceErr := v.engine.Insight.Pace(v.ctx(), process.Name, 3*time.Minute, trendBars)
		done, doneErr := v.engine.Insight.EndedSince(v.ctx(), process.Name, schemas.Done, page.HourAgo, mostCounted)
		failed, failedErr := v.engine.Insight.EndedSince(v.ctx(), process.Name, schemas.Failed, page.HourAgo, mostCounted)
		if err := cmp.Or(statsErr, paceErr, doneErr, failedErr); err != nil {
			return err
		}
		page.Rows = append(page.Rows, processRow{Stats: stats, Trend: trend(pace)})
		page.Concerns = append(page.Concerns, concernsOfStages(stats)...)
		page.Concerns = append(page.Concerns, concernsOfSchedules(process)...)
		page.Concerns = append(page.Concerns, concernsOfItems(stats)...)
		page.Concerns = append(page.Concerns, concernsOfSources(process)...)
		page.Concerns = append(page.Concerns, concernsOfBots(stats)...)
		for state, n := range stats.States {
			page.States[state] += n
		}
		page.LastHour.Done += done
		page.LastHour.Failed += failed
	}
	ofReviews, err := v.concernsOfReviews()
	if err != nil {
		return err
	}
	page.Concerns = append(page.Concerns, ofReviews...)
	if err := page.addAlerts(v); err != nil {
		return err
	}
	slices.SortStableFunc(page.Concerns, func(a, b concern) int { return a.urgency - b.urgency })
	if page.Bots, err = v.engine.Fleet.CountBots(v.ctx()); err != nil {
		return err
	}
	return v.render("overview", page)
}
