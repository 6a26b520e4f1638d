package insight

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// ListTotals sums the `total` fields of the items that a filter picks. It reads them all.
func (s *Service) ListTotals(ctx context.Context, name string, filter schemas.Filter) (schemas.ListTotals, error) {
	process, query, err := s.view.WholeQuery(ctx, name, filter)
	if err != nil {
		return schemas.ListTotals{}, err
	}
	result := schemas.ListTotals{Totals: map[string]json.Number{}}
	var sums stages.Sums
	for items, err := range s.store.Pages(ctx, query) {
		if err != nil {
			return schemas.ListTotals{}, fmt.Errorf("read the items to sum: %w", err)
		}
		for i := range items {
			own, err := s.catalog.ReadVersion(ctx, s.store.Reader, name, items[i].Version)
			if err != nil {
				return schemas.ListTotals{}, err
			}
			sums.Add(stages.SumsOf(process, own, &items[i]))
		}
		result.Items += len(items)
	}
	for _, field := range process.SummedFields() {
		result.Totals[field] = sums.Of(field)
		result.Unsummed += sums.Unsummed(field)
	}
	return result, nil
}

// PicksAtMost reports whether a filter picks no more than so many items. It reads no more of them than that.
// It is false while a search could miss items, since [Service.ListTotals] then refuses.
func (s *Service) PicksAtMost(ctx context.Context, name string, filter schemas.Filter, most int) (bool, error) {
	_, query, err := s.view.Query(ctx, name, filter)
	if err != nil || query.Plan.Unfinished {
		return false, err
	}
	ids, err := s.store.ListIDs(ctx, query, most+1)
	return len(ids) <= most, err
}
