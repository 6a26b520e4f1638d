package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/schemas"
)

// TestConsoleActsOnWhatWasSeen has someone else change things while a page is open.
func TestConsoleActsOnWhatWasSeen(t *testing.T) {
	runJourneys(t, map[string]func(*testing.T, *desk){
		"refresh": seenRefreshRenewsNoConsent, "inbox": seenInboxRefusesAChangedItem, "dialogs": seenDialogsLeftOpen,
		"second-click": seenSecondClick, "two-edits": seenTwoEditForms, "own-upload": seenOwnUploadIsNoChange,
		"duplicate": seenDuplicate, "bulk-matches": seenBulkOnMatches, "bulk-ticks": seenBulkOnTicks, "one-error": seenRestartOfOneError,
	})
}

func (d *desk) redefine(rest string) {
	d.t.Helper()
	got(d.api.Apply(d.t.Context(), d.process, []byte("name: "+d.process+"\n"+rest)))(d.t)
}

func (d *desk) act(id string, actions ...schemas.Action) {
	d.t.Helper()
	for _, action := range actions {
		got(d.api.Act(d.t.Context(), id, action, schemas.ActionOptions{}))(d.t)
	}
}

func (d *desk) set(id, field string, value any) {
	d.t.Helper()
	got(d.api.Edit(d.t.Context(), id, schemas.Edit{Data: schemas.Data{field: value}}))(d.t)
}

func (d *desk) attach(id, name, content string) {
	d.t.Helper()
	got(d.api.Attach(d.t.Context(), id, name, "", strings.NewReader(content)))(d.t)
}

func (d *desk) complete() { d.work("desk-1", schemas.Report{Complete: &schemas.Completion{}}) }

// consent says on a refused form that its changes have been looked at, and sends it again.
func (d *desk) consent() int {
	d.t.Helper()
	d.click("[name=revision][type=checkbox]")
	return d.follow("main footer .primary")
}

func (d *desk) tick(items ...schemas.Item) {
	d.t.Helper()
	for _, item := range items {
		d.click(fmt.Sprintf(`#list [value="%s"]`, item.ID))
	}
}

const twoReviews = `
key: [number]
fields: {number: text, amount: decimal}
stages: [{name: first, run: review}, {name: second, run: review}, {name: post}]`

func seenRefreshRenewsNoConsent(t *testing.T, d *desk) {
	d.redefine(twoReviews)
	for shows, change := range map[string]func(id string){
		"data.amount 500 9000": func(id string) { d.set(id, "amount", 9000) },
		"attached bill.pdf":    func(id string) { d.attach(id, "bill.pdf", "never opened") },
		"Approved at first":    func(id string) { d.act(id, schemas.ActionApprove) },
	} {
		id := d.add(shows, "Acme", "500").ID
		d.open("/items/" + id)
		d.fill("#refresh", "2")
		change(id)
		changed := d.item(id)
		d.await("#changes", "has changed since you opened the page")
		require.Contains(t, d.text("#changes"), shows)

		d.click("[data-open=approve]")
		require.True(t, d.visible("#approve .if-changed"))
		d.fill("#approve [name=note]", "checked with the order")
		require.Equal(t, 409, d.follow("#approve .primary"))
		require.Contains(t, d.text("#changes"), shows)
		require.Equal(t, "checked with the order", d.value("[name=note]"))
		require.Equal(t, 409, d.load("no tick", chromedp.Submit(chromedp.CSS("#refusal"))), "the refusal alone renews nothing")
		require.Equal(t, changed.Revision, d.item(id).Revision)

		require.Equal(t, 200, d.consent())
		require.NotEqual(t, changed.Stage, d.item(id).Stage)
	}

	id := d.add("looked again", "Acme", "500").ID
	d.open("/items/" + id)
	d.set(id, "amount", 9000)
	d.await("#changes", "9000")
	d.follow("#changes a")
	d.click("[data-open=approve]")
	require.Contains(t, d.text("#approve .subject"), "9000")
	require.False(t, d.visible("#approve .if-changed"))
	require.Equal(t, 200, d.follow("#approve .primary"))
	require.Equal(t, "second", d.item(id).Stage)
}

func seenInboxRefusesAChangedItem(t *testing.T, d *desk) {
	id := d.add("A-1", "Acme", "5000").ID
	d.open("/reviews?process=" + d.process)
	d.set(id, "iban", "DE99-OTHER")
	d.fill(".review [name=note]", "no order")
	require.Equal(t, 409, d.follow(".review .danger"))
	require.Regexp(t, `Edited at approve by \S+.* data.iban`, d.text("#changes"))
	require.NotContains(t, d.text("main"), "DE99-OTHER", "a secret stays masked")
	require.Equal(t, schemas.HoldReview, d.item(id).Hold)

	d.set(id, "amount", 7000)
	d.click("[name=revision][type=checkbox]")
	require.Equal(t, 409, d.follow("#decision .danger"), "the tick is for the changes that were shown")
	d.click("[name=revision][type=checkbox]")
	require.Equal(t, 200, d.follow("#decision .danger"))
	require.Equal(t, "no order", d.item(id).Error.Message)
}

func seenDialogsLeftOpen(t *testing.T, d *desk) {
	nothing := func(string) {}
	hold := func(id string) { d.act(id, schemas.ActionHold) }
	raise := func(id string) { d.set(id, "amount", 20) }
	doubt := func(string) { d.fail("desk-1", schemas.UnknownError, "the screen froze") }
	for _, tt := range []struct {
		dialog            string
		before, meanwhile func(id string)
	}{
		{
			"restart", func(string) { d.fail("desk-1", schemas.BusinessError, "no vendor") },
			func(id string) { d.act(id, schemas.ActionRestart); d.complete() },
		},
		{"release", hold, func(id string) { d.act(id, schemas.ActionRelease, schemas.ActionHold) }},
		{"delete", nothing, func(string) { d.complete() }},
		{"resolve", doubt, func(id string) {
			got(d.api.Act(t.Context(), id, schemas.ActionResolve, schemas.ActionOptions{Outcome: "retry"}))(t)
			doubt(id)
		}},
		{"hold", nothing, func(id string) { d.act(id, schemas.ActionCancel) }},
		{"cancel", hold, raise},
		{"attach", hold, raise},
		{"detach", func(id string) { hold(id); d.attach(id, "a.txt", "old") }, func(id string) { d.attach(id, "a.txt", "new") }},
		{"signal", nothing, raise},
	} {
		if tt.dialog == "signal" {
			d.redefine("key: [number]\nstages: [{name: confirm, run: pass, wait_for: confirmed}]")
		}
		id := d.add(tt.dialog, "Acme", "10").ID
		tt.before(id)
		d.open("/items/" + id)
		d.fill("#refresh", "2")
		d.click("[data-open=" + tt.dialog + "]")
		tt.meanwhile(id)
		changed := d.item(id)
		d.await("#changes", "has changed")
		switch tt.dialog {
		case "resolve":
			d.click("#resolve [value=done]")
		case "attach":
			d.choose("#attach [name=file]", d.file("a.txt", "late"))
		}
		require.Equal(t, 409, d.follow("#"+tt.dialog+" .primary"), tt.dialog)
		require.NotEmpty(t, d.texts("#changes li"), tt.dialog)
		require.Equal(t, changed.Revision, d.item(id).Revision, tt.dialog)
	}
}

func seenSecondClick(t *testing.T, d *desk) {
	first, second := d.add("A-1", "Acme", "5000"), d.add("A-2", "Acme", "6000")
	d.open("/reviews?process=" + d.process)
	const middles = `(selector) => [...document.querySelectorAll(selector)].map((button) => {
		const box = button.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})`
	before := evaluate[[][2]float64](d.tab, middles, ".review .primary")
	click := chromedp.MouseClickXY(before[0][0], before[0][1])
	inTab(d.tab, "the first click", click)
	d.await(".review output", "A-1 was approved")
	require.Equal(t, before, evaluate[[][2]float64](d.tab, middles, ".review .primary"), "nothing has moved")

	evaluate[chromedp.Void](d.tab, `() => { window.sent = 0; addEventListener("submit", () => window.sent++, true) }`)
	inTab(d.tab, "the second click", click)
	require.Zero(t, evaluate[int](d.tab, `() => window.sent`))
	require.Equal(t, []string{"post", "approve"}, []string{d.item(first.ID).Stage, d.item(second.ID).Stage})

	// The second half of a double click, as it arrives on the page that the first half has led to.
	inTab(d.tab, "a double click", chromedp.MouseClickXY(before[1][0], before[1][1], chromedp.ClickCount(2)))
	require.Zero(t, evaluate[int](d.tab, `() => window.sent`))
}

func seenTwoEditForms(t *testing.T, d *desk) {
	id := d.add("A-1", "Acme", "10").ID
	got(d.api.Edit(t.Context(), id, schemas.Edit{Data: schemas.Data{"memo": "a"}, Tags: []string{"old", "kept"}}))(t)
	d.open("/items/" + id + "/edit")
	got(d.api.Edit(t.Context(), id, schemas.Edit{
		Data: schemas.Data{"vendor": "Bolt", "amount": 11, "memo": nil}, AddTags: []string{"theirs"}, Priority: new(1),
	}))(t)
	d.fill(`[name="data.amount"]`, "12")
	d.fill(`[name="data.memo"]`, "b")
	d.fill("[name=tags]", "kept, mine")
	d.fill("[name=extra_name]", "desk")
	d.fill("[name=extra_value]", "north")
	require.Equal(t, 409, d.follow("#item-form .primary"))
	require.Contains(t, d.text("#changes"), "data.vendor Acme Bolt")
	require.Equal(t, []string{"Bolt", "12"}, []string{d.value(`[name="data.vendor"]`), d.value(`[name="data.amount"]`)})
	require.Equal(t, json.Number("11"), d.item(id).Data["amount"])

	got(d.api.Edit(t.Context(), id, schemas.Edit{Priority: new(2), Status: new("asked"), Deadline: "2099-01-01"}))(t)
	require.Equal(t, 200, d.consent())
	item := d.item(id)
	require.Equal(t, []any{"Bolt", json.Number("12"), "north"}, []any{item.Data["vendor"], item.Data["amount"], item.Data["desk"]})
	require.Equal(t, "b", item.Data["memo"], "what was typed outlives its field")
	require.ElementsMatch(t, []string{"kept", "theirs", "mine"}, item.Tags)
	require.Equal(t, []any{2, "asked", 2099}, []any{item.Priority, item.Status, item.Deadline.Year()})
}

func seenOwnUploadIsNoChange(t *testing.T, d *desk) {
	id := d.add("A-1", "Acme", "10").ID
	d.open("/items/" + id + "/edit")
	d.choose(`[name="file.data.scan"]`, d.file("scan.pdf", "the scan"))
	d.fill(`[name="data.amount"]`, "lots")
	require.Equal(t, 422, d.follow("#item-form .primary"))
	require.Contains(t, d.text("#item-form"), "Choose your files again: scan.pdf")

	d.choose(`[name="file.data.scan"]`, d.file("scan.pdf", "a better scan"))
	d.fill(`[name="data.amount"]`, "12")
	d.sendBehindTheScenes()
	require.Equal(t, 200, d.follow("#item-form .primary"), "nor is the first copy of a form that is sent twice")
	require.Equal(t, "A-1 was saved.", d.text(".toast"))
	require.Equal(t, "a better scan", d.fetch("GET", "#files a").Body)
}

// sendBehindTheScenes sends the item's form and stays on its page, as the first half of a double click does.
func (d *desk) sendBehindTheScenes() {
	d.t.Helper()
	evaluate[chromedp.Void](d.tab, `async () => {
		await fetch(location.href, {method: "POST", body: new FormData(document.forms["item-form"])});
	}`)
}

func seenDuplicate(t *testing.T, d *desk) {
	id := d.add("A-1", "Acme", "10").ID
	d.attach(id, "letter.txt", "a letter")
	got(d.api.Edit(t.Context(), id, schemas.Edit{Priority: new(2), Tags: []string{"urgent", "north"}}))(t)
	d.act(id, schemas.ActionCancel)
	d.open("/items/" + id + "/duplicate")
	require.Equal(t, "2", d.value("[name=priority]"))
	require.Contains(t, d.value("[name=tags]"), "urgent")
	require.Contains(t, d.text("#copied-files"), "letter.txt")

	d.set(id, "amount", 900)
	d.fill(`[name="data.number"]`, "A-2")
	d.fill("[name=tags]", "")
	require.Equal(t, 409, d.follow("#item-form .primary"))
	require.Equal(t, 1, d.stats().Total)
	require.Equal(t, "900", d.value(`[name="data.amount"]`))

	got(d.api.Edit(t.Context(), id, schemas.Edit{Priority: new(9)}))(t)
	require.Equal(t, 200, d.consent())
	duplicate := d.shown()
	require.Equal(t, []any{"A-2", json.Number("900"), 2}, []any{duplicate.Key, duplicate.Data["amount"], duplicate.Priority})
	require.Empty(t, duplicate.Tags)
}

func seenBackToTheAddForm(t *testing.T, d *desk) {
	d.redefine(scannedProcess)
	d.open(d.home + "/add")
	d.fill(`[name="data.amount"]`, "10")
	d.choose(`[name="file.data.scan"]`, d.file("scan.pdf", "the first scan"))
	d.fill("label:has([name=next_run]) [type=datetime-local]", "2099-04-03T09:00")
	used := d.value("[name=once]")
	d.follow("#item-form .primary")
	first := d.shown()

	d.back(`#item-form [name=once]:not([value="` + used + `"])`)
	const filled = `() => [...document.querySelectorAll("#item-form input:not([name=once])")].map((e) => e.value).join("")`
	require.Empty(t, evaluate[string](d.tab, filled))
	d.fill(`[name="data.amount"]`, "20")
	d.follow("#item-form .primary")
	second := d.shown()
	require.Equal(t, schemas.Data{"amount": json.Number("20")}, second.Data)
	require.Empty(t, second.Files)
	require.Equal(t, first.Files, d.item(first.ID).Files)

	d.open(d.home + "/add")
	d.choose(`[name="file.data.scan"]`, d.file("scan.pdf", "one"))
	d.sendBehindTheScenes()
	d.choose(`[name="file.data.scan"]`, d.file("scan.pdf", "two"))
	d.follow("#item-form .primary")
	require.Equal(t, 4, d.stats().Total, "the same form with another file is another item")
}

func seenBackToTheList(t *testing.T, d *desk) {
	d.add("A-1", "Acme", "10")
	meant := d.add("A-2", "Acme", "10")
	d.open(d.home + "/items")
	d.tick(meant)
	d.follow(".bulk-bar [value=cancel]")
	d.add("A-3", "Acme", "10")
	d.back(`[aria-label="Select A-3"]`)
	require.Equal(t, []string{"A-3", "A-2", "A-1"}, d.listed())
	require.Empty(t, d.texts("#selection :checked"))
}

func seenBulkOnMatches(t *testing.T, d *desk) {
	var items []schemas.Item
	for i := range 14 {
		items = append(items, d.add(fmt.Sprint("A-", i), "Acme", "10"))
	}
	for _, item := range items[:12] {
		d.act(item.ID, schemas.ActionCancel)
	}
	d.open(d.home + "/items?state=cancelled")
	d.click("[data-select-page]")
	d.click("[name=all]")
	d.follow(".bulk-bar [value=delete]")
	require.Contains(t, d.text("#count"), "12 items will be deleted")
	require.Contains(t, d.texts("#first a"), "A-0")
	require.Contains(t, d.text("#first"), "and 2 more")

	d.act(items[12].ID, schemas.ActionCancel)
	d.act(items[13].ID, schemas.ActionCancel)
	d.set(items[0].ID, "amount", 20)
	d.follow("[name=confirm]")
	require.Contains(t, d.text(".toast"), "Deleted 11 items. Skipped 1")
	require.Equal(t, []string{"A-13", "A-12", "A-0"}, d.listed())
}

func seenBulkOnTicks(t *testing.T, d *desk) {
	paid, raised, meant := d.add("A-1", "Acme", "10"), d.add("A-2", "Acme", "10"), d.add("A-3", "Acme", "10")
	d.open(d.home + "/items")
	d.tick(paid, raised, meant)
	d.complete()
	d.follow(".bulk-bar [value=delete]")
	require.Equal(t, []string{"A-2", "A-3"}, d.texts("#first a"))
	require.Regexp(t, "A-1 is left out.*Completed at post by desk-1", d.text(".changed-row"))

	d.set(raised.ID, "amount", 20)
	d.follow("footer button:not(.primary)")
	require.Equal(t, []string{"A-3"}, d.texts("#first a"), "counting again renews nothing")
	d.follow("[name=confirm]")
	require.Equal(t, []string{"A-2", "A-1"}, d.listed())

	d.tick(raised)
	d.set(raised.ID, "amount", 30)
	d.follow(".bulk-bar [value=cancel]")
	require.Equal(t, []string{"Cancel 0 items"}, d.texts("[name=confirm]:disabled"))
}

func seenRestartOfOneError(t *testing.T, d *desk) {
	for i, code := range []string{"", "", "", "locked", "locked"} {
		d.add(fmt.Sprint("A-", i), "Acme", "10")
		d.work("desk-1", schemas.Report{Fail: &schemas.Fault{
			Type: schemas.BusinessError, Code: code, Checkpoint: schemas.Checkpoint{Message: "refused"},
		}})
	}
	d.open(d.home)
	require.Equal(t, []string{"3", "2"}, d.texts("#errors td:first-child"))
	d.follow("#errors button")
	d.follow("footer button:not(.primary)")
	require.Equal(t, []string{"A-0", "A-1", "A-2"}, d.texts("#first a"))
	d.follow("[name=confirm]")
	require.Equal(t, 3, d.stats().States[schemas.Pending])
	require.Equal(t, []string{"2"}, d.texts("#errors td:first-child"))
}
