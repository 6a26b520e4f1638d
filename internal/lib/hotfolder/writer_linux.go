package hotfolder

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

const zfsMagic = 0x2fc12fc1

// A share may refuse a lease for reasons of its own, so only the refusal of these file systems tells of a writer.
var localFileSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, zfsMagic,
	unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
}

// HasWriter reports whether a program is known to have a file open for writing. The given one is open for reading.
// Linux tells that only the file's owner, and a program with CAP_LEASE.
func HasWriter(file *os.File) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) != nil || !slices.Contains(localFileSystems, uint32(system.Type)) {
		return false
	}
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // or else closing the file does it
	}
	return errors.Is(err, unix.EAGAIN)
}
