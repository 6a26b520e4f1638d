package console

import (
	"cmp"
	"encoding/json"
	"mime/multipart"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stagework/stagework/internal/spelling"
	"github.com/stagework/stagework/schemas"
	"github.com/stagework/stagework/stages"
)

const longestLine = 120

// itemForm is the inputs for an item. Each carries the text that it was first shown with, so that only
// what the operator has changed is sent, and neither a mask nor a value that a bot has replaced meanwhile.
type itemForm struct {
	Fields, Settings []input
	Extras           []extraField
	uploads          []*multipart.FileHeader
	// uploadedFields names the field of each upload.
	uploadedFields []string
}

type input struct {
	schemas.Field
	// ID is the input's name in the form. A field's name is escaped in it, since a browser would alter its quotes.
	ID, Was, Value, Hint, Problem string
	Locked                        bool
}

// extraField is a field that the operator adds.
type extraField struct{ Name, Value string }

func newItemForm(process *stages.Process, item schemas.Item) itemForm {
	form := itemForm{Extras: []extraField{{}}}
	for _, field := range fieldsOf(process, item.Data) {
		text := valueText(item.Data[field.Name])
		if value := item.Data[field.Name]; field.Type == schemas.JSON && value != nil && value != schemas.Masked {
			text = indentedJSON(value)
		}
		hint := string(field.Type)
		if slices.Contains(process.Key, field.Name) {
			field.Required, hint = true, hint+", part of the key"
		}
		if field.Secret {
			hint += ", secret"
		}
		form.Fields = append(form.Fields, input{Field: field, ID: "data." + url.PathEscape(field.Name), Was: text, Value: text, Hint: hint})
	}
	setting := func(id string, kind schemas.FieldType, text, hint string) input {
		return input{Field: schemas.Field{Name: capital(strings.ReplaceAll(id, "_", " ")), Type: kind}, ID: id, Was: text, Value: text, Hint: hint}
	}
	priority := ""
	if item.ID != "" {
		priority = strconv.Itoa(item.Priority)
	}
	form.Settings = []input{
		setting("priority", schemas.Integer, priority, "whole number"), setting("status", schemas.Text, item.Status, "free text"),
		setting("next_run", schemas.DateTime, instant(item.NextRun), "not before"), setting("deadline", schemas.DateTime, instant(item.Deadline), "late after"),
		setting("tags", schemas.Text, strings.Join(item.Tags, ", "), "with commas between"),
	}
	return form
}

// TakesFiles reports whether the form must be sent in parts, of which a server reads only a thousand.
func (f *itemForm) TakesFiles() bool {
	return slices.ContainsFunc(f.Fields, func(in input) bool { return in.Type == schemas.FileName })
}

// Control names the kind of control that can hold the input's text without changing it.
func (in input) Control() string {
	_, notADate := time.Parse(time.DateOnly, cmp.Or(in.Value, time.DateOnly))
	switch {
	case in.Type == schemas.FileName:
		return "file"
	case (in.Type == schemas.JSON && in.Value == "") || strings.ContainsAny(in.Value, "\r\n") || len(in.Value) > longestLine:
		return "lines"
	case in.Type == schemas.Boolean && slices.Contains([]string{"", "true", "false"}, in.Value):
		return "boolean"
	case in.Type == schemas.Date && notADate == nil:
		return "date"
	case in.Type == schemas.DateTime:
		return "moment"
	}
	return "line"
}

// plainLines undoes a browser's spelling of line ends.
var plainLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// take fills in what was sent. An input that the form lacked stays unchanged.
func (in *input) take(sent url.Values) {
	if sent.Has(in.ID) {
		in.Was, in.Value = plainLines.Replace(sent.Get("was."+in.ID)), plainLines.Replace(sent.Get(in.ID))
	}
}

// read fills the form with what was sent, and returns what that changes.
func (f *itemForm) read(v *visit, process *stages.Process) (schemas.Edit, error) {
	data, dataErr := f.readFields(v)
	extrasErr := f.readExtras(v.Request.PostForm, data)
	edit, settingsErr := f.readSettings(v.Request.PostForm)
	edit.Data = data
	// The engine refuses these too, but does not say at which input.
	_, problems := process.Check(data)
	for _, problem := range problems {
		i := slices.IndexFunc(f.Fields, func(in input) bool { return in.Name == problem.Field })
		if _, changed := data[problem.Field]; changed && i >= 0 {
			f.Fields[i].Problem = problem.Message
		}
	}
	return edit, cmp.Or(dataErr, extrasErr, settingsErr)
}

func (f *itemForm) readFields(v *visit) (data schemas.Data, err error) {
	data = schemas.Data{}
	for i := range f.Fields {
		in := &f.Fields[i]
		in.take(v.Request.PostForm)
		text := in.Value
		if uploads := v.uploads("file." + in.ID); len(uploads) > 0 {
			text, f.uploads = stages.FileName(uploads[0].Filename), append(f.uploads, uploads[0])
			f.uploadedFields = append(f.uploadedFields, in.Name)
			if uploads[0].Size > schemas.MaxFileBytes {
				err = schemas.ErrTooLarge.Withf("an attachment may have at most %s", byteSize(schemas.MaxFileBytes))
			}
		}
		if text == in.Was {
			continue
		}
		value, valueErr := fieldValue(in.Name, text, in.Type == schemas.JSON)
		if data[in.Name] = value; valueErr != nil {
			in.Problem, err = valueErr.Error(), valueErr
		}
	}
	return data, err
}

func (f *itemForm) readExtras(sent url.Values, data schemas.Data) (err error) {
	names, values := sent["extra_name"], sent["extra_value"]
	var extras []extraField
	for i := range min(len(names), len(values)) {
		extra := extraField{Name: strings.TrimSpace(names[i]), Value: values[i]}
		_, twice := data[extra.Name]
		switch {
		case extra == extraField{}:
			continue
		case extra.Name == "":
			err = schemas.ErrBadData.Withf("the extra field with the value %q needs a name", spelling.Clip(40, extra.Value))
		case twice || slices.ContainsFunc(f.Fields, func(in input) bool { return in.Name == extra.Name }):
			err = schemas.ErrBadData.Withf("the form already has a field %q", extra.Name)
		default:
			data[extra.Name] = extra.Value
		}
		extras = append(extras, extra)
	}
	f.Extras = append(extras, extraField{})
	return err
}

func (f *itemForm) readSettings(sent url.Values) (edit schemas.Edit, err error) {
	for i := range f.Settings {
		in := &f.Settings[i]
		if in.take(sent); in.Value == in.Was {
			continue
		}
		switch moment := cmp.Or(schemas.Moment(in.Value), schemas.Never); in.ID {
		case "priority":
			edit.Priority, err = parsePriority(in.Value)
		case "status":
			edit.Status = &in.Value
		case "next_run":
			edit.NextRun = moment
		case "deadline":
			edit.Deadline = moment
		case "tags":
			edit.Tags = append([]string{}, splitTags(in.Value)...)
		}
	}
	return edit, err
}

// fieldValue is nil, which removes a field, for empty text. The engine gives other text its field's type.
func fieldValue(name, text string, isJSON bool) (any, error) {
	if text == "" {
		return nil, nil
	}
	if !isJSON {
		return text, nil
	}
	var values schemas.Values
	if !json.Valid([]byte(text)) || json.Unmarshal([]byte("["+text+"]"), &values) != nil {
		return nil, schemas.ErrBadData.Withf(`%s must be JSON, such as 12.50, "text" or [1, 2]`, name)
	}
	return values[0], nil
}

func parsePriority(text string) (*int, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	priority, err := strconv.Atoi(text)
	if err != nil {
		return nil, schemas.ErrBadData.Withf("the priority must be a whole number, not %q", text)
	}
	return &priority, nil
}

func splitTags(text string) []string {
	filter, _ := schemas.ParseFilter(url.Values{"tag": {text}}) // it refuses only repeats
	return filter.Tag
}
