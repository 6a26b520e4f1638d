package intake

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/stagework/stagework/internal/lib/hotfolder"
	"github.com/stagework/stagework/internal/lib/tabular"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

// errUnsettled says that a file may still be being written.
var errUnsettled = errors.New("the file has not settled")

// namedFiles is the files beside a table that its `file` columns name.
type namedFiles struct {
	place   Place
	process *stages.Process
	folder  string
	settle  time.Duration
	seen    *hotfolder.Settling
	// needsAll makes an error of a file that is there but cannot be opened. Otherwise it counts as missing.
	needsAll bool
}

// spool returns [errUnsettled] unless all of them have stood unchanged for long enough.
func (n namedFiles) spool(spool *Spool, table Upload) (map[string]Upload, error) {
	named := tabular.Named{Name: table.Name, Content: table.content, Input: n.process.Input, Fields: n.process.Fields}
	uploads, allSettled := map[string]Upload{}, true
	err := named.EachCell(func(cell string) error {
		file, err := tabular.OpenNamed(n.folder, cell, n.allows)
		if err != nil {
			return n.unopened(err)
		}
		defer func() { _ = file.Close() }()
		// Each is looked at, so that all settle at the same time.
		allSettled = n.hasSettled(file) && allSettled
		if !allSettled {
			return nil
		}
		if hotfolder.HasWriter(file) {
			return unreadable(hotfolder.ErrHasWriter)
		}
		uploads[cell], err = spool.Add(cell, io.LimitReader(file, schemas.MaxFileBytes+1))
		allSettled = n.hasSettled(file)
		return err
	})
	if err == nil && !allSettled {
		return nil, errUnsettled
	}
	return uploads, err
}

// allows keeps whoever can drop a table from getting at files that were not put there for it.
func (n namedFiles) allows(folder, within string) bool {
	if hotfolder.IsSetAside(folder, within) {
		return false
	}
	return n.place.IsOwn == nil || !n.place.IsOwn(folder, within)
}

func (n namedFiles) unopened(cause error) error {
	if !n.needsAll || errors.Is(cause, fs.ErrNotExist) {
		return nil
	}
	return unreadable(cause)
}

func unreadable(cause error) error {
	return fmt.Errorf("a file that it names cannot be read: %w", cause)
}

func (n namedFiles) hasSettled(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && n.seen.StillFor(file.Name(), info, time.Now()) >= n.settle
}
