package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stagework/stagework/schemas"
)

func attachCommand() *cobra.Command {
	return clientCommand("attach ID FILE...", cobra.MinimumNArgs(2), "Attach files to an item\n\nstagework attach $ID scan.pdf",
		func(ctx context.Context, r remote, args []string) error {
			var item schemas.Item
			for _, path := range args[1:] {
				file, err := os.Open(path)
				if err != nil {
					return err
				}
				item, err = r.Attach(ctx, args[0], filepath.Base(path), "", file)
				if _ = file.Close(); err != nil {
					return err
				}
			}
			return r.printOutcome(item, nil)
		})
}

func downloadCommand() *cobra.Command {
	var out string
	command := clientCommand("download ID NAME", cobra.ExactArgs(2), "Save one of an item's files\n\nstagework download $ID scan.pdf",
		func(ctx context.Context, r remote, args []string) error {
			return writeWhole(cmp.Or(out, filepath.Base(args[1])), func(to io.Writer) error { return r.Download(ctx, args[0], args[1], to) })
		})
	command.Flags().StringVar(&out, "out", "", "where to save it (default: under its name); - is standard output")
	return command
}

// writeWhole writes a file that appears only once it is complete, behind any symbolic link.
// A pipe or a device is written as it is, and the path "-" is standard output.
func writeWhole(path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(os.Stdout)
	}
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return cannotWrite(path, err)
	}
	if err == nil && !info.Mode().IsRegular() {
		return writeDirectly(path, write)
	}
	target := behindLinks(path)
	folder, name := filepath.Split(target)
	partial, err := os.CreateTemp(cmp.Or(folder, "."), "."+name+".*")
	if err != nil {
		return cannotWrite(path, err)
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	bar := newBar("Writing "+filepath.Base(path), -1, true)
	defer func() { _ = bar.Finish() }()
	if err := errors.Join(write(io.MultiWriter(partial, bar)), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), target)
}

func writeDirectly(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return cannotWrite(path, err)
	}
	return errors.Join(write(file), file.Close())
}

// behindLinks also follows a link to a file that is not there yet, which filepath.EvalSymlinks refuses.
// It cleans no path, since that would misread ".." after a linked folder.
func behindLinks(path string) string {
	const mostLinks = 255
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.Split(path)
			target = folder + target
		}
		path = target
	}
	return path
}

func cannotWrite(path string, err error) error {
	return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
}
