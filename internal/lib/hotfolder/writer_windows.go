package hotfolder

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// HasWriter reports whether a program is known to have a file open for writing. The given one is open for reading.
func HasWriter(file *os.File) bool {
	path, err := windows.UTF16PtrFromString(file.Name())
	if err != nil {
		return false
	}
	const allButWriters = windows.FILE_SHARE_READ | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(path, windows.GENERIC_READ, allButWriters, nil, windows.OPEN_EXISTING, 0, 0)
	if err == nil {
		_ = windows.CloseHandle(handle)
	}
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
