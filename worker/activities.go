package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/sdk/activity"
	temporalworker "go.temporal.io/sdk/worker"

	"github.com/stagework/stagework/internal/dial"
	"github.com/stagework/stagework/schemas"
)

// activities receives this worker's attempts from Temporal, and pairs each with the slot that has claimed it.
type activities struct {
	taskQueue string
	// expected holds an expectation by claim id.
	expected sync.Map
}

type expectation struct {
	started   chan activityRun
	forgotten chan struct{}
}

// activityRun is an activity that has started, and lasts until it is ended.
type activityRun chan<- error

// end leaves the activity to the engine if that has taken a report, and otherwise fails it.
func (r activityRun) end(reported bool) {
	switch {
	case r == nil:
	case reported:
		r <- activity.ErrResultPending
	default:
		r <- errors.New("no report has counted; see the item's timeline")
	}
}

func (a *activities) expect(claimID string) <-chan activityRun {
	e := expectation{started: make(chan activityRun), forgotten: make(chan struct{})}
	a.expected.Store(claimID, e)
	return e.started
}

func (a *activities) forget(claimID string) {
	if a == nil {
		return
	}
	if e, ok := a.expected.LoadAndDelete(claimID); ok {
		close(e.(expectation).forgotten)
	}
}

func (a *activities) run(_ context.Context, attempt schemas.Attempt) error {
	if found, ok := a.expected.Load(attempt.ClaimID); ok {
		outcome := make(chan error, 1)
		select {
		case found.(expectation).started <- outcome:
			return <-outcome
		case <-found.(expectation).forgotten:
		}
	}
	return errors.New("the bot is not waiting for this claim")
}

func (w *Worker) startActivities(ctx context.Context, info schemas.Server) (*activities, func(), error) {
	connection, disconnect := w.options.Temporal, func() {}
	if connection == nil {
		var err error
		if connection, err = w.temporalOf(info).Dial(ctx, w.options.Logger); err != nil {
			return nil, nil, fmt.Errorf("%w; a bot that cannot reach it can do without (RESTOnly in Go, or --rest-only)", err)
		}
		disconnect = connection.Close
	}
	a, slots := &activities{taskQueue: info.TaskQueuePrefix + uuid.NewString()}, 0
	for _, p := range w.pools {
		slots += p.slots
	}
	receiver := temporalworker.New(connection, a.taskQueue, temporalworker.Options{
		Identity: w.options.Name, DisableWorkflowWorker: true, DisableRegistrationAliasing: true, WorkerStopTimeout: 2 * time.Second,
		MaxConcurrentActivityTaskPollers: min(slots+1, 8),
	})
	for key := range w.handlers {
		receiver.RegisterActivityWithOptions(a.run, activity.RegisterOptions{Name: key[1], DisableAlreadyRegisteredCheck: true})
	}
	if err := receiver.Start(); err != nil {
		disconnect()
		return nil, nil, fmt.Errorf("poll Temporal: %w", err)
	}
	return a, func() { receiver.Stop(); disconnect() }, nil
}

func (w *Worker) temporalOf(info schemas.Server) dial.Target {
	target := dial.Target{
		Address: cmp.Or(os.Getenv("STAGEWORK_TEMPORAL"), w.locate(info)), Namespace: info.Namespace, TLS: info.TemporalTLS,
		CAFile: os.Getenv("STAGEWORK_TEMPORAL_CA"), CertFile: os.Getenv("STAGEWORK_TEMPORAL_CERT"), KeyFile: os.Getenv("STAGEWORK_TEMPORAL_KEY"),
		Token: os.Getenv("STAGEWORK_TEMPORAL_API_KEY"),
	}
	if info.TemporalEmbedded {
		target.Token = w.api.Token()
	}
	if info.TemporalEmbedded && os.Getenv("STAGEWORK_TEMPORAL") == "" {
		// It may be on another port after a restart.
		target.Locate = func(ctx context.Context) (string, error) {
			info, err := w.api.Server(ctx)
			return w.locate(info), err
		}
	}
	return target
}

func (w *Worker) locate(info schemas.Server) string {
	host, port, _ := net.SplitHostPort(info.Temporal)
	engine, _ := url.Parse(w.api.URL()) // the client has checked it
	return net.JoinHostPort(cmp.Or(host, engine.Hostname()), port)
}
