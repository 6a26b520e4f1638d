package stages

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stagework/stagework/schemas"
)

const (
	maxKeyBytes     = 500
	maxStatusBytes  = 200
	maxTagBytes     = 100
	maxTags         = 100
	maxMessageBytes = 2000
	maxPriority     = 1_000_000_000
)

var (
	integerPattern = regexp.MustCompile(`^-?(0|[1-9]\d*)$`)
	decimalPattern = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d{1,2})?$`)
	keyEscaper     = strings.NewReplacer(`\`, `\\`, `/`, `\/`)

	typeExamples = map[schemas.FieldType]string{
		schemas.Text: "text", schemas.FileName: "the name of a file", schemas.Integer: "a whole number",
		schemas.Decimal: "a number like 879.60", schemas.Boolean: "true or false",
		schemas.Date: "a date like 2027-04-03", schemas.DateTime: "a time like 2027-04-03T10:00:00Z",
	}
)

// FieldProblem is one way in which data breaks its fields' rules.
type FieldProblem struct{ Field, Message string }

// Check returns data with each declared field in its proper form, and what breaks the rules.
// A value that breaks one is kept as it is.
func (p *Process) Check(data schemas.Data) (schemas.Data, []FieldProblem) {
	checked, copied := data, false
	var problems []FieldProblem
	for _, field := range p.Fields {
		value, present := data[field.Name]
		proper, ok := p.proper(field.Type, value)
		switch {
		case !ok:
			problems = append(problems, FieldProblem{field.Name, wrongType(field, value)})
			continue
		case field.Required && blank(proper):
			problems = append(problems, FieldProblem{field.Name, field.Name + " is required"})
		}
		if present && field.Type != schemas.JSON && proper != value {
			if !copied {
				checked, copied = maps.Clone(data), true
			}
			if checked[field.Name] = proper; proper == nil {
				delete(checked, field.Name)
			}
		}
	}
	for _, name := range p.Key {
		if field, _ := p.Field(name); !field.Required && blank(checked[name]) {
			problems = append(problems, FieldProblem{name, name + " is required, as part of the key"})
		} else if part, ok := scalarText(checked[name]); !blank(checked[name]) && (!ok || !plain(part, maxKeyBytes/len(p.Key))) {
			problems = append(problems, FieldProblem{name, fmt.Sprintf(
				"%s is part of the key, so it must be one line of at most %d bytes", name, maxKeyBytes/len(p.Key))})
		}
	}
	return checked, problems
}

func blank(value any) bool {
	text, isText := value.(string)
	return value == nil || (isText && strings.TrimSpace(text) == "")
}

// proper converts a value to a type's one form. It accepts text that spells the type in that form.
func (p *Process) proper(fieldType schemas.FieldType, value any) (any, bool) {
	text, isText := value.(string)
	switch {
	case value == nil || fieldType == schemas.JSON:
		return value, true
	case fieldType == schemas.Text || fieldType == schemas.FileName:
		return value, isText
	case blank(value):
		return nil, true
	}
	text = strings.TrimSpace(text)
	if digits, ok := value.(json.Number); ok {
		text = string(digits)
	}
	switch fieldType {
	case schemas.Integer:
		return json.Number(text), integerPattern.MatchString(text)
	case schemas.Decimal:
		return json.Number(text), decimalPattern.MatchString(text)
	case schemas.Boolean:
		truth := value == true || strings.EqualFold(text, "true")
		return truth, truth || value == false || strings.EqualFold(text, "false")
	case schemas.Date:
		if _, err := time.Parse(time.DateOnly, text); err == nil {
			return text, true
		}
		// A Go bot's time.Time spells a date as midnight.
		at, err := time.Parse(time.RFC3339, text)
		return at.Format(time.DateOnly), err == nil && at.Format(time.TimeOnly) == "00:00:00"
	}
	at, err := p.Calendar.ParseTime(text)
	return at.Format(time.RFC3339Nano), err == nil
}

func wrongType(field schemas.Field, value any) string {
	message := field.Name + " must be " + typeExamples[field.Type]
	if field.Secret {
		return message
	}
	shown, _ := json.Marshal(value)
	return message + ", not " + shorten(string(shown), 60)
}

func joinProblems(problems []FieldProblem) string {
	messages := make([]string, len(problems))
	for i, problem := range problems {
		messages[i] = problem.Message
	}
	return strings.Join(messages, "; ")
}

func scalarText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		// A stray space in a spreadsheet must not make a second invoice.
		return strings.TrimSpace(value), true
	case json.Number, bool:
		return fmt.Sprint(value), true
	}
	return "", false
}

// wholeNumber drops the zeros that exact arithmetic leaves after the point.
func wholeNumber(value any) (json.Number, bool) {
	text, _ := scalarText(value)
	digits, fraction, _ := strings.Cut(text, ".")
	return json.Number(digits), integerPattern.MatchString(digits) && strings.Trim(fraction, "0") == ""
}

// keyOf returns an item's key and its identity, or nothing if a part is missing or unfit.
func (p *Process) keyOf(data schemas.Data) (key, identity string) {
	parts, escaped := make([]string, len(p.Key)), make([]string, len(p.Key))
	for i, name := range p.Key {
		field, declared := p.Field(name)
		part, ok := scalarText(data[name])
		if _, fits := p.proper(field.Type, data[name]); !ok || part == "" || !plain(part, maxKeyBytes/len(p.Key)) || (declared && !fits) {
			return "", ""
		}
		parts[i] = part
		if field.Type == schemas.Decimal && strings.Contains(part, ".") && !strings.ContainsAny(part, "eE") {
			part = strings.TrimSuffix(strings.TrimRight(part, "0"), ".") // 10.10 and 10.1 are one amount
		}
		escaped[i] = keyEscaper.Replace(part)
	}
	return strings.Join(parts, "/"), strings.Join(escaped, "/")
}

// checkSize refuses data past the limits on size and depth.
func checkSize(data schemas.Data) error {
	size, depth := measure(map[string]any(data))
	if depth > schemas.MaxDataDepth {
		return schemas.ErrTooLarge.Withf("an item's data may be nested at most %d deep", schemas.MaxDataDepth)
	}
	if size > schemas.MaxDataBytes {
		return schemas.ErrTooLarge.Withf("an item's data may have at most 256 KB, and this has %d KB; attach large content as a file", size>>10)
	}
	return nil
}

// measure gives a value's depth and its length as JSON, not counting escapes.
func measure(value any) (size, depth int) {
	member := func(element any) {
		elementSize, elementDepth := measure(element)
		size, depth = size+elementSize+1, max(depth, elementDepth)
	}
	switch value := value.(type) {
	case string:
		return len(value) + 2, 0
	case json.Number:
		return len(value), 0
	case []any:
		for _, element := range value {
			member(element)
		}
	case map[string]any:
		for name, element := range value {
			size += len(name) + 3
			member(element)
		}
	default:
		return 4, 0
	}
	return size + 1, depth + 1
}

func plain(text string, limit int) bool {
	return len(text) <= limit && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func checkStatus(status string) error {
	if !plain(status, maxStatusBytes) {
		return schemas.ErrBadData.Withf("a status must be one line of at most %d bytes", maxStatusBytes)
	}
	return nil
}

func checkPriority(priority int) error {
	if priority > maxPriority || priority < -maxPriority {
		return schemas.ErrBadData.Withf("a priority must be from -%d to %d", maxPriority, maxPriority)
	}
	return nil
}

// changeTags returns a new list, in which each tag stands once.
func changeTags(tags, add, remove []string) ([]string, error) {
	changed := []string{}
	for _, tag := range slices.Concat(tags, add) {
		if tag = strings.TrimSpace(tag); tag == "" || strings.Contains(tag, ",") || !plain(tag, maxTagBytes) {
			return nil, schemas.ErrBadData.Withf("a tag must be one line of 1 to %d bytes, without commas", maxTagBytes)
		}
		if !slices.Contains(changed, tag) && !slices.Contains(remove, tag) {
			changed = append(changed, tag)
		}
		if len(changed) > maxTags {
			return nil, schemas.ErrTooLarge.Withf("an item may have at most %d tags", maxTags)
		}
	}
	return changed, nil
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
