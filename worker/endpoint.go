package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// endpointClient uses each connection once: on a reused one that fails, Go would send the request a second time by itself.
var endpointClient = &http.Client{
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSHandshakeTimeout: 30 * time.Second},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// endpoint runs an http stage.
type endpoint struct {
	run      stages.Run
	patience time.Duration
}

func (e endpoint) call(ctx context.Context, a *attempt) schemas.Report {
	var connected atomic.Bool
	ctx, cancel := context.WithTimeout(ctx, e.patience)
	defer cancel()
	request, err := e.request(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}), a)
	if err != nil {
		return failure(schemas.SystemError, "not_sent", err.Error())
	}
	response, err := endpointClient.Do(request)
	if err != nil {
		// The error without its address, which may hold a secret from the environment.
		message := fmt.Sprintf("%s: %v", request.URL.Host, errors.Unwrap(err))
		if connected.Load() {
			return failure(schemas.UnknownError, "unanswered", "no answer from "+message)
		}
		return failure(schemas.SystemError, "unreachable", "cannot reach "+message)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, longestAnswer+1))
	if len(body) > longestAnswer {
		err = errors.New("it is longer than 32 MB")
	}
	// A success may have carried data. Of any other answer the status says enough.
	if err != nil && response.StatusCode/100 == 2 {
		return failure(schemas.UnknownError, "bad_result", fmt.Sprintf("the server answered %s, and its body cannot be read: %v", response.Status, err))
	}
	return reportOfResponse(response, body, a.item)
}

func (e endpoint) request(ctx context.Context, a *attempt) (*http.Request, error) {
	address, err := stages.Expand(e.run.URL, os.LookupEnv)
	body, jsonErr := json.Marshal(a.work())
	if err = cmp.Or(err, jsonErr); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("%s is not a URL", e.run.URL)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", a.claim.IdempotencyKey)
	for name, value := range e.run.Headers {
		if value, err = stages.Expand(value, os.LookupEnv); err != nil {
			return nil, err
		}
		request.Header.Set(name, value)
	}
	return request, nil
}

func reportOfResponse(response *http.Response, body []byte, item schemas.Item) schemas.Report {
	status := response.StatusCode
	if status/100 == 2 {
		completion, err := completionIn(body, item)
		if err != nil {
			completion = &schemas.Completion{} // an answer in the server's own terms
		}
		return schemas.Report{Complete: completion}
	}
	if wait, ok := retryAfter(response); ok && (status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable) {
		deferral := &schemas.Deferral{Until: schemas.Moment("+" + wait.String())}
		deferral.Message = fmt.Sprintf("the server answered %s, and asks for a pause of %s", response.Status, stages.Span(wait))
		return schemas.Report{Defer: deferral}
	}
	var problem struct{ Code, Message, Detail, Error string }
	_ = json.Unmarshal(body, &problem) // what is not there stays empty
	text := strings.ToValidUTF8(strings.TrimSpace(string(body[:min(len(body), longestMessage)])), "")
	code, message := cmp.Or(problem.Code, "http_"+strconv.Itoa(status)), cmp.Or(problem.Message, problem.Detail, problem.Error, text)
	if status == http.StatusUnprocessableEntity {
		return failure(schemas.BusinessError, code, cmp.Or(message, response.Status))
	}
	return failure(schemas.SystemError, code, strings.TrimSuffix(response.Status+": "+message, ": "))
}

func retryAfter(response *http.Response) (time.Duration, bool) {
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Second), true
	}
	at, err := http.ParseTime(header)
	return max(time.Until(at).Round(time.Second), time.Second), err == nil
}
