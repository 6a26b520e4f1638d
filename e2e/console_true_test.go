package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/schemas"
)

func TestConsoleIsTrue(t *testing.T) {
	runJourneys(t, map[string]func(*testing.T, *desk){
		"stale": trueWhenStale, "paging": truePaging, "pause": trueSecondPause, "zone": trueInOneZone,
		"bulk-option": trueFirstClickInBulk, "import-option": trueFirstClickInImport,
	})
}

func trueWhenStale(t *testing.T, d *desk) {
	item := d.add("A-1", "Acme", "10")
	d.open("/items/" + item.ID)
	d.fill("#refresh", "2")
	evaluate[chromedp.Void](d.tab, `() => getSelection().selectAllChildren(document.getElementById("item-id"))`)
	got(d.api.Act(t.Context(), item.ID, schemas.ActionCancel, schemas.ActionOptions{}))(t)
	d.await("#stale:not([hidden])", "while you have something selected")
	require.Equal(t, "pending", d.text("#state"))
	evaluate[chromedp.Void](d.tab, `() => getSelection().empty()`)
	d.await("#state", "cancelled")
	d.await("#stale[hidden]", "")

	got(d.api.Bulk(t.Context(), d.process, schemas.Bulk{Action: schemas.ActionDelete, IDs: []string{item.ID}}))(t)
	d.await("#stale:not([hidden])", "has been deleted")
	require.Empty(t, d.texts("#actions button:enabled"))
	d.fill("#refresh", "0")
	d.await("#stale:not([hidden])", "Refresh is paused")
}

func truePaging(t *testing.T, d *desk) {
	keyIsHidden := strings.Replace(consoleProcess, "required: true, display: true", "required: true", 1)
	got(d.api.Apply(t.Context(), d.process, fmt.Appendf(nil, keyIsHidden, d.process)))(t)
	table := "number,vendor,amount\nB-1,Bolt,10\n"
	for i := range 110 {
		table += fmt.Sprintf("A-%03d,Acme,10\n", i)
	}
	d.importRows(table)
	d.open(d.home + "/items?q=acme&order=oldest")
	require.Equal(t, "110 items", d.text("#total"))
	d.follow("[rel=next]")
	second := d.address()
	d.follow("[rel=next]")
	d.follow("[rel=prev]")
	require.Equal(t, second, d.address())
	require.Equal(t, "A-050", d.listed()[0], "the key has a column")

	d.click("#list [name=id]")
	d.follow(".bulk-bar [value=cancel]")
	d.follow("[name=confirm]")
	require.Equal(t, second, d.address())
	d.follow("#list a.strong")
	d.click("[data-open=delete]")
	d.follow("#delete .primary")
	require.Equal(t, second, d.address())
	d.follow("[rel=prev]")
	require.Equal(t, "A-000", d.listed()[0])
	require.Empty(t, d.texts("[rel=prev]"))
}

func trueSecondPause(t *testing.T, d *desk) {
	d.add("A-1", "Acme", "10")
	d.open(d.home)
	d.click("#stages [data-fill-stage=post]")
	got(d.api.Pause(t.Context(), d.process, "post", "the ledger is closed"))(t)
	d.fill("#pause [name=reason]", "the audit")
	d.follow("#pause .primary")
	require.Contains(t, d.text(".toast"), "Already paused")
	d.open(d.home + "/items")
	require.Regexp(t, "the ledger is closed.*the audit", d.text("#pauses"))
	require.Contains(t, d.text("#list tbody"), "paused")
}

func trueInOneZone(t *testing.T, d *desk) {
	const note = "2099-07-03 02:00:00 CEST"
	got(d.api.Apply(t.Context(), d.process, fmt.Appendf(nil, "timezone: Europe/Berlin"+consoleProcess, d.process)))(t)
	item := d.add("A-1", "Acme", "10")
	edit := schemas.Edit{NextRun: "2099-07-03T00:00:00Z", Data: schemas.Data{"note": note}}
	got(d.api.Edit(t.Context(), item.ID, edit))(t)
	d.open("/items/" + item.ID)
	for _, selector := range []string{"#why", "#facts", "#history .event-edited"} {
		require.Contains(t, d.text(selector), "Jul 3, 2099, 09:00:00", selector)
	}
	require.Equal(t, "Times in Asia/Tokyo", d.text("#zone"))
	require.Contains(t, d.text("#data dl"), note, "a value stays as it is")
}

func trueFirstClickInBulk(t *testing.T, d *desk) {
	acme, bolt := d.add("A-1", "Acme", "10"), d.add("B-1", "Bolt", "10")
	d.open(d.home + "/items")
	d.click("[data-select-page]")
	d.follow(".bulk-bar [value=edit]")
	d.fill("[name=field]", "Vendor")
	d.fill("[name=value]", "Acme")
	d.follow("footer .primary")
	require.Contains(t, d.text("main"), `did you mean "vendor"`)
	d.fill("[name=field]", "vendor")
	d.follow("footer .primary")
	require.Contains(t, d.text("#count"), "1 item will be changed")

	d.fill("[name=value]", "Bolt")
	d.follow("[name=confirm]")
	require.Contains(t, d.text("#recounted"), "Nothing is done yet", "it is as many items, but another one")
	d.fill("[name=value]", "Cole")
	d.follow("[name=confirm]")
	require.Contains(t, d.text("#count"), "2 items will be changed")
	d.fill("[name=value]", "Dale")
	d.follow("[name=confirm]")
	require.Equal(t, "Changed 2 items.", d.text(".toast"))
	require.Equal(t, []any{"Dale", "Dale"}, []any{d.item(acme.ID).Data["vendor"], d.item(bolt.ID).Data["vendor"]})
}

func trueFirstClickInImport(t *testing.T, d *desk) {
	d.open(d.home + "/import")
	d.choose("[name=file]", d.file("may.csv", "number,amount\nA-1,10\n"))
	d.await("#rows", "A-1")
	d.click("[name=set]")
	inTab(d.tab, "type", chromedp.KeyEvent("vendor=Acme"))

	// The press leaves the option, and the new preview comes before the release.
	middle := evaluate[[2]float64](d.tab, `() => {
		const button = document.querySelector("#summary button");
		button.scrollIntoView({block: "center"});
		const {x, y, width, height} = button.getBoundingClientRect();
		return [x + width / 2, y + height / 2];
	}`)
	left := []chromedp.MouseOption{chromedp.ButtonLeft, chromedp.ClickCount(1)}
	inTab(d.tab, "the press", chromedp.MouseEvent(chromedp.MousePressed, middle[0], middle[1], left...))
	evaluate[chromedp.Void](d.tab, `async () => {
		while (!sending.responseURL.includes("Acme") || sending.readyState !== sending.DONE) await pause(10);
	}`)
	d.load("the release", chromedp.MouseEvent(chromedp.MouseReleased, middle[0], middle[1], left...))
	d.open(d.home + "/items")
	require.Contains(t, d.text("#list"), "Acme")
}
