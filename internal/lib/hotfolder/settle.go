// Package hotfolder knows when a file that somebody puts into a folder is whole, and files it away afterwards.
package hotfolder

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	// Hidden files, and the lock files of office programs, begin so.
	passingPrefixes = []string{".", "~"}
	// Browsers, copying programs and editors name a file so until it is whole, or while it is open.
	passingExtensions = []string{
		".part", ".partial", ".filepart", ".crdownload", ".download", ".opdownload", ".aria2", ".!ut", ".!qb",
		".tmp", ".temp", ".swp", ".lock", ".lck", ".laccdb", ".ldb",
	}
	systemFiles = []string{"thumbs.db", "desktop.ini", "icon\r"}
)

// IsPassing reports whether a name is that of a lock file, a hidden file or a partial download.
func IsPassing(name string) bool {
	name = strings.ToLower(name)
	beginsWith := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.ContainsFunc(passingPrefixes, beginsWith) || strings.HasSuffix(name, "~") ||
		slices.Contains(passingExtensions, filepath.Ext(name)) || slices.Contains(systemFiles, name)
}

// IsSetAside reports whether a path within a folder is hidden, or leads through [Taken] or [Refused].
func IsSetAside(folder, within string) bool {
	for path := within; path != filepath.Dir(path); path = filepath.Dir(path) {
		name := strings.ToLower(filepath.Base(path))
		if strings.HasPrefix(name, ".") || name == Taken || name == Refused {
			return true
		}
		if info, err := os.Lstat(filepath.Join(folder, path)); err == nil && isHidden(info) {
			return true
		}
	}
	return false
}

// Unchanged reports whether two looks have found the same file in the same state.
func Unchanged(before, after fs.FileInfo) bool {
	return before.Size() == after.Size() && before.ModTime().Equal(after.ModTime()) && os.SameFile(before, after)
}

// Settling remembers since when each file has been seen as it is.
//
// A file's own time proves nothing: a copy may keep the original's, and a file server has a clock of its own.
// The zero value has seen nothing.
type Settling struct {
	files map[string]lastSeen
}

type lastSeen struct {
	info        fs.FileInfo
	since, last time.Time
}

// StillFor notes a file as it is now, and returns how long it has been seen so.
func (s *Settling) StillFor(path string, info fs.FileInfo, now time.Time) time.Duration {
	seen, known := s.files[path]
	if !known || !Unchanged(seen.info, info) {
		seen = lastSeen{info: info, since: now}
	}
	if s.files == nil {
		s.files = map[string]lastSeen{}
	}
	seen.last = now
	s.files[path] = seen
	return now.Sub(seen.since)
}

// Forget drops the files that have not been seen since the given time.
func (s *Settling) Forget(since time.Time) {
	for path, seen := range s.files {
		if seen.last.Before(since) {
			delete(s.files, path)
		}
	}
}
