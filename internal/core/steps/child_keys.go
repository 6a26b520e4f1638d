package steps

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/stages"
)

// takeChildKeys takes the keys of all children or of none. It returns their twins, by the children's ids.
func (tx *Tx) takeChildKeys(
	ctx context.Context, batchID string, drafts []*store.Change,
) (map[string]*stages.Twin, error) {
	finds, refusal := tx.takeKeysByProcess(ctx, drafts)
	if refusal != nil && !Refusal(refusal) {
		return nil, refusal
	}
	isSibling := map[string]bool{}
	for _, draft := range drafts {
		isSibling[draft.After.ID] = true
	}
	twins := map[string]*stages.Twin{}
	for _, draft := range drafts {
		find := finds[draft.After.ID]
		switch holder := find.Holder; {
		case find.Kinship == stages.OtherKey:
		case find.Kinship == stages.TwinKey:
			twins[draft.After.ID] = twinOf(find)
		case holder.BatchID == batchID || isSibling[holder.ItemID]:
			refusal = cmp.Or(refusal, stages.ChildrenShareKey(draft.After.Key))
		default:
			latest, err := tx.Latest(ctx, draft.After.Process)
			if err != nil {
				return nil, err
			}
			tx.offerLater(latest, draft, holder)
			refusal = cmp.Or(refusal, KeyTaken(draft.After.Key, holder))
		}
	}
	if refusal == nil {
		return twins, nil
	}
	for _, draft := range drafts {
		if err := tx.rows.FreeKey(ctx, draft.After); err != nil {
			return nil, err
		}
	}
	return nil, refusal
}

func (tx *Tx) takeKeysByProcess(ctx context.Context, drafts []*store.Change) (map[string]store.KeyFind, error) {
	byProcess, all := map[string][]*stages.Item{}, map[string]store.KeyFind{}
	for _, draft := range drafts {
		byProcess[draft.After.Process] = append(byProcess[draft.After.Process], draft.After)
	}
	for _, name := range slices.Sorted(maps.Keys(byProcess)) {
		latest, err := tx.Latest(ctx, name)
		if err != nil {
			return nil, err
		}
		finds, err := tx.rows.TakeKeys(ctx, latest, byProcess[name]...)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, finds)
	}
	return all, nil
}
