package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/schemas"
)

const clerksProcess = `
key: [number]
fields:
  number: {type: text, required: true, display: true}
  vendor: text
  amount: {type: decimal, required: true, total: true}
  due:    date
stages: [{name: post, repeatable: false}]`

func TestAClerkFinishesAnImportAlone(t *testing.T) {
	runJourneys(t, map[string]func(*testing.T, *desk){
		"questions": clerkAnswersQuestions, "mapping": clerkMapsColumns, "lost-answer": clerkLosesTheAnswer,
		"export": clerkChoosesExportColumns,
		"typed":  clerkTypesAsTheFileDoes, "ambiguous": clerkTypesWhatMeansTwoThings, "lost-file": clerkIsAskedForALostFile,
		"mend": clerkMendsInvalidRows, "key": clerkMendsAKey, "grown": clerkImportsAGrownFile, "quotes": clerkSaysWhatQuotesAre,
		"known-keys": clerkSeesConflictsAndTwins, "four-eyes": clerkIsAskedForAName,
	})
}

// preview opens the import page and chooses a file there.
func (d *desk) preview(name, content string) {
	d.t.Helper()
	d.open(d.home + "/import")
	d.choose("[name=file]", d.file(name, content))
}

func (d *desk) importTable(content string) schemas.Item {
	d.t.Helper()
	d.preview("rows.csv", content)
	d.await("#summary", "rows.csv")
	d.follow("#summary .primary")
	return got(d.api.List(d.t.Context(), d.process, schemas.Filter{}, 1, ""))(d.t).Items[0]
}

// typeInto sets an input as typing does, before the person has left it.
func (d *desk) typeInto(selector, text string) {
	d.t.Helper()
	evaluate[chromedp.Void](d.tab, `(selector, text) => {
		const input = document.querySelector(selector);
		input.value = text;
		input.dispatchEvent(new Event("input", {bubbles: true}));
	}`, selector, text)
}

func clerkAnswersQuestions(t *testing.T, d *desk) {
	d.redefine(clerksProcess)
	d.preview("may.csv", "number;amount;due\nA-1;1.250;05/06/2027\nA-2;7.000;07/06/2027\n")
	d.await("#question", "1.250")
	require.NotContains(t, d.text("#preview"), "input.")
	require.Contains(t, d.text(`[data-option=decimal][value=","]`), `"1.250" is 1250`)
	d.click(`[data-option=decimal][value=","]`)
	d.await("#question", "5 June 2027")
	d.click(`[data-option=dates][value=month-first]`)
	d.await("#rows", "2027-05-06")
	require.Contains(t, d.text("#read-as"), "semicolons between cells, numbers with a decimal comma, dates month first")
	require.Equal(t, "8 250", d.text(".total b"))

	d.choose("[name=file]", d.file("june.csv", "number;amount\nA-1;1.250\nA-2;7.000\n"))
	d.await("#question", "1.250")
	d.click(`[data-option=decimal][value=","]`)
	d.await("#summary", "june.csv")
	require.Empty(t, d.value("[name=dates]"), "an answer about one file says nothing of the next")
	d.follow("#summary .primary")
	require.Contains(t, d.text("#brought"), "by console")
	d.follow(`.tabs a[href$="/imports"]`)
	require.Regexp(t, `^june.csv .* console 2 2 – – – – amount 8 250$`, strings.Join(d.texts("#imports td"), " "))
}

func clerkMapsColumns(t *testing.T, d *desk) {
	d.redefine(clerksProcess)
	d.preview("may.csv", "number,\"Sum =\n<b>net</b>\",Supplier\nA-1,12.50,Acme\n")
	d.await("#mapping", "No column for the required field amount")
	d.fill("[data-maps=amount]", "Supplier")
	d.await("#problems", "Acme")
	d.fill("[data-maps=amount]", "Sum = <b>net</b>")
	d.await(".total", "12.50")
	d.fill("[data-maps=vendor]", "Supplier")
	d.await("#rows thead", "vendor")
	d.follow("#summary .primary")
	item := got(d.api.List(t.Context(), d.process, schemas.Filter{}, 1, ""))(t).Items[0]
	require.Equal(t, schemas.Data{"number": "A-1", "amount": json.Number("12.50"), "vendor": "Acme"}, item.Data)
}

func clerkSaysWhatQuotesAre(t *testing.T, d *desk) {
	d.redefine(clerksProcess)
	d.preview("may.tsv", "number\tvendor\tamount\nA-1\tAcme\t1\nA-2\t\"\t2\nA-3\t\"\t3\n")
	d.await("#question", "From line 3 on, quotes join")
	d.click("[data-option=quotes][value=none]")
	d.await("#summary .primary", "Import 3 items")
	require.Empty(t, d.texts("#question"))
}

func clerkMendsInvalidRows(t *testing.T, d *desk) {
	d.redefine(clerksProcess)
	d.importTable("number;amount\nA-1;879,60\nA-2;tbd\nA-3;open\n")
	rows := d.fetch("GET", `#invalid-rows a[href$="format=csv"]`).Body
	require.Contains(t, rows, `3;"amount: ""tbd"" is not a number such as 1250,75";A-2;tbd;`)

	rows = strings.Replace(rows, ";tbd;", ";1.250;", 1)
	d.follow("#invalid-rows .primary")
	d.choose("[name=file]", d.file("corrected.csv", rows))
	d.await("#summary .primary", "Mend 1 item, and 1 as invalid")
	require.Equal(t, "1 250", d.text(".total b"))
	d.follow("#summary .primary")
	require.Equal(t, "1 row to correct", d.text("#invalid-rows h2"))

	d.preview("own.csv", "number;amount\nA-3;12,50\n")
	d.click("[data-option=mend]")
	d.await("#summary .primary", "Mend 1 item")
	d.follow("#summary .primary")
	require.Equal(t, 3, d.stats().States[schemas.Pending])
	require.Equal(t, 3, d.stats().Total)
}

func clerkMendsAKey(t *testing.T, d *desk) {
	d.redefine(clerksProcess)
	item := d.importTable("vendor,number,amount\nAcme, Inc.,A-1,10\n")
	d.open("/items/" + item.ID + "/edit")
	d.fill(`[name="data.number"]`, "A-1")
	d.fill(`[name="data.amount"]`, "10")
	d.fill(`[name="data.column_4"]`, "")
	d.follow("#item-form .primary")
	require.Equal(t, []any{"A-1", schemas.Pending}, []any{d.shown().Key, d.shown().State})
	d.open("/items/" + item.ID + "/edit")
	require.Empty(t, d.texts(`[name="data.number"]`), "the key is final from now on")
}

func clerkImportsAGrownFile(t *testing.T, d *desk) {
	d.redefine("stages: [{name: post}]")
	d.importTable("n\n1\n2\n")
	d.preview("grown.csv", "n\n1\n2\n3\n")
	d.await("#question", "rows.csv")
	require.NotContains(t, d.text("#question"), "only_new")
	d.click("[data-option=only_new]")
	d.await("#summary .primary", "Import 1 item")
	d.follow("#summary .primary")
	require.Equal(t, 3, d.stats().Total)
}

func clerkSeesConflictsAndTwins(t *testing.T, d *desk) {
	d.redefine(clerksProcess)
	d.preview("last-year.csv", "number,amount\nA-1,10\nA-2,20\n")
	d.await("#summary .primary", "Import 2 items")
	d.click("#options summary")
	d.click("[name=as_done]")
	d.await("#summary .primary", "Import 2 items as done")
	d.follow("#summary .primary")
	require.Equal(t, 2, d.stats().States[schemas.Done])

	d.preview("may.csv", "number,amount\nA-1,11\na-2,20\n")
	d.await("#conflicts", "1 conflict")
	require.Contains(t, d.text("#problems tbody"), "conflict")
	require.Regexp(t, "Twins ?1", d.text("#import-counts"))
}

// behindProxy makes the tab reach its engine through a proxy, which has a say in each confirmed import.
func (d *desk) behindProxy(onImport func(w http.ResponseWriter, r *http.Request, engine http.Handler)) {
	target := got(url.Parse(d.origin))(d.t)
	engine := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
	}}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("once") {
			onImport(w, r, engine)
		} else {
			engine.ServeHTTP(w, r)
		}
	}))
	d.t.Cleanup(proxy.Close)
	d.tab = chromium{d.ctx}.newTab(d.t, proxy.URL)
}

func clerkLosesTheAnswer(t *testing.T, d *desk) {
	d.redefine("stages: [{name: post}]")
	var toLose atomic.Int32
	d.behindProxy(func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		if toLose.Add(-1) < 0 {
			engine.ServeHTTP(w, r)
			return
		}
		engine.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusGatewayTimeout)
	})
	toLose.Store(1)
	d.importTable("n\n1\n2\n")
	require.Equal(t, "Imported 2 rows: 2 added, 0 invalid, 0 duplicates left out.", d.text(".toast"))

	toLose.Store(2)
	d.preview("rows.csv", "n\n1\n2\n")
	d.click("[data-option=again]")
	d.click("#summary .primary")
	d.await("#preview", "may or may not be in")
	d.follow("#preview .primary")
	require.Contains(t, d.text(".toast"), "2 added")
	require.Equal(t, 4, d.stats().Total, "three requests have added the rows once")
}

func clerkLeavesThePage(t *testing.T, d *desk) {
	const asksFirst = `() => !dispatchEvent(new Event("beforeunload", {cancelable: true}))`
	arrived := make(chan struct{})
	d.behindProxy(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		close(arrived)
		<-r.Context().Done()
	})
	d.preview("may.csv", "number,amount\nA-1,10\n")
	d.await("#summary", "may.csv")
	require.False(t, evaluate[bool](d.tab, asksFirst), "a preview may be left")
	d.click("#summary .primary")
	<-arrived
	require.True(t, evaluate[bool](d.tab, asksFirst))

	// This stands for the person's "Leave" in the browser's own dialog.
	evaluate[chromedp.Void](d.tab, `() => { BeforeUnloadEvent.prototype.preventDefault = () => {} }`)
	d.follow(`.tabs a[href$="/imports"]`)
	d.await("#word", "You left while may.csv was being imported")
	require.Contains(t, d.text("#imports"), "No import yet")
	d.back("#import")
	require.Empty(t, d.text("#preview"))
}

func clerkHasTwoTabs(t *testing.T, d *desk) {
	d.redefine("stages: [{name: post}]")
	other := *d
	other.tab = chromium{d.ctx}.newTab(t, d.origin)
	other.preview("rows.csv", "n\n1\n2\n")
	other.await("#summary", "rows.csv")
	d.importTable("n\n1\n2\n")
	other.follow("#summary .primary")
	require.Equal(t, "This file was imported before, so nothing was added.", other.text(".toast"))
	require.Equal(t, 2, d.stats().Total)
	d.back("#import")
	require.Empty(t, d.text("#preview"), "Back offers nothing to confirm again")
}

func clerkChoosesExportColumns(t *testing.T, d *desk) {
	d.add("A-1", "Acme", "10")
	d.add("A-2", "Bolt", "5000")
	d.open(d.home + "/items?state=pending")
	d.click("#export summary")
	d.follow(`#export a[href*="/export/columns"]`)
	for _, column := range []string{"number", "vendor", "state"} {
		d.click("[name=columns][value=" + column + "]")
	}
	d.click(`[aria-label="Move vendor up"]`)
	address := evaluate[string](d.tab, `() => {
		const form = document.forms["export-columns"];
		return form.getAttribute("action") + "?" + new URLSearchParams(new FormData(form, form.querySelector("[value=csv]")));
	}`)
	require.Equal(t, "vendor,number,state\r\nAcme,A-1,pending\r\n", d.fetch("GET", address).Body)
}

func clerkTypesAsTheFileDoes(t *testing.T, d *desk) {
	d.redefine(clerksProcess)
	item := d.importTable("number;amount;due\nA-1;1.250 net;31.02.2027\nA-2;879,60;25.06.2027\n")
	d.open("/items/" + item.ID + "/edit")
	require.Contains(t, d.text(`label:has([name="data.amount"])`), "such as 1250,75")
	d.typeInto(`[name="data.amount"]`, "1.250")
	d.await(`[name="data.amount"] ~ output`, "Read as 1250")
	d.typeInto(`[name="data.due"]`, "03.02.2027")
	d.follow("#item-form .primary")
	require.Equal(t, "A-1 was saved. Amount was read as 1250; due was read as 3 February 2027.", d.text(".toast"))
	require.Equal(t, schemas.Data{"number": "A-1", "amount": json.Number("1250"), "due": "2027-02-03"}, d.shown().Data)

	d.fail("desk-1", schemas.UnknownError, "the screen froze")
	d.open("/items/" + item.ID)
	d.click("[data-open=resolve]")
	d.click("#resolve [value=done]")
	d.typeInto("#resolve [name=extra_name]", "amount")
	d.typeInto("#resolve [name=extra_value]", "1.249,50")
	d.await("#resolve output", "Read as 1249.50")
	d.follow("#resolve .primary")
	require.Equal(t, json.Number("1249.50"), d.item(item.ID).Data["amount"])
}

func clerkTypesWhatMeansTwoThings(t *testing.T, d *desk) {
	d.open(d.home + "/add")
	d.fill(`[name="data.number"]`, "A-1")
	d.typeInto(`[name="data.amount"]`, "1.250")
	d.await(`[name="data.amount"] ~ output`, "write 1250 or 1.25")
	require.Equal(t, 422, d.follow("#item-form .primary"))
	require.Contains(t, d.text(".refused"), "could mean two things")
	d.fill(`[name="data.amount"]`, "1250,75")
	d.follow("#item-form .primary")
	require.Equal(t, json.Number("1250.75"), d.shown().Data["amount"])
}

func clerkIsAskedForALostFile(t *testing.T, d *desk) {
	d.open(d.home + "/add")
	d.fill(`[name="data.number"]`, "A-1")
	d.choose(`[name="file.data.scan"]`, d.file("scan.pdf", "the scan"))
	require.Equal(t, 422, d.follow("#item-form .primary"))
	require.Contains(t, d.text(`label:has([type=file])`), "Choose scan.pdf again")
	d.fill(`[name="data.amount"]`, "10")
	require.False(t, evaluate[bool](d.tab, `() => document.forms["item-form"].checkValidity()`), "not without the file")
	d.choose(`[name="file.data.scan"]`, d.file("scan.pdf", "the scan"))
	d.follow("#item-form .primary")
	require.Equal(t, "the scan", d.fetch("GET", "#files a").Body)
}

func clerkIsAskedForAName(t *testing.T, d *desk) {
	d.redefine("key: [number]\nstages: [{name: approve, run: review, four_eyes: true}]")
	d.open(d.home + "/import")
	require.Empty(t, d.texts("#import"), "no file is taken from somebody without a name")
	d.fill("#give-name [name=actor]", "Zoë")
	require.Equal(t, 200, d.follow("#give-name .primary"))
	item := d.importTable("number\nA-1\n")

	d.open("/items/" + item.ID)
	require.Equal(t, "Zoë", d.value("#attach [name=actor]"), "other changes ask for it too")
	d.follow("#task")
	require.Equal(t, 403, d.follow("#decision .primary"))
	require.Contains(t, d.text("[role=alert]"), "Zoë has added or changed this item")
}
