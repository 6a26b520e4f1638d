package hotfolder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The folders inside a watched one, which take the files that have been dealt with.
const (
	Taken   = "taken"
	Refused = "refused"
)

const (
	reasonSuffix = ".txt"
	// longestName leaves room for reasonSuffix within the 255 bytes of most file systems.
	longestName = 250
)

// ErrChanged says that a file is no longer as it was listed, and so must settle again.
var ErrChanged = errors.New("the file has changed")

// ErrHasWriter says that a file may be half written, however long it has stood unchanged.
var ErrHasWriter = errors.New("a program still has it open for writing")

// Folder is an open folder. No link in it leads out of it.
type Folder struct{ root *os.Root }

// Open opens a folder. It makes none, since a missing one may be a share that is not mounted.
func Open(path string) (*Folder, error) {
	root, err := os.OpenRoot(path)
	return &Folder{root: root}, err
}

// Close releases the folder.
func (f *Folder) Close() { _ = f.root.Close() }

// List returns the wanted files, oldest first, and counts the other files and the links. It enters no folder.
func (f *Folder) List(wants func(name string) bool) (files []fs.FileInfo, others int, err error) {
	entries, err := os.ReadDir(f.root.Name())
	if err != nil {
		return nil, 0, err
	}
	for _, entry := range entries {
		if entry.IsDir() || IsPassing(entry.Name()) {
			continue
		}
		if !entry.Type().IsRegular() || !wants(entry.Name()) {
			others++
			continue
		}
		info, err := f.root.Lstat(entry.Name())
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, 0, err
		}
		if !isHidden(info) && !f.isPlaceholder(info) {
			files = append(files, info)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return files, others, nil
}

// isPlaceholder knows the empty file with which a browser keeps a name free while it downloads.
func (f *Folder) isPlaceholder(file fs.FileInfo) bool {
	if file.Size() > 0 {
		return false
	}
	_, err := f.root.Lstat(file.Name() + ".part")
	return err == nil
}

// Check returns [ErrChanged] unless a file is still as it was listed.
func (f *Folder) Check(file fs.FileInfo) error {
	now, err := f.root.Lstat(file.Name())
	if errors.Is(err, fs.ErrNotExist) || (err == nil && !Unchanged(file, now)) {
		return ErrChanged
	}
	return err
}

// Read opens a listed file, unless its writer has only paused. Call [Folder.Check] once it is read.
func (f *Folder) Read(file fs.FileInfo) (*os.File, error) {
	if err := f.Check(file); err != nil {
		return nil, err
	}
	content, err := f.root.Open(file.Name())
	if err == nil && HasWriter(content) {
		return nil, errors.Join(ErrHasWriter, content.Close())
	}
	return content, err
}

// Take moves a listed file into [Taken].
func (f *Folder) Take(file fs.FileInfo) error {
	return f.move(file, Taken, func(string) (bool, error) { return true, nil })
}

// Refuse moves a listed file into [Refused]. The reason is written first, so that no file lies there without one.
func (f *Folder) Refuse(file fs.FileInfo, reason string) error {
	return f.move(file, Refused, func(path string) (bool, error) { return f.writeReason(path+reasonSuffix, reason) })
}

// writeReason reports false if that name holds something else.
func (f *Folder) writeReason(path, reason string) (bool, error) {
	file, err := f.root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return f.holds(path, reason), nil
	} else if err != nil {
		return false, err
	}
	_, err = file.WriteString(reason)
	return true, errors.Join(err, file.Sync(), file.Close())
}

func (f *Folder) holds(path, text string) bool {
	if info, err := f.root.Lstat(path); err != nil || info.Size() != int64(len(text)) {
		return false
	}
	content, err := f.root.ReadFile(path)
	return err == nil && string(content) == text
}

func (f *Folder) move(file fs.FileInfo, into string, reserve func(path string) (bool, error)) error {
	if err := f.Check(file); err != nil {
		return err
	}
	if err := f.makeFolder(into); err != nil {
		return err
	}
	path, err := f.freePath(into, file.Name(), reserve)
	if err != nil {
		return err
	}
	if err := f.root.Rename(file.Name(), path); err != nil {
		return err
	}
	// Some file systems number a file by its path, so only its size and time can be compared.
	moved, err := f.root.Lstat(path)
	if err != nil || (moved.Size() == file.Size() && moved.ModTime().Equal(file.ModTime())) {
		return nil
	}
	// It was written to in the last instant, and nobody has read that.
	back, err := f.freePath(".", file.Name(), func(string) (bool, error) { return true, nil })
	if err == nil {
		err = f.root.Rename(path, back)
	}
	return cmp.Or(err, ErrChanged)
}

// makeFolder gives a new folder the rights of the watched one, so that whoever brings files can take them back.
func (f *Folder) makeFolder(name string) error {
	watched, err := f.root.Stat(".")
	if err != nil {
		return err
	}
	if err := f.root.Mkdir(name, watched.Mode().Perm()); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_ = f.root.Chmod(name, watched.Mode()) // not every share has such rights
	return nil
}

// freePath keeps a name if it can. Otherwise it adds the time, which costs the same however many have had that name.
func (f *Folder) freePath(folder, name string, reserve func(path string) (bool, error)) (string, error) {
	now := time.Now().Format("2006-01-02 150405.000")
	for try := 0; ; try++ {
		mark := ""
		if try == 1 {
			mark = " (" + now + ")"
		} else if try > 1 {
			mark = fmt.Sprintf(" (%s %d)", now, try)
		}
		path := filepath.Join(folder, Marked(name, mark, longestName))
		if _, err := f.root.Lstat(path); err == nil {
			continue
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if reserved, err := reserve(path); reserved || err != nil {
			return path, err
		}
	}
}

// Marked puts a mark before a name's extension, and shortens the name to so many bytes.
func Marked(name, mark string, longest int) string {
	const longestExtension = 16
	extension := filepath.Ext(name)
	if len(extension) > longestExtension {
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	if room := longest - len(mark) - len(extension); len(stem) > room {
		stem = strings.ToValidUTF8(stem[:room], "")
	}
	return stem + mark + extension
}
