package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/schemas"
)

func TestARepeatThatOverlapsItsFirstCopyGetsTheSameAnswer(t *testing.T) {
	onBothDatabases(t, func(u *user) {
		p := u.apply("key: n\nstages: [{name: work}]")
		together := func(path, body, key string) {
			var copies sync.WaitGroup
			for range 6 {
				copies.Go(func() {
					response, answer := u.request(http.MethodPost, path, body, "Idempotency-Key", p+key)
					assert.Less(u.t, response.StatusCode, 300, answer)
				})
			}
			copies.Wait()
		}
		for n := range 10 {
			together("PROCESS/items", fmt.Sprintf(`{"data": {"n": "%d"}}`, n), fmt.Sprint("add", n))
		}
		for _, item := range u.list(schemas.Filter{}) {
			together("/v1/items/"+item.ID+"/cancel", ``, item.ID)
		}
		require.Equal(u.t, 10, u.stats().States[schemas.Cancelled])
	})
}

func TestNoClaimIsGrantedOnceAPauseOfTheProcessHasReturned(t *testing.T) {
	onBothDatabases(t, func(u *user) {
		p := u.apply("stages: [{name: first}, {name: work, lease: 1h}]")
		u.upload("rows.csv", numberedRows(60))
		for range 60 {
			u.report(u.claim("first"), "complete", ``)
		}
		for round := range 10 {
			if round == 3 { // from here on, only the items' own version has the stage
				u.reapply("stages: [{name: first}]")
			}
			var bots sync.WaitGroup
			for range 6 {
				bots.Go(func() { u.ask("work", ``) })
			}
			running := got(u.api.Pause(u.t.Context(), p, "", ""))(u.t).States[schemas.Running]
			bots.Wait()
			require.Equal(u.t, running, got(u.api.Resume(u.t.Context(), p, ""))(u.t).States[schemas.Running])
		}
	})
}

func TestANewVersionDuringAnImportAdmitsNoRowTwice(t *testing.T) {
	u := atSharedEngine(t)
	const stages = "stages: [{name: count, run: pass, set: {times: '(data.times ?? 0) + 1'}}, {name: work}]\n"
	p := u.apply(stages)
	got(u.api.Pause(t.Context(), p, "", ""))(t)
	var importing sync.WaitGroup
	importing.Go(func() { u.upload("rows.csv", numberedRows(6000)) })
	u.until("rows are coming", func() bool { return u.stats().Total+u.stats().States[schemas.Draft] > 0 })
	u.reapply(stages + "fields: {note: {type: text, display: true}}")
	importing.Wait()
	items := u.list(schemas.Filter{})
	require.Len(t, items, 6000)
	for _, item := range items {
		require.Equal(t, "1", fmt.Sprint(item.Data["times"]), item.Line)
	}
}

func TestALateReportLeavesItsItemInTheSearch(t *testing.T) {
	u := atSharedEngine(t)
	u.apply("key: n\nstages: [{name: work}]")
	item, claim := u.add(`{"data": {"n": "needle"}}`), u.claim("work")
	u.act(item.ID, "cancel", `{"force": true}`)
	u.refused(http.StatusConflict, "not_held", http.MethodPost, "/v1/claims/"+claim.Claim.ID+"/complete", ``)
	require.Len(t, u.events(item.ID, schemas.EventRefused), 1)
	require.Len(t, u.list(schemas.Filter{Q: "needle"}), 1)
}
