//go:build unix

package main

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func writing(text string) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := io.WriteString(to, text)
		return err
	}
}

func TestWriteWholeFollowsALink(t *testing.T) {
	folder := t.TempDir()
	link := filepath.Join(folder, "latest.csv")
	require.NoError(t, os.Symlink("april.csv", link))
	for _, text := range []string{"a new file", "replaced"} {
		require.NoError(t, writeWhole(link, writing(text)))
		content, err := os.ReadFile(filepath.Join(folder, "april.csv"))
		require.NoError(t, err)
		require.Equal(t, text, string(content))
	}
}

func TestWriteWholeWritesIntoAPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe.csv")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	reader, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	require.NoError(t, err)
	defer func() { _ = reader.Close() }()
	require.NoError(t, writeWhole(path, writing("rows")))
	content, err := io.ReadAll(reader)
	require.NoError(t, err)
	require.Equal(t, "rows", string(content))
}
