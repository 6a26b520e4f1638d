package intake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stagework/stagework/internal/core/access"
	"github.com/stagework/stagework/internal/core/steps"
	"github.com/stagework/stagework/internal/lib/hotfolder"
	"github.com/stagework/stagework/internal/lib/tabular"
	"github.com/stagework/stagework/internal/lib/times"
	"github.com/stagework/stagework/internal/storage/store"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

const (
	// longestWait is how long a run waits for a file that keeps changing.
	longestWait   = 10 * time.Minute
	shownProblems = 5
)

// lacksForImport says why this engine cannot do a schedule's import, or is nil.
func (s *Service) lacksForImport(run occurrence) error {
	_, err := s.patternOf(run)
	return err
}

// patternOf returns the pattern of a schedule's files on this machine, if their folder is there.
func (s *Service) patternOf(run occurrence) (string, error) {
	local, found := s.catalog.Local(run.Process)
	if !found || scheduleIn(local.Process, run.Schedule) == nil {
		return "", schemas.ErrForbidden.Withf("an engine imports files only for a process file that it read " +
			"from its own disk; name the file to `stagework serve`")
	}
	pattern := scheduleIn(local.Process, run.Schedule).Import
	folder := filepath.Dir(pattern)
	for strings.ContainsAny(folder, "*?[") && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	if _, err := os.Stat(local.Path(folder)); err != nil {
		return "", schemas.ErrNotFound.Withf("cannot open the folder: %v", err)
	}
	// The name of the process's own folder is no pattern.
	local.Folder = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(local.Folder)
	return local.Path(pattern), nil
}

// importMatches imports each matching file once it has settled. It leaves to the next run what settles only then.
func (s *Service) importMatches(ctx context.Context, run occurrence, schedule *stages.Schedule) (string, error) {
	pattern, err := s.patternOf(run)
	if err != nil {
		return "", err
	}
	release, err := s.turns.Take(ctx, run.Schedule)
	if err != nil {
		return "", err
	}
	defer release()
	if err := checkOverlap(ctx, s.store.Reader, run, schedule); err != nil {
		return "", err
	}
	seen, _ := s.settling.LoadOrStore(run.Schedule, &hotfolder.Settling{})
	files := scheduledFiles{intake: s, run: run, schedule: schedule, seen: seen.(*hotfolder.Settling)}
	began, nextRun := time.Now(), schedule.Next(run.At)
	defer files.seen.Forget(began)

	files.waiting, _ = filepath.Glob(pattern) // the parser has checked the pattern
	for {
		if err := files.importSettled(access.With(ctx, scheduleCaller)); err != nil {
			return "", err
		}
		nextRunIsSooner := !nextRun.IsZero() && time.Until(nextRun) < schedule.Settle
		if len(files.waiting) == 0 || nextRunIsSooner {
			return files.outcome()
		}
		if time.Since(began) > longestWait+schedule.Settle {
			files.problems = append(files.problems, filepath.Base(files.waiting[0])+" is still being written")
			return files.outcome()
		}
		if !times.Sleep(ctx, schedule.Settle) {
			return "", ctx.Err()
		}
	}
}

// scheduledFiles is the files of one run.
type scheduledFiles struct {
	intake   *Service
	run      occurrence
	schedule *stages.Schedule
	seen     *hotfolder.Settling

	waiting, problems []string
	imported, added   int
	// importIDs lists the imports that have added items.
	importIDs store.Names
}

func (f *scheduledFiles) importSettled(ctx context.Context) error {
	var unsettled []string
	for _, path := range f.waiting {
		switch err := f.importFile(ctx, path); {
		case errors.Is(err, errUnsettled) || errors.Is(err, hotfolder.ErrHasWriter):
			unsettled = append(unsettled, path)
		case steps.FinalRefusal(err):
			f.problems = append(f.problems, err.Error())
		case err != nil:
			return err
		}
	}
	f.waiting = unsettled
	return nil
}

func (f *scheduledFiles) outcome() (string, error) {
	if len(f.problems) > 0 {
		return "", schemas.ErrBadFile.Withf("%s", strings.Join(f.problems[:min(len(f.problems), shownProblems)], "; "))
	}
	outcome := fmt.Sprintf("added %d items from %d files", f.added, f.imported)
	if len(f.waiting) > 0 {
		outcome += fmt.Sprintf(", and left %d that have not settled to the next run", len(f.waiting))
	}
	return outcome, nil
}

func (f *scheduledFiles) importFile(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || hotfolder.IsPassing(filepath.Base(path)) {
		return nil
	}
	if f.seen.StillFor(path, info, time.Now()) < f.schedule.Settle {
		return errUnsettled
	}
	process, err := f.intake.catalog.Latest(ctx, f.run.Process)
	if err != nil {
		return err
	}
	spool, err := f.intake.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	request := ImportRequest{OnlyNew: f.schedule.OnlyNew}
	var isOpen bool
	if request.File, isOpen, err = spoolPath(spool, path); err != nil {
		return err
	}
	if now, err := os.Stat(path); err != nil || !hotfolder.Unchanged(info, now) {
		return errUnsettled
	}
	named := namedFiles{
		place: f.intake.place, process: process, folder: filepath.Dir(path), settle: f.schedule.Settle, seen: f.seen,
	}
	if request.Attachments, err = named.spool(spool, request.File); err != nil {
		return err
	}
	if isOpen {
		if err := f.checkOpenFile(ctx, request); err != nil {
			return err
		}
	}
	result, err := f.intake.Import(ctx, f.run.Process, request)
	f.imported++
	if err != nil || result.Repeated || result.Added+result.Invalid == 0 {
		return err
	}
	f.added += result.Added + result.Invalid
	f.importIDs = append(f.importIDs, result.ID)
	return f.intake.store.Write(ctx, func(tx *store.Tx) error {
		return tx.SaveScheduleAdded(ctx, f.run.Schedule, f.importIDs)
	})
}

// checkOpenFile is for a file that a program has open for writing, as Excel has while somebody only looks at it.
// It passes one that has been imported as it is, and a workbook, half of which would be refused.
func (f *scheduledFiles) checkOpenFile(ctx context.Context, request ImportRequest) error {
	if format, _ := tabular.FormatOf(request.File.Name); format == tabular.Excel {
		return nil
	}
	earlier, err := f.intake.store.BatchByDigest(ctx, f.run.Process, request.digest())
	if err == nil && earlier == nil {
		return hotfolder.ErrHasWriter
	}
	return err
}

// spoolPath also reports whether a program had the file open for writing.
func spoolPath(spool *Spool, path string) (upload Upload, isOpen bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return Upload{}, false, schemas.ErrBadFile.Withf("%v", err)
	}
	defer func() { _ = file.Close() }()
	isOpen = hotfolder.HasWriter(file)
	upload, err = spool.Add(filepath.Base(path), file)
	return upload, isOpen, err
}
