package insight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stagework/stagework/internal/core/view"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

const commonErrors = 10

// Stats counts a process's items from its counters, so it is as quick for a million as for ten.
func (s *Service) Stats(ctx context.Context, name string) (schemas.Stats, error) {
	process, err := s.catalog.Latest(ctx, name)
	if err != nil {
		return schemas.Stats{}, err
	}
	counters, err := s.store.Counters(ctx, name)
	if err != nil {
		return schemas.Stats{}, fmt.Errorf("read the counters: %w", err)
	}
	for i := range counters {
		counters[i].Stage = process.NameNow(counters[i].Stage)
	}
	stats := totals(name, counters)
	stats.Timezone = process.Calendar.Zone().String()
	for _, name := range stagesInUse(process, counters) {
		stage, err := s.stageStats(ctx, process, name, counters)
		if err != nil {
			return stats, err
		}
		stats.Stages = append(stats.Stages, stage)
	}
	if err := s.noteCrashes(ctx, &stats); err != nil {
		return stats, err
	}
	whole, _, err := s.store.Gates(ctx, name, "")
	if err != nil {
		return stats, fmt.Errorf("read what is paused: %w", err)
	}
	stats.Paused, stats.PausedBy, stats.PauseReason = whole.Paused(), whole.PausedBy, whole.Reason
	if stats.Errors, err = s.store.CommonErrors(ctx, process, commonErrors); err != nil {
		return stats, fmt.Errorf("list the common errors: %w", err)
	}
	pending := schemas.Filter{State: schemas.List{string(schemas.Pending)}}
	oldest, err := s.store.List(ctx, store.Query{Process: name, Filter: pending}, 1)
	if err != nil {
		return stats, fmt.Errorf("list items: %w", err)
	}
	if len(oldest) > 0 {
		stage := process.NameNow(oldest[0].Stage)
		stats.OldestWaiting = &schemas.Oldest{ID: oldest[0].ID, Stage: stage, CreatedAt: oldest[0].CreatedAt}
	}
	return stats, nil
}

// stageStats takes the counters of all stages, under their latest names.
func (s *Service) stageStats(
	ctx context.Context, process *stages.Process, name string, counters []store.Counter,
) (schemas.StageStats, error) {
	queue, err := s.view.Queue(ctx, process, name)
	if err != nil {
		return schemas.StageStats{}, err
	}
	isElsewhere := func(c store.Counter) bool { return c.Stage != name }
	own := totals(process.Name, slices.DeleteFunc(slices.Clone(counters), isElsewhere))
	stage := schemas.StageStats{
		Name: name, Was: process.NamesOf(name)[1:], States: own.States, Bots: queue.Bots,
		Paused: queue.Paused, Pause: queue.Pause, WaitsUntil: queue.WaitsUntil,
		Why: whyStage(own.States, own.Holds, queue), Stalled: queue.Stalled && own.States[schemas.Pending] > 0,
	}
	err = s.noteSilence(ctx, process, queue, &stage)
	return stage, err
}

func totals(name string, counters []store.Counter) schemas.Stats {
	stats := schemas.Stats{Process: name, States: view.ZeroStates(), Holds: map[schemas.Hold]int{}}
	var processingMS int64
	for _, c := range counters {
		stats.Total += c.Items
		stats.States[c.State] += c.Items
		if c.State == schemas.Held || c.Detail == string(schemas.HoldConflict) {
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

// Totals counts the items of each process that the caller may see. It leaves out all that [Service.Stats]
// has to ask the queues for: stages, pauses, errors and the oldest item.
func (s *Service) Totals(ctx context.Context) (all []schemas.Stats, err error) {
	err = s.catalog.Each(ctx, func(process *stages.Process) error {
		counters, err := s.store.Counters(ctx, process.Name)
		stats := totals(process.Name, counters)
		stats.Timezone = process.Calendar.Zone().String()
		all = append(all, stats)
		return err
	})
	return all, err
}

// whyStage says what holds a stage's unfinished items, given their counts by state and by hold.
func whyStage(states map[schemas.State]int, holds map[schemas.Hold]int, queue view.Queue) string {
	var parts []string
	count := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, what))
		}
	}
	count(states[schemas.Running], "running")
	count(states[schemas.Overdue], "running past the timeout")
	count(states[schemas.Pending], "ready for a bot")
	count(states[schemas.Deferred], "deferred")
	count(holds[schemas.HoldReview], "to be approved or rejected")
	count(holds[schemas.HoldUnknown], "to be resolved, as the outcome is unknown")
	count(holds[schemas.HoldUndo], "to be resolved, as the undo has failed")
	count(holds[schemas.HoldOperator], "held by an operator")
	count(holds[schemas.HoldTwin], "with almost the key of another item")
	count(holds[schemas.HoldConflict], "whose key has come again with other values")
	count(states[schemas.Waiting], "waiting for children or an event")
	sentence := ""
	if len(parts) > 0 {
		sentence = strings.Join(parts, ", ") + ". "
	}
	isShut := queue.Paused || !queue.WaitsUntil.IsZero()
	if isShut || states[schemas.Pending] > 0 || (states[schemas.Deferred] > 0 && !queue.NextDue.IsZero()) {
		sentence += queue.Obstacle
	}
	return strings.TrimSpace(sentence)
}
