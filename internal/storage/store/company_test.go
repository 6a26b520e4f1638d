package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// crowdOf holds up a company's first write, so that those which a test adds wait together.
type crowdOf struct {
	t       *testing.T
	store   *Store
	company Company
	shared  atomic.Int64
	letGo   chan struct{}
	writes  sync.WaitGroup
	waiting int
}

func newCrowd(t *testing.T, s *Store) *crowdOf {
	c := &crowdOf{t: t, store: s, letGo: make(chan struct{})}
	c.company = Company{Name: "post", Lock: func(context.Context, *Tx) error { c.shared.Add(1); return nil }}
	begun := make(chan struct{})
	c.writes.Go(func() {
		assert.NoError(t, s.WriteInCompany(t.Context(), c.company, func(*Tx) error { close(begun); <-c.letGo; return nil }))
	})
	<-begun
	return c
}

func (c *crowdOf) add(ctx context.Context, change func(*Tx) error) <-chan error {
	result := make(chan error, 1)
	c.writes.Go(func() { result <- c.store.WriteInCompany(ctx, c.company, change) })
	c.waiting++
	require.Eventually(c.t, func() bool {
		c.store.companies.mu.Lock()
		defer c.store.companies.mu.Unlock()
		return len(c.store.companies.waiting["post"]) == c.waiting
	}, time.Minute, time.Millisecond)
	return result
}

func (c *crowdOf) run() {
	close(c.letGo)
	c.writes.Wait()
}

func TestWritesThatWaitTogetherShareATransactionAndSeeEachOther(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *Store) {
		item := newItem("a")
		add(t, s, item)
		crowd, count := newCrowd(t, s), func(item *stages.Item) { item.Attempts++ }
		for i := range largestCompany + 2 {
			crowd.add(t.Context(), func(tx *Tx) error {
				return errors.Join(adding(t, newItem(strconv.Itoa(i)))(tx), editing(t, item.ID, count)(tx))
			})
		}
		crowd.run()
		require.EqualValues(t, 2, crowd.shared.Load())
		require.Equal(t, largestCompany+2, must(s.Item(t.Context(), item.ID)).Attempts)
		requireCounts(t, s, map[schemas.State]int{schemas.Pending: largestCompany + 3})
	})
}

func TestWhatACompanyKnowsOfALineIsWhatAQueryWouldSay(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *Store) {
		ctx, dice := t.Context(), rand.New(rand.NewPCG(1, 2))
		refs := []schemas.StageRef{{Process: "invoices", Stage: "post"}, {Process: "invoices", Stage: "book"}}
		items := []*stages.Item{newItem("a", ranking(2), tagging("urgent")), newItem("b", ranking(1)), newItem("c")}
		add(t, s, items...)
		move := func(item *stages.Item) {
			states := []schemas.State{schemas.Pending, schemas.Deferred, schemas.Held, schemas.Held}
			item.State, item.Stage = states[dice.IntN(len(states))], refs[dice.IntN(len(refs))].Stage
			item.NextRun = now.Add(time.Duration(2*dice.IntN(2)-1) * time.Hour)
		}
		known := 0
		for range 60 {
			commit(t, s, func(tx *Tx) error {
				require.NoError(t, tx.LookAtLines(ctx, refs))
				querying := tx.Reader
				querying.knownLines = nil
				for range 4 {
					require.NoError(t, editing(t, items[dice.IntN(len(items))].ID, move)(tx))
					pick := Pick{StageRef: refs[dice.IntN(len(refs))], Now: now}
					pick.Tags = []string{"urgent"}[:dice.IntN(2)]
					require.Equal(t, must(querying.Head(ctx, pick)), must(tx.Head(ctx, pick)))
					if id, isKnown := tx.knownHead(pick); isKnown && id != "" {
						known++
					}
				}
				return nil
			})
		}
		require.Positive(t, known)
	})
}

func TestAWriteThatFailsInCompanyFailsAlone(t *testing.T) {
	for name, fail := range map[string]func(*Tx) error{
		"a refusal":   func(*Tx) error { return schemas.ErrNotHeld },
		"a panic":     func(*Tx) error { panic("a bug") },
		"a statement": func(tx *Tx) error { _ = tx.exec(context.Background(), `DELETE FROM nowhere`); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			onBothDatabases(t, func(t *testing.T, s *Store) {
				crowd := newCrowd(t, s)
				before := crowd.add(t.Context(), adding(t, newItem("before")))
				failing := crowd.add(t.Context(), func(tx *Tx) error {
					return errors.Join(adding(t, newItem("failing"))(tx), fail(tx))
				})
				after := crowd.add(t.Context(), adding(t, newItem("after")))
				crowd.run()
				require.NoError(t, <-before)
				require.Error(t, <-failing)
				require.NoError(t, <-after)
				requireCounts(t, s, map[schemas.State]int{schemas.Pending: 2})
			})
		})
	}
}

func TestAWriteWhoseCallerHasGoneWhileItWaitedNeverRuns(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, s *Store) {
		crowd := newCrowd(t, s)
		ctx, cancel := context.WithCancel(t.Context())
		gone := crowd.add(ctx, adding(t, newItem("gone")))
		stays := crowd.add(t.Context(), adding(t, newItem("stays")))
		cancel()
		require.ErrorIs(t, <-gone, context.Canceled)
		crowd.run()
		require.NoError(t, <-stays)
		requireCounts(t, s, map[schemas.State]int{schemas.Pending: 1})
	})
}
