package hotfolder

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type testFolder struct {
	*Folder
	t    *testing.T
	path string
}

func newFolder(t *testing.T) testFolder {
	path := t.TempDir()
	folder, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(folder.Close)
	return testFolder{folder, t, path}
}

func (f testFolder) put(name, content string) fs.FileInfo {
	path := filepath.Join(f.path, name)
	require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(f.t, os.WriteFile(path, []byte(content), 0o600))
	info, err := os.Lstat(path)
	require.NoError(f.t, err)
	return info
}

func (f testFolder) contents(folder string) (contents []string) {
	entries, err := os.ReadDir(filepath.Join(f.path, folder))
	require.NoError(f.t, err)
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(f.path, folder, entry.Name()))
		require.NoError(f.t, err)
		contents = append(contents, string(content))
	}
	return contents
}

func TestAListHasWholeFilesOldestFirst(t *testing.T) {
	f := newFolder(t)
	for _, passing := range []string{
		".DS_Store", "~$a.xlsx", ".~lock.a.csv#", "a.csv~", "a.PDF.CRDOWNLOAD", "b.pdf.part", "a.tmp", "Thumbs.db",
	} {
		f.put(passing, "text")
	}
	f.put("b.pdf", "")
	f.put("unwanted", "text")
	f.put("a.pdf", "text")
	f.put("z.pdf", "text")
	require.NoError(t, os.Chtimes(filepath.Join(f.path, "z.pdf"), time.Time{}, time.Now().Add(-time.Hour)))
	files, others, err := f.List(func(name string) bool { return name != "unwanted" })
	require.NoError(t, err)
	require.Len(t, files, 2)
	require.Equal(t, []any{"z.pdf", "a.pdf", 1}, []any{files[0].Name(), files[1].Name(), others})
}

func TestAFileThatHasChangedIsNeitherReadNorMoved(t *testing.T) {
	f := newFolder(t)
	listed := f.put("a.csv", "12")
	f.put("a.csv", "1250")
	_, err := f.Read(listed)
	require.ErrorIs(t, err, ErrChanged)
	require.ErrorIs(t, f.Take(listed), ErrChanged)
	require.ErrorIs(t, f.Refuse(listed, "why"), ErrChanged)
	require.Equal(t, []string{"1250"}, f.contents("."))
}

func TestNoMoveOverwritesAFileOrAReason(t *testing.T) {
	f, longest := newFolder(t), strings.Repeat("ä", 125)+"a.csv"
	for _, content := range []string{"1", "2", "3"} {
		require.NoError(t, f.Take(f.put(longest, content)))
		require.NoError(t, f.Refuse(f.put(longest, content), "why "+content))
	}
	require.NoError(t, f.Refuse(f.put("a.csv.txt", "4"), "why 4"))
	require.NoError(t, f.Refuse(f.put("a.csv", "5"), "why 5"))
	require.ElementsMatch(t, []string{"1", "2", "3"}, f.contents(Taken))
	require.ElementsMatch(t, strings.Split("1,2,3,4,5,why 1,why 2,why 3,why 4,why 5", ","), f.contents(Refused))
}

func TestAReasonThatACrashHasLeftIsUsedAgain(t *testing.T) {
	f := newFolder(t)
	f.put("refused/a.csv.txt", "why")
	require.NoError(t, f.Refuse(f.put("a.csv", "rows"), "why"))
	require.Equal(t, []string{"rows", "why"}, f.contents(Refused))
}

func TestNoFileIsMovedOutOfTheFolderThroughALink(t *testing.T) {
	f, outside := newFolder(t), newFolder(t)
	require.NoError(t, os.Symlink(outside.path, filepath.Join(f.path, Taken)))
	require.Error(t, f.Take(f.put("a.csv", "rows")))
	require.Empty(t, outside.contents("."))
}

func TestAFileIsStillSinceItWasFirstSeenAsItIs(t *testing.T) {
	f, start := newFolder(t), time.Now()
	var seen Settling
	stillFor := func(info fs.FileInfo, second time.Duration) float64 {
		return seen.StillFor("a", info, start.Add(second*time.Second)).Seconds()
	}
	half := f.put("a", "12")
	require.Equal(t, []float64{0, 5}, []float64{stillFor(half, 0), stillFor(half, 5)})
	whole := f.put("a", "1250")
	require.Equal(t, []float64{0, 3}, []float64{stillFor(whole, 6), stillFor(whole, 9)})
	seen.Forget(start.Add(10 * time.Second))
	require.Zero(t, stillFor(whole, 11))
}
