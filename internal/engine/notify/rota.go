package notify

import (
	"maps"
	"slices"
	"sync"

	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
)

// stillPerLook is how many of the processes that stand still one look asks about.
const stillPerLook = 10

// rota has the processes take turns whose ready items are as at the last look. To ask why a stage stands takes
// several queries, so an idle engine's cost would otherwise grow with its processes.
type rota struct {
	mu       sync.Mutex
	counters map[string][]store.Counter
	// last is the last process that had its turn.
	last string
}

// passOver returns the processes whose turn it is not. It takes the waiting counters, by process.
func (r *rota) passOver(counters map[string][]store.Counter) map[string]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	var still []string
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		if slices.ContainsFunc(counters[name], isReady) && slices.Equal(counters[name], r.counters[name]) {
			still = append(still, name)
		}
	}
	r.counters = counters

	next, isStill := slices.BinarySearch(still, r.last)
	if isStill {
		next++
	}
	passed := map[string]bool{}
	for place, name := range slices.Concat(still[next:], still[:next]) {
		if place < stillPerLook {
			r.last = name
		} else {
			passed[name] = true
		}
	}
	return passed
}

func isReady(c store.Counter) bool { return c.State == schemas.Pending }
