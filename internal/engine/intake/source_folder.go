package intake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/lib/hotfolder"
	"github.com/stagework/stagework/internal/lib/tasks"
	"github.com/stagework/stagework/internal/lib/values"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// retryFileAfter is the shortest pause for a file that could not be read, added or moved.
const retryFileAfter = 5 * time.Second

// folderInlet takes the files of a folder.
type folderInlet struct {
	*Watcher
	path string
	// earlier and later are this engine's other folders. The earlier ones have the first pick.
	earlier, later []*folderInlet
	// found is the folder at the last look, or nil. The others read it, so that a share that hangs holds up none.
	found atomic.Pointer[fs.FileInfo]

	seen      hotfolder.Settling
	postponed map[string]postponement
	// interval is the time between two looks.
	interval time.Duration
}

// postponement is why a settled file is still in the folder.
type postponement struct {
	until   time.Time
	problem string
	// named is the files that its rows name.
	named *hotfolder.Settling
}

func newFolderInlet(w *Watcher, earlier []*Watcher) *folderInlet {
	f := &folderInlet{Watcher: w, path: w.local.Path(w.given.Folder), interval: time.Second}
	f.noteFolder()
	for _, watcher := range earlier {
		if other, isFolder := watcher.inlet.(*folderInlet); isFolder {
			f.earlier = append(f.earlier, other)
			other.later = append(other.later, f)
		}
	}
	return f
}

func (f *folderInlet) noteFolder() {
	if info, err := os.Stat(f.path); err == nil {
		f.found.Store(&info)
	} else {
		f.found.Store(nil)
	}
}

// sharesFolder also knows a folder under another name, as behind a link.
func (f *folderInlet) sharesFolder(other *folderInlet) bool {
	if f.path == other.path {
		return true
	}
	mine, theirs := f.found.Load(), other.found.Load()
	return mine != nil && theirs != nil && os.SameFile(*mine, *theirs)
}

func (f *folderInlet) pause(error) time.Duration { return f.interval }

func (f *folderInlet) close() {}

func (f *folderInlet) look(ctx context.Context, source *stages.Source) error {
	f.noteFolder()
	folder, err := hotfolder.Open(f.path)
	if err != nil {
		return fmt.Errorf("cannot open the folder: %w", err)
	}
	defer folder.Close()
	files, look, err := f.list(ctx, folder, source)
	if err != nil {
		return err
	}
	ready := f.ready(files, source.Settle)
	look.Problem = f.firstProblem(files)
	if len(ready) == 0 {
		return f.tell(ctx, look)
	}
	return f.whileHeld(ctx, func(ctx context.Context) error {
		for _, file := range ready {
			if err := f.tellProgress(ctx, look); err != nil {
				return err
			}
			if f.tryFile(ctx, folder, file) {
				look.Waiting--
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
		look.Problem = f.firstProblem(files)
		return f.tell(ctx, look)
	})
}

// list returns the files that are for this source, and counts them and those that are for none.
func (f *folderInlet) list(
	ctx context.Context, folder *hotfolder.Folder, source *stages.Source,
) ([]fs.FileInfo, store.Look, error) {
	before, beforeErr := f.sourcesHere(ctx, f.earlier)
	after, afterErr := f.sourcesHere(ctx, f.later)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, store.Look{}, err
	}
	neighbours := slices.Concat(before, after)
	began, forNeighbours := time.Now(), 0
	files, others, err := folder.List(func(name string) bool {
		matches := func(source *stages.Source) bool { return source.Matches(name) }
		if matches(source) && !slices.ContainsFunc(before, matches) {
			return true
		}
		if slices.ContainsFunc(neighbours, matches) {
			forNeighbours++
		}
		return false
	})
	if err != nil {
		return nil, store.Look{}, fmt.Errorf("cannot read the folder: %w", err)
	}
	// However full or slow a folder is, listing it takes a small share of the time.
	f.interval = min(max(min(source.Settle/4, 2*time.Second), 10*time.Since(began)), tellEvery)
	return files, store.Look{Waiting: len(files), PassedOver: others - forNeighbours}, nil
}

// sourcesHere returns the sources of those others that still watch this folder.
func (f *folderInlet) sourcesHere(ctx context.Context, others []*folderInlet) (sources []*stages.Source, err error) {
	for _, other := range others {
		if !f.sharesFolder(other) {
			continue
		}
		_, source, err := other.latest(ctx)
		if err == nil {
			sources = append(sources, source)
		} else if !errors.Is(err, errDropped) {
			return nil, err
		}
	}
	return sources, nil
}

// ready picks the files whose time has come, and forgets those that have gone or changed.
func (f *folderInlet) ready(files []fs.FileInfo, settle time.Duration) (ready []fs.FileInfo) {
	now, postponed := time.Now(), map[string]postponement{}
	for _, file := range files {
		if f.seen.StillFor(file.Name(), file, now) < settle {
			continue
		}
		earlier, wasPostponed := f.postponed[file.Name()]
		if wasPostponed {
			postponed[file.Name()] = earlier
		}
		if !now.Before(earlier.until) {
			ready = append(ready, file)
		}
	}
	f.seen.Forget(now)
	f.postponed = postponed
	return ready
}

func (f *folderInlet) firstProblem(files []fs.FileInfo) string {
	for _, file := range files {
		if problem := f.postponed[file.Name()].problem; problem != "" {
			return problem
		}
	}
	return ""
}

// tryFile reports whether the file has left the folder. One that cannot holds up no other.
func (f *folderInlet) tryFile(ctx context.Context, folder *hotfolder.Folder, file fs.FileInfo) bool {
	next := postponement{named: f.postponed[file.Name()].named}
	if next.named == nil {
		next.named = &hotfolder.Settling{}
	}
	delete(f.postponed, file.Name())
	began := time.Now()
	process, source, err := f.latest(ctx)
	if err == nil {
		named := namedFiles{
			place: f.intake.place, process: process, folder: f.path, settle: source.Settle, seen: next.named,
			needsAll: true,
		}
		err = tasks.Guarded(func() error { return f.takeFile(ctx, folder, file, source, named) })
	}
	switch {
	case err == nil || errors.Is(err, hotfolder.ErrChanged) || errors.Is(err, errDropped):
		return err == nil
	case errors.Is(err, errUnsettled):
		next.until = time.Now().Add(source.Settle)
	default:
		next.until = time.Now().Add(max(retryFileAfter, 10*time.Since(began)))
		next.problem = fmt.Sprintf("%s: %v", file.Name(), err)
	}
	f.postponed[file.Name()] = next
	return false
}

// takeFile moves a file only once its outcome is committed. After a crash in between, it is met again.
func (f *folderInlet) takeFile(
	ctx context.Context, folder *hotfolder.Folder, file fs.FileInfo, source *stages.Source, named namedFiles,
) error {
	spool, err := f.intake.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	var in incoming
	in.file, err = spoolListed(spool, folder, file, source)
	if err == nil && source.As == "" {
		in.beside, err = named.spool(spool, in.file)
	}
	if steps.FinalRefusal(err) {
		in.refusal = err
	} else if err != nil {
		return err
	}
	if err := folder.Check(file); err != nil {
		return err
	}
	in.id = values.Digest(f.id, file.Name(), file.ModTime().UnixNano(), in.file.digest)
	arrival, err := f.take(ctx, in)
	if err != nil {
		return err
	}
	if arrival.Refused {
		err = folder.Refuse(file, arrival.Detail+"\n")
	} else {
		err = folder.Take(file)
	}
	if err != nil {
		return fmt.Errorf("it has been dealt with, but cannot be moved: %w", err)
	}
	return nil
}

// spoolListed does not read a file that is too large.
func spoolListed(spool *Spool, folder *hotfolder.Folder, file fs.FileInfo, source *stages.Source) (Upload, error) {
	unread := Upload{Name: properName(file.Name())}
	if source.As != "" && file.Size() > schemas.MaxFileBytes {
		return unread, errAttachmentTooLarge
	}
	if file.Size() > schemas.MaxImportBytes {
		return unread, errImportTooLarge
	}
	content, err := folder.Read(file)
	if err != nil {
		return unread, fmt.Errorf("it cannot be read: %w", err)
	}
	defer func() { _ = content.Close() }()
	return spool.Add(unread.Name, content)
}
