package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// LookEvery is how often [Service.Look] must be called.
const LookEvery = 5 * time.Second

// scene is what one look has read for all processes at once, by process.
type scene struct {
	now        time.Time
	conditions map[string][]store.Condition
	counters   map[string][]store.Counter
	gates      map[string][]store.Gate
	refusals   map[string][]store.Refusal
	mailings   map[string][]store.Mailing
	// reviews holds when each stage's oldest review began.
	reviews map[stageName]time.Time
	// passedOver holds the processes that stand as before, and must wait for their turn; see [rota].
	passedOver map[string]bool
}

// Look opens and ends the conditions of all processes, and sends the digests that are due.
// It asks only about the stages where something waits or has happened, and writes only what has changed.
func (s *Service) Look(ctx context.Context) error { return s.look(ctx, steps.Now()) }

func (s *Service) look(ctx context.Context, now time.Time) error {
	seen, err := s.readScene(ctx, now)
	if err != nil {
		return err
	}
	seen.passedOver = s.rota.passOver(seen.counters)
	var failures []error
	err = s.catalog.Each(ctx, func(process *stages.Process) error {
		// A fault in one process must not keep the others' alerts back.
		if err := errors.Join(s.lookAt(ctx, process, seen), s.postDigests(ctx, process, seen)); err != nil {
			failures = append(failures, fmt.Errorf("look at %s: %w", process.Name, err))
		}
		return ctx.Err()
	})
	return errors.Join(append(failures, err)...)
}

func (s *Service) readScene(ctx context.Context, now time.Time) (*scene, error) {
	// The conditions come first, so that what another engine has found since makes this look void.
	conditions, conditionsErr := s.store.Conditions(ctx)
	counters, countersErr := s.store.WaitingCounters(ctx)
	gates, gatesErr := s.store.SelfPausedGates(ctx)
	refusals, refusalsErr := s.store.Refusals(ctx)
	mailings, mailingsErr := s.store.Mailings(ctx)
	reviews, reviewsErr := s.waits.oldest(ctx, s.store, counters, now)
	if err := cmp.Or(conditionsErr, countersErr, gatesErr, refusalsErr, mailingsErr, reviewsErr); err != nil {
		return nil, fmt.Errorf("read how the processes stand: %w", err)
	}
	return &scene{
		now: now, reviews: reviews,
		conditions: byProcess(conditions, func(c store.Condition) string { return c.Process }),
		counters:   byProcess(counters, func(c store.Counter) string { return c.Process }),
		gates:      byProcess(gates, func(g store.Gate) string { return g.Process }),
		refusals:   byProcess(refusals, func(r store.Refusal) string { return r.Process }),
		mailings:   byProcess(mailings, func(m store.Mailing) string { return m.Process }),
	}, nil
}

func byProcess[T any](rows []T, processOf func(T) string) map[string][]T {
	grouped := map[string][]T{}
	for _, row := range rows {
		grouped[processOf(row)] = append(grouped[processOf(row)], row)
	}
	return grouped
}

func (s *Service) lookAt(ctx context.Context, process *stages.Process, seen *scene) error {
	survey := &survey{Service: s, scene: seen, process: process}
	if err := survey.findAll(ctx); err != nil {
		return err
	}
	before := seen.conditions[process.Name]
	after, told := advance(process, before, survey.found, survey.unknown, seen.now)
	if reflect.DeepEqual(before, after) {
		return nil
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.LockAlerts(ctx); err != nil {
			return err
		}
		exists, existsErr := stillExists(ctx, tx, process.Name)
		stored, err := tx.ConditionsOf(ctx, process.Name)
		if err != nil || !exists || !reflect.DeepEqual(stored, before) {
			return cmp.Or(existsErr, err) // another engine has looked meanwhile
		}
		for _, n := range told {
			l := letter{At: seen.now, Processes: []string{process.Name}, Alert: writeAlert(process, n)}
			if err := s.postLetter(ctx, tx, n.to, process.Name+" "+n.condition.ID, l); err != nil {
				return err
			}
		}
		return tx.SaveConditions(ctx, process.Name, after)
	})
}

// Alerts lists the open alerts of the caller's processes. With all, it adds the conditions that are not yet open.
func (s *Service) Alerts(ctx context.Context, all bool) (schemas.Alerts, error) {
	stored, err := s.store.Conditions(ctx)
	if err != nil {
		return schemas.Alerts{}, fmt.Errorf("list the conditions: %w", err)
	}
	conditions, alerts := byProcess(stored, func(c store.Condition) string { return c.Process }), []schemas.Alert{}
	err = s.catalog.Each(ctx, func(process *stages.Process) error {
		alerts = append(alerts, alertsOf(process, conditions[process.Name], all)...)
		return nil
	})
	slices.SortStableFunc(alerts, func(a, b schemas.Alert) int { return a.Since.Compare(b.Since) })
	return schemas.Alerts{Alerts: alerts}, err
}

func alertsOf(process *stages.Process, conditions []store.Condition, all bool) (alerts []schemas.Alert) {
	for _, c := range conditions {
		isOpen := c.OpenedAt != 0
		isGone := c.Since == 0 || (isOpen && c.ClearedAt != 0)
		// These two hold between any two attempts or arrivals, so they mean nothing until they are open.
		isMereGap := c.Kind == schemas.WhenStalled || c.Kind == schemas.WhenNothingArrived
		if isGone || (!isOpen && (!all || isMereGap)) {
			continue
		}
		alert := schemas.Alert{
			Process: process.Name, When: c.Kind, Stage: process.NameNow(c.Stage), Since: c.Since.Time(),
			Message: c.Message, Advice: wordings[c.Kind].advice, Page: c.Page, Open: isOpen,
		}
		// A stage that fails above two limits is one alert.
		i := slices.IndexFunc(alerts, func(other schemas.Alert) bool {
			return c.Kind == schemas.WhenFailing && other.When == c.Kind && other.Stage == alert.Stage
		})
		if i < 0 {
			alerts = append(alerts, alert)
		} else if isOpen && !alerts[i].Open {
			alerts[i] = alert
		}
	}
	return alerts
}
