package workflows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/stagework/stagework/schemas"
)

type openAttempt struct {
	claimID string
	plain   bool
	// result is nil once the activity has ended. The attempt stays, so that it is not started again.
	result workflow.Future
	cancel workflow.CancelFunc
}

// followAttempt starts the activity that the item's claim needs, and lets go of one whose claim has ended.
func (r *itemRun) followAttempt() {
	wanted := r.position.Attempt
	if r.attempt != nil && (wanted == nil || wanted.ClaimID != r.attempt.claimID) {
		if r.attempt.result != nil {
			r.attempt.cancel()
		}
		r.attempt = nil
	}
	if wanted == nil || r.attempt != nil {
		return
	}
	ctx, cancel := workflow.WithCancel(workflow.WithActivityOptions(r.ctx, workflow.ActivityOptions{
		ActivityID: wanted.ClaimID, TaskQueue: wanted.TaskQueue, Summary: fmt.Sprintf("attempt %d", wanted.Number),
		ScheduleToStartTimeout: wanted.StartWithin, StartToCloseTimeout: wanted.Timeout, HeartbeatTimeout: wanted.Heartbeat,
		// The rules count attempts. A retry goes back to the queue, where any bot can take it.
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	}))
	var input any = wanted.Attempt
	if wanted.Work != nil {
		input = wanted.Work
	}
	r.attempt = &openAttempt{
		claimID: wanted.ClaimID, plain: wanted.Work != nil, cancel: cancel, result: workflow.ExecuteActivity(ctx, wanted.Activity, input),
	}
}

// attemptEnded passes on what only Temporal knows. Our own bots have put their report in the database,
// so nothing that an activity's answer says can speak for them.
func (r *itemRun) attemptEnded(ended workflow.Future) {
	var (
		result  json.RawMessage
		timeout *temporal.TimeoutError
	)
	err := ended.Get(r.ctx, &result)
	r.attempt.result, r.next.ClaimID = nil, r.attempt.claimID
	switch {
	case errors.As(err, &timeout) && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START:
		r.next.Report = &schemas.Report{Unlock: &schemas.Unlock{Message: "no worker started the activity"}}
	case r.attempt.plain:
		r.next.Report = plainReport(result, err)
	}
}

func plainReport(result json.RawMessage, err error) *schemas.Report {
	fault := func(errorType schemas.ErrorType, code, message string) *schemas.Report {
		return &schemas.Report{Fail: &schemas.Fault{Type: errorType, Code: code, Checkpoint: schemas.Checkpoint{Message: message}}}
	}
	var (
		failure  *temporal.ApplicationError
		panicked *temporal.PanicError
	)
	switch {
	case errors.As(err, &panicked):
		return fault(schemas.SystemError, "panic", panicked.Error())
	case errors.As(err, &failure) && (failure.NonRetryable() || strings.HasPrefix(strings.ToLower(failure.Type()), "business")):
		return fault(schemas.BusinessError, failure.Type(), failure.Message())
	case errors.As(err, &failure):
		return fault(schemas.SystemError, failure.Type(), failure.Message())
	case err != nil:
		return fault(schemas.UnknownError, "timeout", "the activity's worker did not answer in time")
	}
	completion := &schemas.Completion{}
	if !bytes.HasPrefix(result, []byte("{")) {
		return &schemas.Report{Complete: completion}
	}
	if err := json.Unmarshal(result, completion); err != nil {
		return fault(schemas.UnknownError, "bad_result", "the activity's result is not the body of complete: "+err.Error())
	}
	return &schemas.Report{Complete: completion}
}
