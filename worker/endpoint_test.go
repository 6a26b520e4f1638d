package worker_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/worker"
)

func callEndpoint(t *testing.T, address string) string {
	b := newBench(t, fmt.Sprintf("run: {http: %q}", address), worker.Options{})
	record := b.add(nil)
	require.Equal(t, []string{"post"}, worker.HandleProcess(b.Worker, b.process, ""))
	require.NoError(t, b.Run(t.Context()))
	return outcomeOf(record)
}

func TestAServersAnswerIsTheOutcome(t *testing.T) {
	const hangUp = 0
	for name, tt := range map[string]struct {
		status                 int
		retryAfter, body, want string
	}{
		"the body of complete": {200, "", `{"data": {"ref": 9007199254740993}}`, `completed {"amount":10.10,"ref":9007199254740993}`},
		"any other success":    {201, "", `{"data": {"ref": 1}, "ok": true}`, `completed {"amount":10.10}`},
		"a rejection":          {422, "", `{"code": "closed", "detail": "no such account"}`, "business closed: no such account"},
		"a pause":              {429, "60", "", "deferred"},
		"an outage":            {503, "", "down", "system http_503: 503 Service Unavailable: down"},
		"a redirect":           {307, "", "", "system http_307"},
		"no answer":            {hangUp, "", "", "unknown unanswered"},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				var work schemas.Work
				assert.NoError(t, json.NewDecoder(r.Body).Decode(&work))
				assert.Equal(t, work.ID+":post:1", r.Header.Get("Idempotency-Key"))
				if tt.status == hangUp {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Retry-After", tt.retryAfter)
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(tt.status)
				_, _ = io.WriteString(w, tt.body)
			}))
			defer server.Close()
			require.Contains(t, callEndpoint(t, server.URL), tt.want)
			require.EqualValues(t, 1, requests.Load())
		})
	}
}

func TestASuccessThatCannotBeReadIsAnUnknownOutcome(t *testing.T) {
	const longest = 32 << 20
	for name, tt := range map[string]struct {
		status, promised, sent int
		want                   string
	}{
		"it breaks off":        {200, 100, 10, "unknown bad_result: the server answered 200 OK, and its body cannot be read: unexpected EOF"},
		"it is past the limit": {200, longest + 1, longest + 1, "unknown bad_result: the server answered 200 OK, and its body cannot be read: it is longer than 32 MB"},
		"it is at the limit":   {200, longest, longest, "completed"},
		"a rejection stands":   {422, 100, 0, "business http_422"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", strconv.Itoa(tt.promised))
				w.WriteHeader(tt.status)
				_, _ = w.Write(make([]byte, tt.sent))
			}))
			defer server.Close()
			require.Contains(t, callEndpoint(t, server.URL), tt.want)
		})
	}
}

func TestAServerThatGotNoRequestLeavesNoDoubt(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler()) // whose certificate the worker does not trust
	defer server.Close()
	outcome := callEndpoint(t, server.URL+"/?key=secret")
	require.Contains(t, outcome, "system unreachable")
	require.NotContains(t, outcome, "secret")
}
