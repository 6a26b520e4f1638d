package steps

import (
	"context"
	"slices"

	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// NewDraft makes a draft and stores nothing. The seed gives it its parent, import and files.
func NewDraft(process *stages.Process, seed schemas.Item, command schemas.Command) (*store.Change, error) {
	seed.ID, command.Verb = store.NewID(), schemas.VerbDraft
	draft, events, err := stages.Apply(process, seed, command, Now())
	if err != nil {
		return nil, err
	}
	draft.Ledger.Place = process.Place(&draft)
	return &store.Change{After: &draft, Events: events}, nil
}

// Admit returns a new draft as it is once it has been sent on its way.
func Admit(process *stages.Process, draft *store.Change) (*store.Change, error) {
	item, events, err := stages.Apply(process, *draft.After, schemas.Command{Verb: schemas.VerbAdmit}, draft.After.CreatedAt)
	if err != nil {
		return nil, err
	}
	item.Ledger.Place = process.Place(&item)
	return &store.Change{After: &item, Events: append(draft.Events, events...)}, nil
}

// Quiet reports whether a new item can appear without anything else having to happen.
func Quiet(process *stages.Process, change *store.Change) bool {
	state := change.After.State
	return !state.Finished() && state != schemas.Waiting && len(hooksFor(process, change)) == 0
}

// Add stores a new item that has been admitted.
func (w *Work) Add(ctx context.Context, process *stages.Process, change *store.Change) error {
	if err := w.takeKey(ctx, change.After); err != nil {
		return err
	}
	draft := &store.Change{Before: &schemas.Item{State: schemas.Draft, Ledger: schemas.Ledger{Place: change.After.Ledger.Place}}, After: change.After, Events: change.Events}
	if err := w.follow(ctx, process, draft); err != nil {
		return err
	}
	w.saved = append(w.saved, draft)
	return w.Save(ctx, change)
}

// ExpectedFields is what a process wants of a table: its key too, and nothing that comes from elsewhere.
func ExpectedFields(process *stages.Process, elsewhere []string) []schemas.Field {
	fields := slices.Clone(process.Fields)
	for _, name := range process.Key {
		if _, declared := process.Field(name); !declared {
			fields = append(fields, schemas.Field{Name: name})
		}
	}
	for i, field := range fields {
		fields[i].Required = (field.Required || slices.Contains(process.Key, field.Name)) && !slices.Contains(elsewhere, field.Name)
	}
	return fields
}
