package engine

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stagework/stagework/internal/access"
	"github.com/stagework/stagework/internal/steps"
	"github.com/stagework/stagework/internal/store"
	"github.com/stagework/stagework/internal/times"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// ImportRequest is a file to import, with all that goes with it.
type ImportRequest struct {
	File  Upload
	Sheet string
	// Set gives fields one value in every row.
	Set   map[string]string
	Nests []Nest
	// Attachments holds the files that the table's `file` columns name, by the text in the cell.
	Attachments map[string]Upload
	DryRun      bool
	// Again imports a file although it has been imported before.
	Again bool
}

// digest is the same for two requests that would add the same rows.
func (r ImportRequest) digest() string {
	parts := []any{r.File.digest, strings.ToLower(r.Sheet)}
	for _, name := range slices.Sorted(maps.Keys(r.Set)) {
		parts = append(parts, name, r.Set[name])
	}
	for _, nest := range r.Nests {
		parts = append(parts, nest.Field, nest.On, nest.File.digest)
	}
	return digestOf(parts...)
}

// Import adds a file's rows, all of them or none. The same file again adds nothing.
func (e *Engine) Import(ctx context.Context, name string, request ImportRequest) (schemas.Import, error) {
	process, err := e.Latest(ctx, name)
	if err != nil {
		return schemas.Import{}, err
	}
	request.File.Name = path.Base(strings.ReplaceAll(request.File.Name, `\`, "/"))
	if len(request.File.Name) > 2*longestName {
		return schemas.Import{}, schemas.ErrTooLarge.Withf("a file's name may have at most %d bytes", 2*longestName)
	}
	digest, caller := request.digest(), access.From(ctx)
	caller.Fingerprint = digestOf(name, digest, request.Again)
	ctx = access.With(ctx, caller)
	if request.DryRun {
		return e.previewImport(ctx, process, request, digest)
	}
	batch := &store.Batch{ID: store.NewID(), Process: name, State: store.BatchOpen, Digest: digest, Owner: e.config.ID, Version: process.Version}
	e.importing.Store(batch.ID, true)
	defer e.importing.Delete(batch.ID)
	if earlier, err := e.openImport(ctx, batch, request.Again); err != nil || earlier != nil {
		return deref(earlier), err
	}
	result, err := e.fillImport(ctx, process, batch.ID, request)
	if err != nil {
		// The drafts are gone before the refusal is sent, so that a corrected file meets none of them.
		if cleanUp := context.WithoutCancel(ctx); e.discard(cleanUp, batch.ID) == nil {
			_ = e.followBatch(cleanUp, batch.ID)
		}
		return schemas.Import{}, err
	}
	return result, e.followBatch(ctx, batch.ID)
}

func deref[T any](value *T) T {
	if value == nil {
		return *new(T)
	}
	return *value
}

// openImport stores a new batch, or returns the result for a file or a request that has come before.
// While the same file is being read by another request, it waits for that.
func (e *Engine) openImport(ctx context.Context, batch *store.Batch, again bool) (*schemas.Import, error) {
	for {
		var (
			earlier *store.Batch
			receipt *store.Receipt
		)
		err := e.stepper.Do(ctx, func(w *steps.Work) (err error) {
			if receipt, err = firstAnswer(ctx, w.Reader); err != nil {
				return err
			} else if receipt != nil {
				earlier, err = w.Batch(ctx, receipt.Answer)
				return err
			}
			if earlier, err = w.BatchByDigest(ctx, batch.Process, batch.Digest); err != nil {
				return err
			}
			if earlier != nil && again && (earlier.State == store.BatchDone || earlier.State == store.BatchWorkedOff) {
				earlier.Digest = ""
				if err, earlier = w.SaveBatch(ctx, earlier), nil; err != nil {
					return err
				}
			}
			if earlier != nil {
				return nil
			}
			return w.SaveBatch(ctx, batch)
		})
		if err != nil || earlier == nil {
			return nil, err
		}
		if err := e.followBatch(ctx, earlier.ID); err != nil {
			return nil, err
		}
		if earlier.State != store.BatchOpen && (!again || receipt != nil) {
			return e.importResult(earlier, receipt == nil)
		}
		if !times.Sleep(ctx, 200*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

func (e *Engine) importResult(batch *store.Batch, repeated bool) (*schemas.Import, error) {
	result := &schemas.Import{}
	err := e.store.Unpack(batch.Result, result)
	if result.Preview = []schemas.Data{}; repeated {
		result.Repeated, result.Added, result.Invalid, result.Duplicates, result.Problems = true, 0, 0, result.Rows, []schemas.RowProblem{}
	}
	return result, err
}

// fillImport stores the rows as drafts, and then commits them all in one step.
func (e *Engine) fillImport(ctx context.Context, process *stages.Process, id string, request ImportRequest) (schemas.Import, error) {
	alive, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		// A large file is surveyed for a while before its first row is stored.
		for times.Sleep(alive, staleAfter/3) {
			_ = e.whileOpen(alive, id, func(*steps.Work, *store.Batch) error { return nil })
		}
	}()
	reading, err := e.readImport(ctx, process, id, request)
	if err != nil {
		return schemas.Import{}, err
	}
	defer reading.close()
	for rows, err := range reading.chunks(ctx) {
		if err == nil {
			err = e.storeRows(ctx, reading, rows)
		}
		if err != nil {
			return schemas.Import{}, err
		}
	}
	result := reading.summary()
	kept := result
	kept.Preview = nil // it is business data, which must go when the items do
	packed, err := e.store.Pack(kept, process.Encrypt)
	if err != nil {
		return result, err
	}
	return result, e.whileOpen(ctx, id, func(w *steps.Work, batch *store.Batch) error {
		batch.State, batch.Result = store.BatchCommitted, packed
		if err := keepAnswer(ctx, w, id); err != nil {
			return err
		}
		return w.Post(ctx, store.Message{Lane: store.LaneBatch, Ref: id, DueAt: store.At(time.Now().Add(steps.SafetyNet))})
	})
}

// whileOpen runs work on an import's locked batch, and saves the batch.
func (e *Engine) whileOpen(ctx context.Context, id string, work func(*steps.Work, *store.Batch) error) error {
	return e.stepper.DoBulk(ctx, func(w *steps.Work) error {
		batch, err := w.LockBatch(ctx, id)
		if err != nil {
			return err
		}
		if batch == nil || batch.State != store.BatchOpen {
			return schemas.ErrUnavailable.Withf("the import stood still for too long and was undone; send it again")
		}
		if err := work(w, batch); err != nil {
			return err
		}
		return w.SaveBatch(ctx, batch)
	})
}

func (e *Engine) storeRows(ctx context.Context, reading *importReading, rows []importRow) error {
	var clashes map[string]store.KeyHolder
	err := e.pastDrafts(ctx, func() error {
		return e.whileOpen(ctx, reading.id, func(w *steps.Work, batch *store.Batch) (err error) {
			items := make([]*schemas.Item, len(rows))
			for i, row := range rows {
				items[i] = row.stored.After
			}
			if clashes, err = w.TakeKeys(ctx, items...); err != nil {
				return err
			}
			var (
				changes  []*store.Change
				existing []string
			)
			for _, row := range rows {
				item := row.stored.After
				if holder, clash := clashes[item.ID]; !clash {
					batch.Include(item.ID)
					changes = append(changes, row.stored)
				} else if holder.State == schemas.Draft && holder.BatchID != batch.ID {
					return steps.KeyTaken(item.Key, holder)
				} else if holder.State != schemas.Draft && holder.State != "" {
					existing = append(existing, holder.ItemID)
				}
			}
			if err := w.NoteDuplicates(ctx, batch.ID, existing); err != nil {
				return err
			}
			if err := w.NoteFields(ctx, batch.Process, reading.firstColumns); err != nil {
				return err
			}
			return w.Save(ctx, changes...)
		})
	})
	for i := 0; err == nil && i < len(rows); i++ {
		holder, clash := clashes[rows[i].stored.After.ID]
		if !clash {
			reading.accept(rows[i])
			continue
		}
		// A holder that is not stored yet, or is a draft, is an earlier row of this file.
		line := 0
		if reading.listsProblems() {
			first, readErr := e.store.Item(ctx, holder.ItemID)
			if readErr == nil && first.ImportID == reading.id {
				line = first.Line
			} else if !errors.Is(readErr, schemas.ErrNotFound) {
				err = readErr
			}
		}
		reading.refuse(rows[i], holder, line)
	}
	return err
}
