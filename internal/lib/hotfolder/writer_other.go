//go:build !linux && !windows

package hotfolder

import "os"

// HasWriter is for Linux and Windows, which tell whether a program has a file open for writing.
func HasWriter(*os.File) bool { return false }
