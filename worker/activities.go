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
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/sdk/activity"
	temporalclient "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	temporalworker "go.temporal.io/sdk/worker"

	"github.com/stagework/stagework/internal/lib/times"
	"github.com/stagework/stagework/internal/temporal/dial"
	"github.com/stagework/stagework/schemas"
)

// activities receives this worker's attempts from Temporal, and pairs each with the slot that has claimed it.
type activities struct {
	temporal             temporalclient.Client
	namespace, taskQueue string
	// expected holds an expectation by claim id.
	expected sync.Map
	// arrivals counts the activities that have come.
	arrivals atomic.Int64
	// turnsToAsk spaces all slots' questions about their activities, or those would slow a Temporal that is only busy.
	// A slot that gets no turn in time loses nothing by it: the engine takes its claim back.
	turnsToAsk <-chan time.Time
}

type expectation struct {
	started   chan *activityRun
	forgotten chan struct{}
}

// activityRun is an activity that has started. It lasts until it is ended.
type activityRun struct {
	ctx     context.Context
	outcome chan<- error
}

// errUnreported ends an activity whose attempt has no report that counts.
var errUnreported = temporal.NewApplicationError("no report has counted; see the item's timeline", "unreported")

// end does nothing for a bot that does without Temporal.
func (r *activityRun) end(outcome error) {
	if r != nil {
		r.outcome <- outcome
	}
}

// within gives a handler's context the values of its activity. When it ends is for the lease to say.
func (r *activityRun) within(working context.Context) (_ context.Context, release func()) {
	if r == nil {
		return working, func() {}
	}
	ctx, cancel := context.WithCancelCause(bothValues{Context: context.WithoutCancel(r.ctx), other: working})
	stop := context.AfterFunc(working, func() { cancel(context.Cause(working)) })
	return ctx, func() { stop(); cancel(nil) }
}

// bothValues adds the values of the context that the worker was run with.
type bothValues struct {
	context.Context
	other context.Context
}

func (b bothValues) Value(key any) any {
	if value := b.Context.Value(key); value != nil {
		return value
	}
	return context.WithoutCancel(b.other).Value(key)
}

// outcomeOf is what Temporal's history shows of an attempt. It leaves out the message, which may hold business data.
func outcomeOf(report schemas.Report) error {
	if report.Fail == nil {
		return nil
	}
	errorType := string(cmp.Or(report.Fail.Type, schemas.SystemError))
	return temporal.NewApplicationError(errorType+" error; see the item's timeline", errorType)
}

func (a *activities) expect(claimID string) <-chan *activityRun {
	e := expectation{started: make(chan *activityRun), forgotten: make(chan struct{})}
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

// watchForLoss closes lost if Temporal has handed a claim's activity out, and stop has not been called soon after.
// Then the answer to the poll has died with a server or a connection, and Temporal does not send it again.
func (a *activities) watchForLoss(itemID, claimID string) (lost <-chan struct{}, stop func()) {
	const askEvery, onItsWay = time.Second, 500 * time.Millisecond
	ctx, cancel := context.WithCancel(context.Background())
	isLost := make(chan struct{})
	// Only an activity that has been handed out takes a heartbeat.
	isHandedOut := func() bool {
		select {
		case <-a.turnsToAsk:
		case <-ctx.Done():
			return false
		}
		ctx, cancel := context.WithTimeout(ctx, 2*askEvery)
		defer cancel()
		return a.temporal.RecordActivityHeartbeatByID(ctx, a.namespace, itemID, "", claimID) == nil
	}
	go func() {
		for times.Sleep(ctx, askEvery) {
			if isHandedOut() && times.Sleep(ctx, onItsWay) {
				close(isLost)
				return
			}
		}
	}()
	return isLost, cancel
}

func (a *activities) run(ctx context.Context, attempt schemas.Attempt) error {
	a.arrivals.Add(1)
	if found, ok := a.expected.Load(attempt.ClaimID); ok {
		outcome := make(chan error, 1)
		select {
		case found.(expectation).started <- &activityRun{ctx: ctx, outcome: outcome}:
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
			return nil, nil, fmt.Errorf(
				"%w; a bot that cannot reach it can do without (RESTOnly in Go, or --rest-only)",
				err,
			)
		}
		disconnect = connection.Close
	}
	a := &activities{
		temporal: connection, namespace: info.Namespace, taskQueue: info.TaskQueuePrefix + uuid.NewString(),
		turnsToAsk: time.Tick(100 * time.Millisecond),
	}
	slots := 0
	for _, p := range w.pools {
		slots += p.slots
	}
	receiver := temporalworker.New(connection, a.taskQueue, temporalworker.Options{
		Identity:                         w.options.Name,
		DisableWorkflowWorker:            true,
		DisableRegistrationAliasing:      true,
		WorkerStopTimeout:                2 * time.Second,
		MaxConcurrentActivityTaskPollers: min(slots+1, 8),
	})
	for key := range w.handlers {
		receiver.RegisterActivityWithOptions(
			a.run,
			activity.RegisterOptions{Name: key.stage, DisableAlreadyRegisteredCheck: true},
		)
	}
	if err := receiver.Start(); err != nil {
		disconnect()
		return nil, nil, fmt.Errorf("poll Temporal: %w", err)
	}
	return a, func() { receiver.Stop(); disconnect() }, nil
}

func (w *Worker) temporalOf(info schemas.Server) dial.Target {
	target := dial.Target{
		Address:   cmp.Or(os.Getenv("STAGEWORK_TEMPORAL"), w.locate(info)),
		Namespace: info.Namespace,
		TLS:       info.TemporalTLS,
		CAFile:    os.Getenv("STAGEWORK_TEMPORAL_CA"),
		CertFile:  os.Getenv("STAGEWORK_TEMPORAL_CERT"),
		KeyFile:   os.Getenv("STAGEWORK_TEMPORAL_KEY"),
		Token:     os.Getenv("STAGEWORK_TEMPORAL_API_KEY"),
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
