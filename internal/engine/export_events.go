package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/stagework/stagework/internal/tabular"
	"github.com/stagework/stagework/schemas"
)

// ExportEvents prepares a file of the items' timelines, with one row for each value that an event changed.
func (e *Engine) ExportEvents(ctx context.Context, name string, filter schemas.Filter, formatName string) (Export, error) {
	_, query, err := e.query(ctx, name, filter)
	format, formatErr := formatNamed(formatName)
	var columns []tabular.Column
	for column := range strings.FieldsSeq("item_id key at type stage actor attempt bot task_id duration_ms error_type error_code message field before after") {
		columns = append(columns, tabular.Column{Name: column})
	}
	return newExport(name+"-events", format, columns, func(writer tabular.Writer) error {
		var timelines map[string][]schemas.Event
		viewer := e.newViewer()
		return e.eachItem(ctx, query, func(items []schemas.Item) (err error) {
			ids := make([]string, len(items))
			for i := range items {
				ids[i] = items[i].ID
			}
			timelines, err = e.store.Events(ctx, ids...)
			return err
		}, func(item *schemas.Item) error {
			err := viewer.maskEvents(ctx, item, timelines[item.ID])
			for _, event := range timelines[item.ID] {
				err = cmp.Or(err, writeEvent(writer, item, event))
			}
			return err
		})
	}), cmp.Or(err, formatErr)
}

func writeEvent(writer tabular.Writer, item *schemas.Item, event schemas.Event) error {
	changed := slices.Sorted(maps.Keys(event.Changes))
	if len(changed) == 0 {
		changed = []string{""}
	}
	failure := deref(event.Error)
	for _, field := range changed {
		if err := writer.Write([]any{
			item.ID, orNil(item.Key), event.At, string(event.Type), orNil(event.Stage), event.Actor, orNil(event.Attempt), orNil(event.Bot),
			orNil(event.TaskID), orNil(event.DurationMS), orNil(string(failure.Type)), orNil(failure.Code), orNil(event.Message),
			orNil(field), event.Changes[field].From, event.Changes[field].To,
		}); err != nil {
			return err
		}
	}
	return nil
}
