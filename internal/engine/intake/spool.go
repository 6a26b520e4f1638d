package intake

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/stagework/stagework/schemas"
)

var errImportTooLarge = schemas.ErrTooLarge.Withf("an import may have at most 1 GB; split the file")

// Spool keeps the files of one import on disk while they are read, since a table is read twice.
type Spool struct {
	file *os.File
	size int64
	// These serve all the files, of which there may be very many.
	unwritten *bufio.Writer
	buffer    []byte
}

// Upload is one file in a [Spool].
type Upload struct {
	Name    string
	content *io.SectionReader
	digest  string
	// isAmbiguous is set if another file has come under the same name, so that no row can name either.
	isAmbiguous bool
}

// NewSpool returns an empty spool, which the caller must close.
func (s *Service) NewSpool() (*Spool, error) {
	file, err := os.CreateTemp(s.place.TempDir, "upload-")
	if err != nil {
		return nil, noRoom(err)
	}
	// Where an open file can lose its name, even a crash leaves nothing behind.
	_ = os.Remove(file.Name())
	return &Spool{file: file, unwritten: bufio.NewWriterSize(file, 32<<10), buffer: make([]byte, 32<<10)}, nil
}

func noRoom(err error) error {
	return schemas.ErrUnavailable.Withf("the upload cannot be stored: %v", err)
}

// Add copies a file in.
func (s *Spool) Add(name string, content io.Reader) (Upload, error) {
	upload, err := s.AddUnflushed(name, content)
	if err != nil {
		return upload, err
	}
	return upload, s.Flush()
}

// Flush lets the files of [Spool.AddUnflushed] be read.
func (s *Spool) Flush() error {
	if err := s.unwritten.Flush(); err != nil {
		return noRoom(err)
	}
	return nil
}

// AddUnflushed is Add for one of many files, which are quicker written together.
func (s *Spool) AddUnflushed(name string, content io.Reader) (Upload, error) {
	digest := sha256.New()
	content = io.LimitReader(content, schemas.MaxImportBytes+1-s.size)
	size, err := io.CopyBuffer(io.MultiWriter(s.unwritten, digest), content, s.buffer)
	upload := Upload{
		Name: name, content: io.NewSectionReader(s.file, s.size, size), digest: hex.EncodeToString(digest.Sum(nil)),
	}
	var onDisk *fs.PathError
	s.size += size
	switch {
	case s.size > schemas.MaxImportBytes:
		return upload, errImportTooLarge
	case errors.As(err, &onDisk):
		return upload, noRoom(err)
	case err != nil:
		return upload, schemas.ErrBadRequest.Withf("the upload broke off, and nothing was imported: %v", err)
	}
	return upload, nil
}

// Close deletes the files.
func (s *Spool) Close() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}
