package schemas

import (
	"encoding/json"
	"time"
)

// Period is the span of a report. A date is a whole day in the process's zone, also as To.
// A time is taken to the minute: From is rounded down, and To, which is not included, up.
// So periods that meet at a whole minute leave nothing out, and count nothing twice.
// To is by default today, and From the 30 days that end with To.
type Period struct {
	From, To Moment
}

// Figures counts the items of a span of time. An item counts as what it has last ended as, at the time when it did.
type Figures struct {
	Added     int `json:"added"`
	Done      int `json:"done"`
	Failed    int `json:"failed"`
	Cancelled int `json:"cancelled"`
	// Touchless and OnTime count done items: those that needed no person, and those that missed no deadline.
	Touchless  int     `json:"touchless"`
	OnTime     int     `json:"on_time"`
	SavedHours float64 `json:"saved_hours"`
	// Totals has the exact sums of each `total` field. Those of different processes are not added up.
	Totals map[string]Total `json:"totals"`
	// Unsummed counts the amounts that the totals lack, since they are texts that spell no one number.
	Unsummed int `json:"unsummed,omitempty"`
}

// Total is the sums of one field.
type Total struct {
	Done   json.Number `json:"done"`
	Failed json.Number `json:"failed"`
}

// ReportDay is one day of a report.
type ReportDay struct {
	// Day is a date in the process's zone.
	Day string `json:"day"`
	Figures
}

// ProcessReport says what a process did in a span of time.
type ProcessReport struct {
	Process string `json:"process"`
	Zone    string `json:"zone"`
	// The span includes From, and not To.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	Figures
	Days []ReportDay `json:"days"`
	// Errors lists the commonest errors of the failed items.
	Errors []ReportError `json:"errors"`
	Stages []StageReport `json:"stages"`
	// Bottleneck is the stage at which items have waited longest, all together.
	Bottleneck string `json:"bottleneck,omitempty"`
	// Incomplete is set while older items are still being counted: after an upgrade, or for a new `total` field.
	Incomplete bool `json:"incomplete,omitempty"`
}

// ReportError counts the failed items of one group, which the filter error_group finds.
type ReportError struct {
	// Group is the error's code, or else its message without the values.
	Group string `json:"group"`
	Count int    `json:"count"`
}

// StageReport counts the attempts that have completed or failed at a stage. At a review, a decision is one.
type StageReport struct {
	Name            string `json:"name"`
	Attempts        int    `json:"attempts"`
	BusinessErrors  int    `json:"business_errors"`
	SystemErrors    int    `json:"system_errors"`
	UnknownOutcomes int    `json:"unknown_outcomes"`
	// WaitMS is from when an item was ready until its claim or decision, and WorkMS from the claim until the report.
	WaitMS Times `json:"wait_ms"`
	WorkMS Times `json:"work_ms"`
}

// Times describes Count times in milliseconds. The percentiles are right to within 5% plus 1 ms. The sum is exact.
type Times struct {
	P50   int64 `json:"p50"`
	P95   int64 `json:"p95"`
	Sum   int64 `json:"sum"`
	Count int   `json:"count"`
}

// OverallReport adds up the reports of several processes. Each has its days in its own zone.
type OverallReport struct {
	Figures
	Days      []ReportDay     `json:"days"`
	Processes []ProcessReport `json:"processes"`
}

// ListTotals counts the items that a filter picks, and sums their `total` fields.
type ListTotals struct {
	Items  int                    `json:"items"`
	Totals map[string]json.Number `json:"totals"`
	// Unsummed is as in [Figures].
	Unsummed int `json:"unsummed,omitempty"`
}
