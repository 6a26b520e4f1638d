package store

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/stagework/stagework/schemas"
)

// largestCompany bounds how long one transaction keeps its locks.
const largestCompany = 32

// Company names writes that want the same locks, and so could only run one after another.
// Those that wait together share one transaction: its locks, its changes to the counters and its commit.
// None of them may add or remove a version of a process, or change an item other than by [Tx.Save].
type Company struct {
	Name string
	// Lock takes those locks in a fixed order. Each write would take only some, in an order that could deadlock.
	Lock func(context.Context, *Tx) error
}

// companies holds the writes that wait, by their company's name. A name is there while its writes are being run.
type companies struct {
	mu      sync.Mutex
	waiting map[string][]*write
}

// WriteInCompany is [Store.Write] for a change that may share its transaction. No other's failure makes it fail.
func (s *Store) WriteInCompany(ctx context.Context, company Company, change func(*Tx) error) error {
	return s.rightOfWay.urgent(func() error {
		w := &write{change: change, result: make(chan error, 1)}
		if isFirst := s.companies.join(company.Name, w); isFirst {
			go s.runCompany(company)
		}
		select {
		case err := <-w.result:
			return s.noteWrite(err)
		case <-ctx.Done():
			if s.companies.leave(company.Name, w) {
				return ctx.Err()
			}
			return s.noteWrite(<-w.result)
		}
	})
}

// runCompany goes on until no write waits.
func (s *Store) runCompany(company Company) {
	for {
		writes := s.companies.take(company.Name)
		if len(writes) == 0 {
			return
		}
		s.writeTogether(context.Background(), company, writes)
	}
}

// writeTogether tries the writes in one transaction. If one refuses or fails, each gets its own.
func (s *Store) writeTogether(ctx context.Context, company Company, writes []*write) {
	if len(writes) == 1 {
		writes[0].result <- s.write(ctx, writes[0].change, false)
		return
	}
	allHaveRun := false
	err := s.write(ctx, func(tx *Tx) error {
		err := tx.runAll(ctx, company, writes)
		allHaveRun = err == nil
		return err
	}, false)
	// A commit whose answer is lost may have counted, so its writes must not run again.
	mayHaveCounted := allHaveRun && errors.Is(err, schemas.ErrUnavailable)
	for _, w := range writes {
		if err == nil || mayHaveCounted {
			w.result <- err
		} else {
			go func() { w.result <- s.write(ctx, w.change, false) }()
		}
	}
}

func (tx *Tx) runAll(ctx context.Context, company Company, writes []*write) error {
	// All these writes came before the transaction began, so one look at a process serves them all.
	tx.knownVersions = map[string]int{}
	if err := company.Lock(ctx, tx); err != nil {
		return err
	}
	for _, w := range writes {
		if err := w.change(tx); err != nil {
			return err
		}
	}
	return nil
}

func (c *companies) join(name string, w *write) (isFirst bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting == nil {
		c.waiting = map[string][]*write{}
	}
	others, isRunning := c.waiting[name]
	c.waiting[name] = append(others, w)
	return !isRunning
}

// leave reports whether the write still waited, and so will never run.
func (c *companies) leave(name string, w *write) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.Index(c.waiting[name], w)
	if at >= 0 {
		c.waiting[name] = slices.Delete(c.waiting[name], at, at+1)
	}
	return at >= 0
}

// take returns the next writes to run. If there are none, the next to join is the first.
func (c *companies) take(name string) []*write {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiting := c.waiting[name]
	if len(waiting) == 0 {
		delete(c.waiting, name)
		return nil
	}
	count := min(len(waiting), largestCompany)
	c.waiting[name] = waiting[count:]
	return waiting[:count]
}
