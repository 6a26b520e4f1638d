package insight

import (
	"context"
	"fmt"
	"time"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// EndedSince counts the items of a process that are done or failed, and have come to that since a whole minute.
// It reads no more than most of them. A larger number is from the roll-ups, which also count deleted items.
func (s *Service) EndedSince(
	ctx context.Context, name string, state schemas.State, since time.Time, most int,
) (int, error) {
	if _, err := s.catalog.Latest(ctx, name); err != nil {
		return 0, err
	}
	counted, err := s.store.CountEnded(ctx, name, state, since, most)
	if err != nil {
		return 0, fmt.Errorf("count the items that have ended: %w", err)
	}
	if counted < most {
		return counted, nil
	}
	var counts stages.Counts
	span := []time.Time{since, time.Now().Truncate(time.Minute).Add(time.Minute)}
	if err := s.store.Figures(ctx, name, span, func(entry stages.Entry) { counts.Add(entry.Counts) }); err != nil {
		return 0, fmt.Errorf("read the figures: %w", err)
	}
	// The roll-ups lack older items while an upgrade is under way.
	if state == schemas.Failed {
		return max(counted, counts.Failed), nil
	}
	return max(counted, counts.Done), nil
}
