package engine

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/stagework/stagework/internal/times"
)

// every repeats a task. It logs a failure when it begins and when it ends, not each time.
func (e *Engine) every(ctx context.Context, period time.Duration, what string, task func(context.Context) error) {
	e.loops.Go(func() {
		for failing := false; ; {
			err := guarded(func() error { return task(ctx) })
			switch {
			case ctx.Err() != nil:
				return
			case err != nil && !failing:
				e.log.Warn("cannot "+what+"; will keep trying", "error", err)
			case err == nil && failing:
				e.log.Info("can " + what + " again")
			}
			if failing = err != nil; !times.Sleep(ctx, period) {
				return
			}
		}
	})
}

// guarded keeps a bug that one file or item meets from taking the engine down.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
