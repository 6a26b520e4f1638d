package engine

import (
	"context"
	"slices"
	"time"

	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

const commonErrors = 10

func zeroStates() map[schemas.State]int {
	states := map[schemas.State]int{}
	for _, state := range schemas.States() {
		states[state] = 0
	}
	return states
}

// Stats counts a process's items from its counters, so it is as quick for a million as for ten.
func (e *Engine) Stats(ctx context.Context, name string) (schemas.Stats, error) {
	process, err := e.Latest(ctx, name)
	if err != nil {
		return schemas.Stats{}, err
	}
	counters, err := e.store.Counters(ctx, name)
	if err != nil {
		return schemas.Stats{}, err
	}
	stats := totals(name, counters)
	for _, stage := range stagesInUse(process, counters) {
		queue, err := e.queueState(ctx, process, stage)
		if err != nil {
			return stats, err
		}
		own := totals(name, slices.DeleteFunc(slices.Clone(counters), func(c store.Counter) bool { return c.Stage != stage }))
		stats.Stages = append(stats.Stages, schemas.StageStats{
			Name: stage, States: own.States, Paused: queue.paused, Bots: queue.bots,
			Why: whyStage(own.States, own.Holds, queue), Stalled: queue.stalled && own.States[schemas.Pending] > 0,
		})
	}
	whole, _, err := e.store.Gates(ctx, name, "")
	if stats.Paused = whole.Paused(); err != nil {
		return stats, err
	}
	if stats.Errors, err = e.store.CommonErrors(ctx, name, commonErrors); err != nil {
		return stats, err
	}
	oldest, err := e.store.List(ctx, store.Query{Process: name, Filter: schemas.Filter{State: schemas.List{string(schemas.Pending)}}}, 1)
	if len(oldest) > 0 {
		stats.OldestWaiting = &schemas.Oldest{ID: oldest[0].ID, Stage: oldest[0].Stage, CreatedAt: oldest[0].CreatedAt}
	}
	return stats, err
}

func totals(name string, counters []store.Counter) schemas.Stats {
	stats := schemas.Stats{Process: name, States: zeroStates(), Holds: map[schemas.Hold]int{}}
	var processingMS int64
	for _, c := range counters {
		stats.Total += c.Items
		stats.States[c.State] += c.Items
		if c.State == schemas.Held {
			stats.Holds[schemas.Hold(c.Detail)] += c.Items
		}
		if c.State == schemas.Deferred && c.Detail == store.DetailBackoff {
			stats.Retrying += c.Items
		}
		if c.Late && !c.State.Finished() {
			stats.Late += c.Items
		}
		if c.State == schemas.Done || c.State == schemas.Failed {
			processingMS += c.ProcessingMS
		}
	}
	stats.AvgProcessingMS = processingMS / int64(max(1, stats.States[schemas.Done]+stats.States[schemas.Failed]))
	return stats
}

// stagesInUse lists a process's stages, and then the removed ones that unfinished items are still at.
func stagesInUse(process *stages.Process, counters []store.Counter) []string {
	names := process.StageNames()
	for _, c := range counters {
		if c.Items > 0 && c.Stage != "" && !c.State.Finished() && !slices.Contains(names, c.Stage) {
			names = append(names, c.Stage)
		}
	}
	return names
}

// Pace is what ended in one span of time, and how many items were unfinished at its end.
type Pace struct {
	Start                            time.Time
	Done, Failed, Cancelled, Backlog int
}

// Pace returns a process's last n spans, oldest first. A span is whole minutes, and the last one holds now.
func (e *Engine) Pace(ctx context.Context, name string, span time.Duration, n int) ([]Pace, error) {
	if _, err := e.Latest(ctx, name); err != nil {
		return nil, err
	}
	counters, err := e.store.Counters(ctx, name)
	if err != nil {
		return nil, err
	}
	from := time.Now().UTC().Truncate(span).Add(-time.Duration(n-1) * span)
	rows, err := e.store.Pace(ctx, name, from, span)
	backlog, spans := 0, make([]Pace, n)
	for _, c := range counters {
		if !c.State.Finished() && c.State != schemas.Draft {
			backlog += c.Items
		}
	}
	for i := n - 1; i >= 0; i-- {
		spans[i] = Pace{Start: from.Add(time.Duration(i) * span), Backlog: max(0, backlog)}
		if at := slices.IndexFunc(rows, func(row store.Pace) bool { return row.Start == store.At(spans[i].Start) }); at >= 0 {
			spans[i].Done, spans[i].Failed, spans[i].Cancelled = rows[at].Done, rows[at].Failed, rows[at].Cancelled
			backlog -= rows[at].Growth
		}
	}
	return spans, err
}

// Totals counts the items of each process that the caller may see. It leaves out all that [Engine.Stats]
// has to ask the queues for: stages, pauses, errors and the oldest item.
func (e *Engine) Totals(ctx context.Context) (all []schemas.Stats, err error) {
	err = e.eachProcess(ctx, func(process *stages.Process) error {
		counters, err := e.store.Counters(ctx, process.Name)
		all = append(all, totals(process.Name, counters))
		return err
	})
	return all, err
}
