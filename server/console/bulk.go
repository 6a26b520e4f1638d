package console

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/stagework/stagework/schemas"
)

var pastTense = map[schemas.Action]string{
	schemas.ActionEdit: "changed", schemas.ActionHold: "held", schemas.ActionRelease: "released", schemas.ActionCancel: "cancelled",
	schemas.ActionRestart: "restarted", schemas.ActionDelete: "deleted", schemas.ActionApprove: "approved",
	schemas.ActionReject: "rejected", schemas.ActionResolve: "resolved",
}

// bulkPage asks before an action on many items, with the count from a dry run.
type bulkPage struct {
	frame
	Form   url.Values
	Action schemas.Action
	Past   string
	IDs    []string
	Chips  []chip
	Back   string
	// Result is nil until there is something to count.
	Result *schemas.BulkResult
	// Counted identifies the request that Result is for, and CountedAt keeps out items that are added later.
	Counted, CountedAt string
}

// bulk does an action only if the form confirms a count of that very action. Otherwise it counts, and asks.
func bulk(v *visit) error {
	form := v.Request.PostForm
	action := schemas.Action(form.Get("action"))
	f, err := v.processFrame("items", capital(action)+" items")
	if err != nil {
		return err
	}
	name := f.Process.Name
	page := &bulkPage{
		frame: f, Form: form, Action: action, Past: pastTense[action], Back: localPath(form.Get("back"), itemsURL(name)),
		CountedAt: cmp.Or(form.Get("counted_at"), instant(time.Now().Add(time.Millisecond))),
	}
	request, err := page.request()
	page.Counted = digestOf(request)
	switch {
	case err != nil:
	case action == schemas.ActionEdit && reflect.DeepEqual(request.Edit, schemas.Edit{}):
	case form.Get("confirm") == page.Counted:
		result, err := v.engine.Bulk(v.ctx(), name, request)
		return v.conclude(page.Back, describeBulk(page.Past, result), err)
	default:
		request.DryRun, v.caller.IdempotencyKey = true, ""
		var result schemas.BulkResult
		if result, err = v.engine.Bulk(v.ctx(), name, request); err == nil {
			page.Result = &result
		}
	}
	if err != nil {
		page.refuse(v, err)
	}
	return v.render("bulk", page)
}

// request reads the form, and notes on the page which items it names.
func (p *bulkPage) request() (request schemas.Bulk, err error) {
	form := p.Form
	request.Action, request.ActionOptions = p.Action, actionOptions(form)
	if form.Get("all") != "" {
		query, err := url.ParseQuery(form.Get("filter"))
		if err != nil {
			return request, schemas.ErrBadRequest.Withf("the filter cannot be read: %v", err)
		}
		filter, err := schemas.ParseFilter(query)
		if err != nil {
			return request, err
		}
		p.Chips = chipsOf(filter.Query())
		filter.CreatedBefore = cmp.Or(filter.CreatedBefore, schemas.Moment(p.CountedAt))
		request.Filter = &filter
	} else if p.IDs, request.IDs = form["id"], form["id"]; len(p.IDs) == 0 {
		return request, schemas.ErrBadRequest.Withf("select some items first")
	}
	if p.Action != schemas.ActionEdit {
		return request, nil
	}
	request.Edit = schemas.Edit{
		NextRun: schemas.Moment(form.Get("next_run")), Deadline: schemas.Moment(form.Get("deadline")),
		ShiftNextRun: strings.TrimSpace(form.Get("shift_next_run")), AddTags: splitTags(form.Get("add_tags")), RemoveTags: splitTags(form.Get("remove_tags")),
	}
	if status := form.Get("status"); status != "" {
		request.Status = &status
	}
	if name := strings.TrimSpace(form.Get("field")); name != "" {
		field, _ := p.Process.Field(name)
		value, err := fieldValue(name, form.Get("value"), field.Type == schemas.JSON)
		if request.Data = (schemas.Data{name: value}); err != nil {
			return request, err
		}
	}
	request.Priority, err = parsePriority(form.Get("priority"))
	return request, err
}

// digestOf covers all that could change a request's count.
func digestOf(request schemas.Bulk) string {
	request.Note = ""
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(encodeJSON(request, ""))))
}

func describeBulk(past string, result schemas.BulkResult) string {
	text := capital(past) + " " + plural(result.Changed, "item") + "."
	if result.Skipped > 0 {
		text += " " + sentence("skipped "+number(result.Skipped)+": "+result.Reason)
	}
	return text
}
