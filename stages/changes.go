package stages

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/stagework/stagework/schemas"
)

// mergeData merges changes into the item's data, and refuses what would break a field's rule or the key.
// A problem in a field that the changes leave alone is not their fault, so an invalid item can be
// mended one field at a time.
func (m *machine) mergeData(changes schemas.Data) error {
	if len(changes) == 0 {
		return nil
	}
	merged := make(schemas.Data, len(m.item.Data)+len(changes))
	maps.Copy(merged, m.item.Data)
	for name, value := range changes {
		field, _ := m.process.Field(name)
		switch {
		case field.Secret && value == schemas.Masked: // a form or script sent back what it was shown
		case value == nil:
			delete(merged, name)
		default:
			merged[name] = value
		}
	}
	if err := checkSize(merged); err != nil {
		return err
	}
	merged, problems := m.process.Check(merged)
	problems = slices.DeleteFunc(problems, func(problem FieldProblem) bool {
		return reflect.DeepEqual(merged[problem.Field], m.item.Data[problem.Field])
	})
	if len(problems) > 0 {
		return schemas.ErrBadData.Withf("%s", joinProblems(problems))
	}
	_, was := m.process.keyOf(m.item.Data)
	if _, is := m.process.keyOf(merged); m.item.Key != "" && is != was && is != m.item.Ledger.Identity {
		return schemas.ErrBadData.Withf("the key %q cannot change; duplicate the item with the new values instead", m.item.Key)
	}
	m.item.Data = merged
	return nil
}

// save applies what a bot has changed.
func (m *machine) save(c schemas.Checkpoint) (map[string]schemas.Change, error) {
	before := m.item
	if err := m.change(c.Data, c.Status, m.item.Tags, c.AddTags, c.RemoveTags); err != nil {
		return nil, err
	}
	if c.Message != "" {
		m.item.Message = m.process.scrub(c.Message, m.item.Data)
	}
	return differences(&before, &m.item), nil
}

func (m *machine) change(data schemas.Data, status *string, tags, addTags, removeTags []string) error {
	if err := m.mergeData(data); err != nil {
		return err
	}
	if status != nil {
		if err := checkStatus(*status); err != nil {
			return err
		}
		m.item.Status = m.process.scrub(*status, m.item.Data)
	}
	var err error
	m.item.Tags, err = changeTags(tags, addTags, removeTags)
	return err
}

// differences lists the values that a person or a bot can change, before and after.
func differences(before, after *schemas.Item) map[string]schemas.Change {
	var changes map[string]schemas.Change
	note := func(name string, from, to any) {
		if reflect.DeepEqual(from, to) {
			return
		}
		if changes == nil {
			changes = map[string]schemas.Change{}
		}
		changes[name] = schemas.Change{From: from, To: to}
	}
	for name, value := range before.Data {
		note("data."+name, value, after.Data[name])
	}
	for name, value := range after.Data {
		if _, had := before.Data[name]; !had {
			note("data."+name, nil, value)
		}
	}
	note("status", before.Status, after.Status)
	note("priority", before.Priority, after.Priority)
	note("next_run", shownTime(before.NextRun), shownTime(after.NextRun))
	note("deadline", shownTime(before.Deadline), shownTime(after.Deadline))
	if !slices.Equal(before.Tags, after.Tags) {
		note("tags", before.Tags, after.Tags)
	}
	return changes
}

func shownTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return string(schemas.At(t))
}

func (m *machine) applyEffect(e effect) (map[string]schemas.Change, error) {
	if len(e.set) == 0 && e.status == nil {
		return nil, nil
	}
	before := m.item
	for _, assignment := range e.set {
		value, err := assignment.value.Value(&m.item, m.now)
		if err == nil {
			err = m.mergeData(schemas.Data{assignment.field: m.asField(assignment.field, value)})
		}
		if err != nil {
			m.item = before
			return nil, fmt.Errorf("set %s: %w", assignment.field, err)
		}
	}
	if e.status != nil {
		m.item.Status = *e.status
	}
	return differences(&before, &m.item), nil
}

// asField lets `set` put a time into a date field, a number into a text field, and 5.00 into an integer field.
func (m *machine) asField(name string, value any) any {
	field, _ := m.process.Field(name)
	text, scalar := scalarText(value)
	if at, err := time.Parse(time.RFC3339, text); err == nil && field.Type == schemas.Date {
		return at.In(m.process.Calendar.zone).Format(time.DateOnly)
	}
	if _, isText := value.(string); scalar && !isText && field.Type == schemas.Text {
		return text
	}
	if number, isWhole := wholeNumber(value); isWhole && field.Type == schemas.Integer {
		return number
	}
	return value
}
