package client

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"
)

// rewinder returns a function that gives each try the content from where it stands now.
// Content that cannot seek is good for one try only.
func rewinder(content io.Reader) (open func() io.Reader, repeatable bool) {
	// Content in memory keeps its type, from which net/http takes the length.
	switch content := content.(type) {
	case *bytes.Buffer:
		return rewinder(bytes.NewReader(content.Next(content.Len())))
	case *bytes.Reader:
		return func() io.Reader { fresh := *content; return &fresh }, true
	case *strings.Reader:
		return func() io.Reader { fresh := *content; return &fresh }, true
	case io.ReadSeeker:
		// A file that is a pipe has the method, and fails here.
		if start, err := content.Seek(0, io.SeekCurrent); err == nil {
			shared := &sharedUpload{content: content, at: start}
			return func() io.Reader { return &uploadCursor{upload: shared, at: start} }, true
		}
	}
	return func() io.Reader { return content }, false
}

// sharedUpload is read through one cursor per try, because net/http may still be reading for a
// try that has failed when the next begins.
type sharedUpload struct {
	mu      sync.Mutex
	content io.ReadSeeker
	at      int64
}

type uploadCursor struct {
	upload *sharedUpload
	at     int64
}

func (c *uploadCursor) Read(p []byte) (int, error) {
	u := c.upload
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.at != c.at {
		if _, err := u.content.Seek(c.at, io.SeekStart); err != nil {
			return 0, &uploadError{err}
		}
	}
	n, err := u.content.Read(p)
	c.at += int64(n)
	u.at = c.at
	if err != nil && !errors.Is(err, io.EOF) {
		return n, &uploadError{err}
	}
	return n, err
}

// uploadError is no fault of the engine's, so waiting for that would not mend it.
type uploadError struct{ cause error }

func (e *uploadError) Error() string { return "read the upload: " + e.cause.Error() }

func (e *uploadError) Unwrap() error { return e.cause }
