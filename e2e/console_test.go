package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/client"
	"github.com/stagework/stagework/internal/testing/harness"
	"github.com/stagework/stagework/schemas"
)

const consoleProcess = `
name: %s
key: [number]
fields:
  number: {type: text, required: true, display: true}
  vendor: {type: text, display: true}
  amount: {type: decimal, required: true}
  due:    {type: date}
  iban:   {type: text, secret: true}
  scan:   {type: file}
stages:
  - {name: approve, run: review, when: data.amount > 1000}
  - {name: post, repeatable: false, lease: 10m}
`

// desk is an operator's tab, with a process of its own and a client to set it up and check it by.
type desk struct {
	*tab
	api *client.Client
	// home is the process's page.
	process, home string
}

func TestConsole(t *testing.T) {
	runJourneys(t, map[string]func(*testing.T, *desk){
		"overview": consoleOverview, "refresh": consoleRefresh, "pause": consolePause, "restart-these": consoleRestartThese,
		"filters": consoleFilters, "bulk-selection": consoleBulkOnSelection, "bulk-matches": consoleBulkOnAllThatMatch,
		"add": consoleAdd, "edit": consoleEdit, "actions": consoleActions, "review": consoleReview, "import": consoleImport,
		"undo": consoleUndo, "family": consoleFamily, "text": consoleKeepsText, "downloads": consoleDownloads,
		"search": consoleSearch,
	})
	t.Run("roles", func(t *testing.T) { consoleRoles(t, startChromium(t)) })
}

// runJourneys gives each journey a tab and a process of its own, on one engine.
func TestConsoleWithBackAndDocuments(t *testing.T) {
	runJourneysIn(t, startWholeChromium(t), map[string]func(*testing.T, *desk){
		"leaving": clerkLeavesThePage, "two-tabs": clerkHasTwoTabs,
		"back-to-add": seenBackToTheAddForm, "back-to-list": seenBackToTheList,
		"double-click": tasksDoubleClickAndBack, "documents": tasksShowDocuments,
	})
}

func runJourneys(t *testing.T, journeys map[string]func(*testing.T, *desk)) {
	runJourneysIn(t, startChromium(t), journeys)
}

func runJourneysIn(t *testing.T, browser chromium, journeys map[string]func(*testing.T, *desk)) {
	api := startConsoleEngine(t).Client("")
	for name, journey := range journeys {
		t.Run(name, func(t *testing.T) { journey(t, newDesk(t, browser, api, "console-"+name)) })
	}
}

// startConsoleEngine starts an engine apart from the other tests', since some pages show every process.
func startConsoleEngine(t *testing.T, args ...string) *harness.Engine {
	t.Helper()
	engine := harness.NewEngine(t.TempDir(), args...)
	t.Cleanup(engine.Kill)
	require.NoError(t, engine.Start())
	return engine
}

func newDesk(t *testing.T, browser chromium, api *client.Client, process string) *desk {
	t.Helper()
	_, err := api.Apply(t.Context(), process, fmt.Appendf(nil, consoleProcess, process))
	require.NoError(t, err)
	return &desk{tab: browser.newTab(t, api.URL()), api: api, process: process, home: "/processes/" + process}
}

func (d *desk) add(number, vendor, amount string) schemas.Item {
	d.t.Helper()
	item, err := d.api.Add(d.t.Context(), d.process, schemas.NewItem{
		Data: schemas.Data{"number": number, "vendor": vendor, "amount": json.Number(amount), "iban": "DE02-SECRET"},
	})
	require.NoError(d.t, err)
	return item
}

func (d *desk) item(id string) schemas.Item {
	d.t.Helper()
	item, err := d.api.Item(d.t.Context(), id)
	require.NoError(d.t, err)
	return item
}

func (d *desk) stats() schemas.Stats {
	d.t.Helper()
	stats, err := d.api.Stats(d.t.Context(), d.process)
	require.NoError(d.t, err)
	return stats
}

// fail has a bot take the next item and report an error. A system error comes before any of the work.
func (d *desk) fail(bot string, kind schemas.ErrorType, message string) {
	d.t.Helper()
	d.work(bot, schemas.Report{Fail: &schemas.Fault{
		Type: kind, NothingDone: kind == schemas.SystemError, Checkpoint: schemas.Checkpoint{Message: message},
	}})
}

// work has a bot take the next item at the stage post, and report on it.
func (d *desk) work(bot string, report schemas.Report) {
	d.t.Helper()
	post := []schemas.StageRef{{Process: d.process, Stage: "post"}}
	claimed := got(d.api.Claim(d.t.Context(), schemas.ClaimRequest{Bot: bot, TaskID: "task-7", Stages: post}))(d.t)
	require.NotNil(d.t, claimed.Claim, claimed.Detail)
	got(d.api.Report(d.t.Context(), claimed.Claim.ID, report))(d.t)
}

func (d *desk) file(name, content string) string {
	d.t.Helper()
	path := filepath.Join(d.t.TempDir(), name)
	require.NoError(d.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// listed returns the first column of the list of items.
func (d *desk) listed() []string { return d.texts("#list tbody a.strong") }

func consoleOverview(t *testing.T, d *desk) {
	d.add("A-1", "Acme", "10")
	d.add("A-2", "Acme", "5000")
	require.Equal(t, 200, d.open("/"))
	concerns := d.texts(fmt.Sprintf(`.concern[href^="%s#"], .concern[href*="process=%s&"]`, d.home, d.process))
	require.Len(t, concerns, 2)
	require.Contains(t, concerns[0], "No bot has asked for the stage post")
	require.Contains(t, concerns[1], "1 item to approve or reject")

	d.follow(fmt.Sprintf(`#processes a[href="%s"]`, d.home))
	require.Equal(t, []string{"approve", "post"}, d.texts(".pipeline .name"))
	d.follow(`.pipeline a[href$="stage=post&state=pending"] .count`)
	require.Equal(t, []string{"A-1"}, d.listed())

	require.Equal(t, 404, d.open(d.home+"-misspelt"))
	require.Contains(t, d.text("[role=alert]"), d.process+"-misspelt")
	require.Equal(t, 404, d.open("/no/such/page"))
	require.Equal(t, "Not found", d.text("h1"))
}

func consoleRefresh(t *testing.T, d *desk) {
	d.open(d.home + "/items")
	require.Contains(t, d.text("#list"), "No item yet")
	d.fill("#refresh", "2")
	d.add("A-1", "Acme", "10")
	d.await("#list", "A-1")

	d.click("#list [name=id]")
	d.add("A-2", "Acme", "10")
	d.await("#counts [aria-current] small", "2")
	require.Equal(t, []string{"A-1"}, d.listed(), "a selection holds the list while the counts move on")
}

func consolePause(t *testing.T, d *desk) {
	item := d.add("A-1", "Acme", "10")
	d.open(d.home)
	d.click("#stages [data-fill-stage=post]")
	d.fill("#pause [name=reason]", "the ledger is closed")
	d.follow("#pause .primary")
	require.True(t, d.stats().Stages[1].Paused)
	require.False(t, d.stats().Paused)

	d.open("/items/" + item.ID)
	require.Contains(t, d.text("#why"), "the ledger is closed")
	d.open("/audit")
	require.Contains(t, d.text("#audit"), "stage.pause")

	d.open(d.home)
	d.follow("#stages button[value=post]")
	require.False(t, d.stats().Stages[1].Paused)
}

func consoleRestartThese(t *testing.T, d *desk) {
	for i, message := range []string{"portal down", "portal down", "bad login"} {
		d.add(fmt.Sprint("A-", i), "Acme", "10")
		d.fail("desk-1", schemas.SystemError, message)
	}
	d.open(d.home)
	require.Contains(t, d.texts("#errors tbody tr")[0], "portal down")
	d.follow("#errors button")
	require.Contains(t, d.text("#count"), "2 items will be restarted")
	d.follow("[name=confirm]")
	require.Equal(t, d.home, d.address())
	require.Equal(t, 2, d.stats().States[schemas.Pending])
	require.NotContains(t, d.text("#errors"), "portal down")
}

func consoleKeepsText(t *testing.T, d *desk) {
	const markup = `"'><img class=planted src=/x></textarea></title><script class=planted>throw 1</script>`
	failed := d.add("1"+markup, markup, "10")
	_, err := d.api.Edit(t.Context(), failed.ID, schemas.Edit{Data: schemas.Data{markup: markup + "\n"}, Tags: []string{markup}, Status: new(markup)})
	require.NoError(t, err)
	d.work(markup, schemas.Report{Fail: &schemas.Fault{
		Type: schemas.BusinessError, Code: markup, Checkpoint: schemas.Checkpoint{Message: markup},
	}})
	d.add("2"+markup, markup, "5000")

	for _, path := range []string{d.home, d.home + "/items", "/items/" + failed.ID, "/items/" + failed.ID + "/edit", "/reviews", "/bots"} {
		require.Equal(t, 200, d.open(path), path)
		require.Contains(t, d.text("main"), markup, path)
		require.Empty(t, d.texts(".planted, [style], style, script:not([src])"), path)
		require.NotContains(t, d.fetch("GET", path).Body, "DE02-SECRET", path)
	}
	policy := d.fetch("GET", "/").Headers["content-security-policy"]
	require.Contains(t, policy, "default-src 'none'")
	require.NotContains(t, policy, "unsafe")

	d.open(d.home + "/import")
	d.choose("[name=file]", d.file("rows.csv", "number,amount\n\""+strings.ReplaceAll(markup, `"`, `""`)+"\",1\n"))
	d.await("#rows", markup)
	require.Empty(t, d.texts(".planted"))
}

func consoleDownloads(t *testing.T, d *desk) {
	item := d.add("A-1", "Acme", "879.60")
	d.add("B-1", "Bolt", "10")
	d.open("/items/" + item.ID)
	d.click("[data-open=attach]")
	d.choose("#attach [name=file]", d.file("a+b #1.html", "<h1>a page</h1>"))
	d.follow("#attach .primary")
	attachment := d.fetch("GET", "#files a")
	require.Equal(t, "<h1>a page</h1>", attachment.Body)
	require.Equal(t, "application/octet-stream", attachment.Headers["content-type"])
	require.Contains(t, attachment.Headers["content-disposition"], "attachment")
	d.click("[data-open=detach]")
	d.follow("#detach .primary")
	require.Empty(t, d.item(item.ID).Files)

	d.open(d.home + "/items?q=acme")
	for _, format := range []string{"csv", "json"} {
		export := d.fetch("GET", `#export a[href*="format=`+format+`"]`).Body
		require.Contains(t, export, "879.60")
		require.NotContains(t, export, "Bolt")
		require.NotContains(t, export, "DE02-SECRET")
	}
	require.Contains(t, d.fetch("GET", `#export a[href*="format=xlsx"]`).Body, "xl/workbook.xml")
	d.open(d.home + "/import")
	require.Contains(t, d.fetch("GET", `a[href$="sample?format=csv"]`).Body, "number,vendor,amount")
}
