package store

import (
	"context"
	"errors"
	"iter"

	"github.com/stagework/stagework/schemas"
)

const streamPage = 500

// Pages yields all of a query's items, a page at a time. It holds no transaction between pages, and
// reads and decodes ahead while the caller works.
func (s *Store) Pages(ctx context.Context, q Query) iter.Seq2[[]schemas.Item, error] {
	type page struct {
		items []schemas.Item
		err   error
	}
	return func(yield func([]schemas.Item, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		pages := make(chan chan page, 2)
		go func() {
			defer close(pages)
			for more := true; more; {
				query, args, err := s.selecting(ctx, readColumns, q, streamPage)
				var raws []rawItem
				if err == nil {
					raws, err = s.rawItems(ctx, query, args...)
				}
				if more = err == nil && len(raws) == streamPage; more {
					q.After = raws[len(raws)-1].id
				}
				decoded := make(chan page, 1)
				go func() {
					items, decodeErr := s.decodeAll(raws)
					decoded <- page{items, errors.Join(err, decodeErr)}
				}()
				select {
				case pages <- decoded:
				case <-ctx.Done():
					return
				}
			}
		}()
		for decoded := range pages {
			if next := <-decoded; (len(next.items) > 0 || next.err != nil) && (!yield(next.items, next.err) || next.err != nil) {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(nil, err)
		}
	}
}
