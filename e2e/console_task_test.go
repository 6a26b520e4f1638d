package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/testing/harness"
	"github.com/stagework/stagework/schemas"
)

const taskProcess = `
key: [number]
fields:
  number:  {type: text, label: Invoice number, pattern: "[A-Z]-[0-9]+"}
  vendor:  text
  amount:  {type: decimal, label: Gross amount, min: 0, max: 100000}
  account: {type: text, label: Cost account, options: ["4400", "4410"], default: "4400"}
  iban:    {type: text, label: IBAN, secret: true}
stages:
  - {name: approve, run: review, when: data.amount > 1, show: [number, amount, iban, scan.pdf, a.png, b.png, c.svg],
     edit: [account, amount], due: 2d, %s}
  - {name: post, locks: [amount], repeatable: true}
  - {name: file}
`

func TestConsoleTasks(t *testing.T) {
	runJourneys(t, map[string]func(*testing.T, *desk){
		"keyboard": tasksByKeyboard, "two-tabs": tasksInTwoTabs,
		"drafts": tasksKeepWhatIsTyped, "changed": tasksShowWhatChanged,
		"names": tasksAskForNames, "rules": tasksFormsShowTheRules,
	})
	t.Run("reviewer", func(t *testing.T) { tasksOfAReviewer(t, startChromium(t)) })
}

func (d *desk) defineReview(keys string) { d.redefine(fmt.Sprintf(taskProcess, keys)) }

func (d *desk) openTask(id string) int { return d.open("/reviews/" + id + "?process=" + d.process) }

func (b *tab) focused() string {
	return evaluate[string](b, `() => document.activeElement.name || document.activeElement.id`)
}

func (b *tab) typeKeys(keys string) { inTab(b, keys, chromedp.KeyEvent(keys)) }

// press sends a key that leads to another page.
func (b *tab) press(key string, modifiers ...chromedp.Modifier) int {
	b.t.Helper()
	return b.load(key, chromedp.KeyEvent(key, chromedp.KeyModifiers(modifiers...)))
}

func (b *tab) approveByKey() int { return b.press("\r", chromedp.ModifierCtrl) }

func tasksByKeyboard(t *testing.T, d *desk) {
	d.defineReview("")
	var ids []string
	for i := range 100 {
		ids = append(ids, d.add(fmt.Sprint("A-", i), "Acme", "50").ID)
	}
	d.open("/reviews?process=" + d.process)
	d.await("#start:focus", "")
	d.press("\r")
	require.Equal(t, []string{"A-0", "data.amount"}, []string{d.text("h1"), d.focused()})

	// Neither Enter in an input nor a key that is held down decides anything.
	d.typeKeys("\r")
	held := input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Modifiers: 2, AutoRepeat: new(true)}
	got(chromedp.Call(d.ctx, input.DispatchKeyEvent, held))(t)
	d.press("n", chromedp.ModifierAlt)
	require.Equal(t, schemas.HoldReview, d.item(ids[0]).Hold)

	d.typeKeys("\t441\tnot ordered")
	d.press("r", chromedp.ModifierAlt)
	rejected := d.item(ids[1])
	require.Equal(t, []any{"not ordered", "4410"}, []any{rejected.Error.Message, rejected.Data["account"]})
	require.Equal(t, "A-1 was rejected.", d.text(".toast"))

	for i := 2; i <= 100; i++ {
		// The one that was skipped comes last.
		require.Equal(t, []string{fmt.Sprint("A-", i%100), "data.amount"}, []string{d.text("h1"), d.focused()})
		require.Equal(t, 200, d.approveByKey())
	}
	require.Contains(t, d.text("main"), "Nothing to review")
	require.Equal(t, 99, d.stats().States[schemas.Pending])
}

func tasksInTwoTabs(t *testing.T, d *desk) {
	d.defineReview("reviewers: [ben, cy]")
	first, second := d.add("A-1", "Acme", "50").ID, d.add("A-2", "Acme", "50").ID
	d.add("A-3", "Acme", "50")
	other := &desk{tab: chromium{d.ctx}.newTab(t, d.origin), api: d.api, process: d.process}
	other.openTask(first)
	other.fill("[name=actor]", "ben")
	d.openTask(first)
	d.fill("#refresh", "2")
	d.fill("[name=actor]", "cy")
	d.fill("[name=note]", "too dear")

	other.follow("#decision .primary")
	d.await("#news", "Already approved by ben")
	require.Equal(t, "too dear", d.value("[name=note]"))
	require.Equal(t, 409, d.follow("#decision .danger"))
	require.Equal(t, "Already approved by ben at approve.", d.text("[role=alert]"))
	require.Equal(t, "too dear", d.text("#lost-note"))
	require.Equal(t, "post", d.item(first).Stage)

	d.open("/reviews?process=" + d.process)
	d.fill(".review:nth-of-type(2) [name=note]", "still typing")
	other.follow("#decision .danger")
	require.Equal(t, schemas.Failed, d.item(second).State)
	d.decide(1, ".primary", "Already rejected by ben")
	require.Equal(t, []string{"note", "still typing"}, []string{d.focused(), d.value(":focus")})
}

func tasksDoubleClickAndBack(t *testing.T, d *desk) {
	d.defineReview("")
	first, second := d.add("A-1", "Acme", "50").ID, d.add("A-2", "Acme", "50").ID
	d.openTask(first)
	middle := evaluate[[2]float64](d.tab, `() => {
		const box = document.querySelector("#decision .primary").getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	}`)
	d.load("the first click", chromedp.MouseClickXY(middle[0], middle[1]))
	require.Equal(t, "A-2", d.text("h1"))
	const buttonAt = `(x, y) => document.elementFromPoint(x, y).closest("button").value`
	require.Equal(t, "approve", evaluate[string](d.tab, buttonAt, middle[0], middle[1]), "it lies under the pointer")
	inTab(d.tab, "the second click", chromedp.MouseClickXY(middle[0], middle[1], chromedp.ClickCount(2)))

	d.back("#closed")
	require.Contains(t, d.text("[role=alert]"), "Already approved by console")
	require.Equal(t, schemas.HoldReview, d.item(second).Hold)
	d.await("#next:focus", "")
	d.press("\r")
	require.Equal(t, "A-2", d.text("h1"))
}

func tasksKeepWhatIsTyped(t *testing.T, d *desk) {
	d.defineReview("")
	first := d.add("A-1", "Acme", "50").ID
	d.add("A-2", "Acme", "50")
	d.open("/reviews?process=" + d.process)
	d.fill(".review:nth-of-type(2) [name=note]", "ask the buyer")
	d.follow(".review a.strong")

	d.fill(`[name="data.amount"]`, "200000")
	d.fill("[name=note]", "as on the order")
	d.fill("#comment [name=text]", "<b>who</b> ordered this?")
	d.click("#comment button")
	d.await("#task-history", "<b>who</b> ordered this?")
	d.fill("#assign [name=to]", "dee")
	d.click("#assign button")
	d.await("#review-facts", "assigned to dee")
	require.Empty(t, d.value("#comment [name=text]"))

	require.Equal(t, 422, d.follow("#decision .primary"))
	require.Contains(t, d.text(".refused"), "Gross amount must be at most 100000")
	require.Equal(t, []string{"data.amount", "as on the order"}, []string{d.focused(), d.value("[name=note]")})
	d.fill(`[name="data.amount"]`, "1.250,50")
	d.set(first, "account", "4410")
	require.Equal(t, 409, d.follow("#decision .primary"))
	require.Equal(t, []string{"revision", "4410"}, []string{d.focused(), d.value(`[name="data.account"]`)})
	d.typeKeys(" ")
	require.Equal(t, 200, d.approveByKey())
	require.Equal(t, json.Number("1250.50"), d.item(first).Data["amount"])
	require.Equal(t, []string{"A-2", "ask the buyer"}, []string{d.text("h1"), d.value("[name=note]")})
}

func tasksShowDocuments(t *testing.T, d *desk) {
	d.defineReview("")
	id := d.add("A-1", "Acme", "50").ID
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 30, 20))))
	d.attach(id, "scan.pdf", read(t, harness.Root(), "examples", "mailroom", "samples", "paper.pdf"))
	d.attach(id, "a.png", picture.String())
	d.attach(id, "b.png", "<html><script>throw 1</script>")
	d.attach(id, "c.svg", `<svg xmlns="http://www.w3.org/2000/svg"><script>throw 1</script></svg>`)
	d.attach(id, "other.png", picture.String())
	d.openTask(id)
	require.Equal(t, []string{"scan.pdf", "a.png"}, d.texts("#documents h2"))
	require.Equal(t, 30, evaluate[int](d.tab, `() => document.querySelector("#documents img").naturalWidth`))
	require.Equal(t, "data.amount", d.focused())

	files := "/reviews/" + id + "/files/"
	for name, kind := range map[string]string{
		"scan.pdf": "application/pdf", "a.png": "image/png",
		"b.png": "application/octet-stream", "c.svg": "application/octet-stream",
	} {
		headers := d.fetch("GET", files+name).Headers
		require.Equal(t, []string{kind, "nosniff"},
			[]string{headers["content-type"], headers["x-content-type-options"]})
		require.Contains(t, headers["content-security-policy"], "sandbox; default-src 'none'")
		require.Equal(t, kind == "application/octet-stream",
			strings.HasPrefix(headers["content-disposition"], "attachment"))
	}
	require.Equal(t, 404, d.fetch("GET", files+"other.png").Status)
}

func tasksShowWhatChanged(t *testing.T, d *desk) {
	d.defineReview("")
	id := d.add("A-1", "Acme", "50").ID
	d.act(id, schemas.ActionApprove)
	d.set(id, "amount", 60)
	d.set(id, "iban", "DE99-OTHER")
	d.open("/reviews?process=" + d.process)
	require.Contains(t, d.text(".review"), "sent back")
	d.openTask(id)
	require.Contains(t, d.text("#reasons"), "changed since it was approved")
	require.Equal(t, []string{"Gross amount", "IBAN"}, d.texts("#differences dt"))
	require.Equal(t, []string{"50 60", "has another value, which is secret"}, d.texts("#differences dd"))
	require.NotRegexp(t, "DE02-SECRET|DE99-OTHER", d.fetch("GET", d.address()).Body)
	d.click("[data-reveal]")
	d.await(".revealed", "DE99-OTHER\nApproved earlier: DE02-SECRET")
	d.open("/audit")
	require.Contains(t, d.text("#audit"), "item.reveal")
	require.NotContains(t, d.text("main"), "DE99-OTHER")
}

func tasksAskForNames(t *testing.T, d *desk) {
	d.defineReview("approvals: 2, four_eyes: true")
	d.open(d.home + "/add")
	d.fill(`[name="data.number"]`, "A-1")
	d.fill(`[name="data.amount"]`, "50")
	d.fill("[name=actor]", "Zoë")
	d.follow("#item-form .primary")
	id := d.shown().ID

	d.follow("#task")
	require.Equal(t, 403, d.follow("#decision .primary"))
	require.Contains(t, d.text("[role=alert]"), "Zoë has added or changed this item")
	d.fill("[name=actor]", "ben")
	d.follow("#decision .primary")
	require.Equal(t, "A-1 was approved by you, and needs 1 more approval.", d.text(".toast"))

	d.open("/reviews?process=" + d.process)
	require.Empty(t, d.texts(".review"))
	d.fill("#given-name", "cy")
	d.follow("#give-name button")
	require.Contains(t, d.text(".review"), "1 of 2 approvals: ben")
	d.decide(1, ".primary", "A-1 was approved.")
	require.Equal(t, "post", d.item(id).Stage)
}

func tasksFormsShowTheRules(t *testing.T, d *desk) {
	d.defineReview("")
	d.open(d.home + "/add")
	require.Equal(t, []string{"", "4400", "4410"}, d.texts(`[name="data.account"] option`))
	require.Equal(t, "4400", d.value(`[name="data.account"]`))
	require.Regexp(t, "Gross amount.*from 0 to 100000", d.text(`label:has([name="data.amount"])`))
	inTab(d.tab, "a number", chromedp.SendKeys(chromedp.CSS(`[name="data.number"]`), "17"))
	d.await(`label:has([name="data.number"]) output`, "Invoice number must match the pattern")
	d.fill(`[name="data.number"]`, "A-17")
	d.fill(`[name="data.amount"]`, "1")
	d.follow("#item-form .primary")
	id := d.shown().ID

	d.complete()
	d.open("/items/" + id)
	require.Contains(t, d.text("#data dl"), "Gross amount1 locked")
	d.click("[data-open=comment]")
	d.fill("#comment [name=text]", "booked twice?")
	d.follow("#comment .primary")
	require.Contains(t, d.text("#history .event-comment"), "booked twice?")
	d.open("/items/" + id + "/edit")
	require.Empty(t, d.texts(`[name="data.amount"]`))
	require.Contains(t, d.text("#item-form"), "Gross amount locked")
	d.act(id, schemas.ActionCancel)
	d.open("/items/" + id + "/duplicate")
	require.Equal(t, []string{"1", "4400"},
		[]string{d.value(`[name="data.amount"]`), d.value(`select[name="data.account"]`)})
}

func tasksOfAReviewer(t *testing.T, browser chromium) {
	engine := startConsoleEngine(t, "--auth")
	token := func(name, role string) string { return got(engine.Token(name, role))(t) }
	root, ben, cy := token("root", "admin"), token("ben", "reviewer"), token("cy", "reviewer")
	d := newDesk(t, browser, engine.Client(root), "guarded")
	d.defineReview("reviewers: [ben, cy], approvals: 2")
	id := d.add("A-1", "Hidden Ltd", "50").ID
	d.attach(id, "scan.pdf", "shown")
	d.attach(id, "Hidden.txt", "Hidden")
	d.set(id, "vendor", "Hidden plc")

	d.open("/")
	d.signIn(ben)
	require.Equal(t, "/reviews", d.address())
	require.Equal(t, []string{"Reviews1"}, d.texts("#navigation a"))
	for _, path := range []string{"/reviews", "/reviews/" + id, "/items/" + id, d.home, d.home + "/items"} {
		require.NotContains(t, d.fetch("GET", path).Body, "Hidden", path)
	}
	require.Equal(t, 404, d.fetch("GET", "/items/"+id+"/files/Hidden.txt").Status)
	d.follow("#start")
	require.Equal(t, "shown", d.fetch("GET", "#shown a").Body)
	require.Equal(t, []string{"Nobody", "ben", "cy"}, d.texts("#assign option"))

	// The command line, as the other reviewer.
	cli := (&user{t: t, engine: engine, process: d.process}).as(cy).cli
	printed := cli(0, "reviews") + cli(0, "task", id) + cli(0, "show", id) + cli(0, "assign", id, "--to", "ben") +
		cli(0, "comment", id, "looks right") + cli(0, "reveal", id, "iban") +
		cli(0, "download", id, "scan.pdf", "--out", "-") +
		cli(1, "approve", id, "--revision", "1") +
		cli(0, "approve", id, "--json", "--set", "account=4410", "--revision", fmt.Sprint(d.item(id).Revision))
	parts := []string{"0 of 2", "(Gross amount)", "assigned to ben", "DE02-SECRET", "shown", `"account": "4410"`}
	for _, part := range parts {
		require.Contains(t, printed, part)
	}
	require.NotContains(t, printed, "Hidden")

	require.Equal(t, 409, d.follow("#decision .primary"))
	require.Contains(t, d.text("[role=alert]"), "already approved by cy")
	require.Contains(t, d.text("#task-history"), "looks right")
	require.NotContains(t, d.text("main"), "Hidden")
	require.Equal(t, 200, d.consent())
	require.Equal(t, "post", d.item(id).Stage)

	d.add("A-2", "Acme", "50")
	runIn(t, "", nil, 0, "token", "revoke", "cy", "--data", engine.Data)
	d.follow(`[action="/sign-out"] button`)
	d.signIn(root)
	require.Contains(t, d.text(`.concern[href$="scope=stuck"]`),
		"Too few people are left who may approve 1 item at approve")
	d.follow(`.concern[href$="scope=stuck"]`)
	require.Equal(t, []string{"A-2"}, d.texts(".review a.strong"))
}
