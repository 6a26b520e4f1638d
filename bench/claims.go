package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/stagework/stagework/internal/lib/times"
	"github.com/stagework/stagework/schemas"
)

// The sizes of the backlogs that a claim must get past.
const few, many = 1000, 100_000

// obstacle is a kind of backlog that a claim cannot have.
type obstacle struct {
	name string
	// process is a process file but for its name. Every imported row is in the way.
	process string
	filter  schemas.ClaimFilter
	// open is an item that the claim can have.
	open schemas.NewItem
}

const taggedProcess = "tags: ['\"other\"']\nstages: [{name: one}]"

var obstacles = []obstacle{
	{"with tags", taggedProcess, schemas.ClaimFilter{Tags: []string{"mine"}}, schemas.NewItem{Tags: []string{"mine"}}},
	{
		"with without_tags",
		taggedProcess,
		schemas.ClaimFilter{WithoutTags: []string{"other"}},
		schemas.NewItem{Tags: []string{"mine"}},
	},
	{
		"behind a busy one_at_a_time value", "stages: [{name: one, lease: 1h, one_at_a_time: data.currency}]",
		schemas.ClaimFilter{}, schemas.NewItem{Data: schemas.Data{"currency": "USD"}},
	},
}

func measureClaims(kind string) {
	s := newSite(kind)
	defer s.remove()
	// backlogs holds the name of each process that has its items, by its file and their number.
	backlogs := map[string]string{}
	backlog := func(file string, items int) string {
		key := fmt.Sprint(file, items)
		if backlogs[key] == "" {
			backlogs[key] = s.newBacklog(fmt.Sprint("backlog-", len(backlogs)), file, items)
			s.claim(backlogs[key], schemas.ClaimFilter{}) // this makes its one_at_a_time value busy
		}
		return backlogs[key]
	}
	for _, o := range obstacles {
		small, large, took := backlog(o.process, few), backlog(o.process, many), samples{}
		for range looks * *rounds {
			for _, name := range []string{small, large} {
				must(s.Add(ctx, name, o.open))
				took.add(name, s.timeClaim(name, o.filter))
			}
		}
		atMost(fmt.Sprintf("%s: claim %s, 100,000 / 1,000", kind, o.name), took.of(large), took.of(small), 2, "ms")
	}
	lost := s.lostLeases(backlog(taggedProcess, many))
	atMost(kind+": leases lost beside claims, searches and a bulk edit / 6", lost, 6, 0, "")
	// The large backlog goes last, since its timers keep the engine busy for long.
	behindFew := s.claimWhenDue(few)
	atMost(kind+": claim as a backlog falls due, 100,000 / 1,000", s.claimWhenDue(many), behindFew, 2, "ms")
}

func (s *site) newBacklog(name, file string, items int) string {
	must(s.Apply(ctx, name, []byte("name: "+name+"\n"+file)))
	s.importInto(name, table(0, items))
	return name
}

func (s *site) claim(process string, filter schemas.ClaimFilter) string {
	ref := schemas.StageRef{Process: process, Stage: "one", ClaimFilter: filter}
	result := must(s.Claim(ctx, schemas.ClaimRequest{Stages: []schemas.StageRef{ref}}))
	if result.Claim == nil {
		panic("no item of " + process + " was granted: " + result.Detail)
	}
	return result.Claim.ID
}

// timeClaim completes an item, and returns the milliseconds that its claim took.
func (s *site) timeClaim(process string, filter schemas.ClaimFilter) float64 {
	var id string
	took := seconds(func() { id = s.claim(process, filter) })
	must(s.Report(ctx, id, schemas.Report{Complete: &schemas.Completion{}}))
	return 1000 * took
}

// claimWhenDue is the mean, since a median would hide the claims that wait for a page of timers.
func (s *site) claimWhenDue(items int) (mean float64) {
	const claims, slowestImportOfOne = 300, 350 * time.Microsecond
	due := time.Now().Add(2*time.Second + time.Duration(items)*slowestImportOfOne).UTC()
	file := fmt.Sprintf("stages: [{name: one, next_run: '%q'}]", due.Format(time.RFC3339Nano))
	name := s.newBacklog(fmt.Sprint("due-", items), file, items)
	if must(s.Stats(ctx, name)).States[schemas.Deferred] != items {
		panic("the backlog fell due before it was imported")
	}
	time.Sleep(time.Until(due) + 500*time.Millisecond)
	for range claims {
		mean += s.timeClaim(name, schemas.ClaimFilter{}) / claims
	}
	return mean
}

// lostLeases has six bots keep leases of a second, while others work on a large backlog as hard as they can.
func (s *site) lostLeases(backlog string) (lost float64) {
	const holders, edited = 6, 5000
	editable := s.newBacklog("edited", taggedProcess, edited)
	name := s.newBacklog("leases", "stages: [{name: one, lease: 1s}]", holders)
	busy, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	repeat := func(pause time.Duration, request func()) {
		running.Go(func() {
			for times.Sleep(busy, pause) {
				request()
			}
		})
	}
	for range holders {
		id := s.claim(name, schemas.ClaimFilter{})
		repeat(time.Second/3, func() { _, _ = s.Heartbeat(ctx, id) })
	}
	inVain := schemas.StageRef{Process: backlog, Stage: "one", ClaimFilter: schemas.ClaimFilter{Tags: []string{"none"}}}
	for range 8 {
		repeat(0, func() { must(s.Claim(ctx, schemas.ClaimRequest{Stages: []schemas.StageRef{inVain}})) })
		repeat(0, func() { s.get("/v1/processes/" + backlog + "/items?q=nowhere") })
	}
	some := &schemas.Filter{State: schemas.List{string(schemas.Pending)}}
	edit := schemas.Edit{Priority: new(1)}
	must(s.Bulk(ctx, editable, schemas.Bulk{Action: schemas.ActionEdit, Filter: some, Edit: edit}))
	lost = float64(holders - must(s.Stats(ctx, name)).States[schemas.Running])
	stop()
	running.Wait()
	return lost
}
