package insight_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/testing/rig"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

func TestManyEndedItemsAreCountedAsFewAre(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Apply("invoices", `stages: [{name: post}]`)
		r.AddMany(8, "invoices", nil)
		var failed string
		for range 4 {
			r.Work("invoices", "post", rig.Completed)
			failed = r.Work("invoices", "post", refusal("no"))
		}
		r.Give(failed, stages.Restart{})
		hourAgo := time.Now().Add(-time.Hour).Truncate(time.Minute)
		for state, want := range map[schemas.State]int{schemas.Done: 4, schemas.Failed: 3} {
			for _, most := range []int{2, 100} {
				require.Equal(t, want, rig.Must(newService(r, "").EndedSince(r.Ctx, "invoices", state, hourAgo, most)))
			}
		}
	})
}
