package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/stagework/stagework/internal/engine/intake"
	"github.com/stagework/stagework/internal/lib/tabular"
	"github.com/stagework/stagework/schemas"
)

// These bound what a form's parts take beside their content, which goes to disk.
const (
	mostParts       = 100_000
	mostNests       = 20
	longestPartName = 1000
)

// Import imports a request's body: one file, or the parts of a form. Its settings are in the query.
func Import(r *http.Request, e *Engine, process string) (schemas.Import, error) {
	if _, err := e.Processes.Latest(r.Context(), process); err != nil {
		return schemas.Import{}, err
	}
	request, err := importSettings(r.URL.Query())
	if err != nil {
		return schemas.Import{}, err
	}
	if r.ContentLength > schemas.MaxImportBytes+1<<20 {
		return schemas.Import{}, schemas.ErrTooLarge.Withf("an import may have at most 1 GB; split the file")
	}
	spool, err := e.Intake.NewSpool()
	if err != nil {
		return schemas.Import{}, err
	}
	defer spool.Close()
	if err := readUploads(r, spool, &request); err != nil {
		return schemas.Import{}, err
	}
	if request.File.Name == "" {
		return schemas.Import{}, schemas.ErrBadRequest.Withf(
			`name the file, as in ?filename=invoices.csv, or send it as the part "file" of a form`,
		)
	}
	return e.Intake.Import(r.Context(), process, request)
}

// ImportParameters lists what an import's query may hold.
func ImportParameters() []string {
	return []string{
		"filename", "dry_run", "set", "again", "only_new", "mend", "as_done",
		"sheet", "header", "delimiter", "decimal", "dates", "encoding", "quotes", "hidden_rows", "column",
	}
}

func importSettings(query url.Values) (request intake.ImportRequest, err error) {
	request = intake.ImportRequest{
		Sheet: query.Get("sheet"),
		Input: schemas.Input{
			Header: query.Get("header"), Delimiter: query.Get("delimiter"), Decimal: query.Get("decimal"),
			Dates: query.Get("dates"), Encoding: query.Get("encoding"), Quotes: query.Get("quotes"),
			HiddenRows: query.Get("hidden_rows"),
		},
		Set: map[string]string{}, Attachments: map[string]intake.Upload{},
	}
	for name, flag := range map[string]*bool{
		"dry_run": &request.DryRun, "again": &request.Again, "only_new": &request.OnlyNew,
		"mend": &request.Mend, "as_done": &request.AsDone,
	} {
		if *flag, err = Flag(query, name); err != nil {
			return request, err
		}
	}
	for _, setting := range query["set"] {
		field, value, ok := strings.Cut(setting, "=")
		if !ok || field == "" {
			return request, schemas.ErrBadRequest.Withf("set must be FIELD=VALUE, not %q", setting)
		}
		request.Set[field] = value
	}
	request.Columns, err = tabular.ParseColumns(query["column"])
	return request, err
}

func readUploads(r *http.Request, spool *intake.Spool, request *intake.ImportRequest) (err error) {
	filename := r.URL.Query().Get("filename")
	parts, notAForm := r.MultipartReader()
	if notAForm != nil {
		request.File, err = spool.Add(filename, r.Body)
		return err
	}
	for read := 0; ; read++ {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return spool.Flush()
		} else if err != nil {
			return schemas.ErrBadRequest.Withf("the form cannot be read: %v", err)
		}
		if read == mostParts {
			return schemas.ErrTooLarge.Withf("an import may have at most %d files; split it", mostParts)
		}
		if len(part.Header.Get("Content-Disposition")) > 2*longestPartName {
			return schemas.ErrTooLarge.Withf(
				"the names of a form's part may have at most %d bytes each", longestPartName)
		}
		upload, err := spool.AddUnflushed(part.FileName(), part)
		if err != nil {
			return err
		}
		kind, rest, _ := strings.Cut(part.FormName(), ":")
		field, column, isNest := strings.Cut(rest, ":")
		cell, unescapeErr := url.PathUnescape(rest)
		switch {
		case kind == "file":
			request.File = upload
			request.File.Name = cmp.Or(filename, upload.Name)
		case kind == "nest" && len(request.Nests) == mostNests:
			return schemas.ErrTooLarge.Withf("an import may have at most %d nested files", mostNests)
		case kind == "nest" && isNest:
			request.Nests = append(request.Nests, intake.Nest{Field: field, On: column, File: upload})
		case kind == "attachment" && unescapeErr == nil:
			request.Attachments[cmp.Or(cell, upload.Name)] = upload
		default:
			return schemas.ErrBadRequest.Withf(
				`a form's parts are "file", "nest:FIELD:COLUMN" and "attachment[:CELL]", not %q`,
				part.FormName(),
			)
		}
	}
}
