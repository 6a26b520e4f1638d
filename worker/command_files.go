package worker

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/stagework/stagework/schemas"
)

// localFiles is an item's files in a folder of their own, for the time of one command.
type localFiles struct {
	folder string
	files  []schemas.File
}

func fetchFiles(ctx context.Context, a *attempt) (local localFiles, err error) {
	if local.folder, err = os.MkdirTemp("", "stagework-files-"); err != nil {
		return local, err
	}
	local.files = slices.Clone(a.item.Files)
	for i, file := range local.files {
		if !filepath.IsLocal(file.Name) {
			return local, errors.New(file.Name + " cannot name a file on this machine")
		}
		local.files[i].Path = filepath.Join(local.folder, file.Name)
		copied, err := os.OpenFile(local.files[i].Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return local, err
		}
		if err := errors.Join(a.api.Download(ctx, a.item.ID, file.Name, copied), copied.Close()); err != nil {
			return local, err
		}
	}
	return local, nil
}

func (l localFiles) remove() { _ = os.RemoveAll(l.folder) }

// attachChanged attaches the files that the command has added or changed. One that it has deleted stays on the item.
func (l localFiles) attachChanged(ctx context.Context, a *attempt) error {
	entries, err := os.ReadDir(l.folder)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for i := 0; err == nil && i < len(entries); i++ {
		if entries[i].Type().IsRegular() {
			err = l.attach(ctx, a, entries[i].Name())
		}
	}
	return err
}

func (l localFiles) attach(ctx context.Context, a *attempt, name string) error {
	file, err := os.Open(filepath.Join(l.folder, name))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	same := func(known schemas.File) bool {
		return known.Name == name && known.SHA256 == hex.EncodeToString(digest.Sum(nil))
	}
	if err != nil || slices.ContainsFunc(l.files, same) {
		return err
	}
	_, err = a.api.Attach(ctx, a.item.ID, name, a.claim.ID, io.NewSectionReader(file, 0, size))
	return err
}
