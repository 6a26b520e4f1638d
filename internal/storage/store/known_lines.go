package store

import (
	"context"
	"slices"

	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// The writes of a company all came before its transaction began. So for them, a stage's line that was empty then
// holds only what they have put there. A bot that follows its item from stage to stage then needs no query for it.

// knownLine is a stage's line as a company has found it.
type knownLine struct {
	hadItems bool
	// added holds the state of each item that the company has left in the line, by id.
	added map[string]schemas.State
}

// LookAtLines notes which of these stages have items in line. It is for [Company.Lock], which changes no item.
func (tx *Tx) LookAtLines(ctx context.Context, refs []schemas.StageRef) error {
	type occupied struct{ Process, Stage string }
	var firsts []fragment
	for _, ref := range refs {
		firsts = append(firsts, bound(
			"SELECT * FROM (SELECT process, stage FROM items"+tx.store.dialect.using(byRank.byFiling)+
				" WHERE process = ? AND stage = ? "+byRank.indexed+" ORDER BY state, filing, rank LIMIT 1) AS part",
			ref.Process, ref.Stage))
	}
	query := union(firsts)
	found, err := list[occupied](ctx, tx.Reader, query.text, query.args...)
	if err != nil {
		return err
	}
	tx.knownLines = map[stageKey]*knownLine{}
	for _, ref := range refs {
		tx.knownLines[stageKey{ref.Process, ref.Stage}] = &knownLine{
			hadItems: slices.Contains(found, occupied{ref.Process, ref.Stage}),
			added:    map[string]schemas.State{},
		}
	}
	return nil
}

// HadItemsInLine is true if [Tx.LookAtLines] has found any at a stage.
func (r Reader) HadItemsInLine(process, stage string) bool {
	line := r.knownLines[stageKey{process, stage}]
	return line != nil && line.hadItems
}

// followLines takes an item out of its former line, and puts it into its new one.
func (tx *Tx) followLines(before, after *stages.Item) {
	if before != nil {
		if line := tx.knownLines[stageKey{before.Process, before.Stage}]; line != nil {
			delete(line.added, before.ID)
		}
	}
	if line := tx.knownLines[stageKey{after.Process, after.Stage}]; line != nil && inLine(after.State) {
		line.added[after.ID] = after.State
	}
}

// knownHead is [Reader.Head] for a line in which there is nothing to choose.
func (r Reader) knownHead(p Pick) (id string, isKnown bool) {
	line := r.knownLines[stageKey{p.Process, p.Stage}]
	isRenamed := len(p.Names) > 1 // so an item may have come over from a line that is still queried
	if line == nil || line.hadItems || len(line.added) > 1 || isRenamed {
		return "", false
	}
	takesAny := p.Key == "" && len(p.Tags)+len(p.WithoutTags) == 0 && !p.FreeGroup
	for id, state := range line.added {
		return id, takesAny && state == schemas.Pending
	}
	return "", true
}
