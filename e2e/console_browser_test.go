package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browserPatience bounds a step that would otherwise wait for ever.
const browserPatience = time.Minute

// chromium is a headless browser, whose tabs share nothing.
type chromium struct{ ctx context.Context }

// startChromium prefers the build without a window's controls, which takes a quarter of the CPU.
func startChromium(t *testing.T) chromium {
	t.Helper()
	const shell = "chromium-headless-shell"
	if _, err := exec.LookPath(shell); err == nil {
		return startBrowser(t, shell)
	}
	return startWholeChromium(t)
}

// startWholeChromium is for a test that needs the PDF viewer, or the cache behind the Back button.
func startWholeChromium(t *testing.T) chromium {
	t.Helper()
	return startBrowser(t, "chromium")
}

func startBrowser(t *testing.T, program string) chromium {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("the console's tests need chromium on PATH")
	}
	require.NoError(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1366, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // Chromium does not start as root with its sandbox
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopAllocator)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	require.NoError(t, chromedp.Do(ctx))
	return chromium{ctx}
}

// tab is a visitor of one engine's console, in Tokyo. Its test fails if a page throws, breaks its
// content security policy, lacks a file, or asks anything of another host.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string
}

// newTab also lets the tab visit the other origins.
func (c chromium) newTab(t *testing.T, origin string, others ...string) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(c.ctx, chromedp.WithNewBrowserContext())
	var (
		mu     sync.Mutex
		faults []string
	)
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		if fault := browserFault(event, append([]string{origin}, others...)); fault != "" {
			mu.Lock()
			defer mu.Unlock()
			faults = append(faults, fault)
		}
	}))
	t.Cleanup(func() {
		closeTab()
		mu.Lock()
		defer mu.Unlock()
		assert.Empty(t, faults)
	})
	_, err := chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	require.NoError(t, err)
	return &tab{t: t, ctx: ctx, origin: origin}
}

func browserFault(event any, origins []string) string {
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		return "exception: " + event.ExceptionDetails.Exception.Description
	case *cdplog.EventEntryAdded:
		// The browser also logs each refusal that a test provokes.
		if entry := event.Entry; entry.Level == "error" && (entry.Source != "network" || strings.Contains(entry.URL, "/static/")) {
			return entry.Text + " " + entry.URL
		}
	case *network.EventRequestWillBeSent:
		// The icons of the browser's own date pickers are data, and its PDF viewer is an extension.
		address := event.Request.URL
		isOwn := strings.HasPrefix(address, "data:") || strings.HasPrefix(address, "chrome-extension:")
		isAt := func(origin string) bool { return strings.HasPrefix(address, origin+"/") }
		if !slices.ContainsFunc(origins, isAt) && !isOwn {
			return "foreign request: " + address
		}
	}
	return ""
}

func inTab[T any](b *tab, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, browserPatience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err, what)
	return result
}

// evaluate calls a JavaScript function in the page, and awaits it.
func evaluate[T any](b *tab, function string, arguments ...any) T {
	b.t.Helper()
	encoded, err := json.Marshal(append([]any{}, arguments...))
	require.NoError(b.t, err)
	call := fmt.Sprintf("(%s)(...%s)", function, encoded)
	return inTab(b, call, chromedp.Evaluate[T](call, chromedp.EvalAwaitPromise))
}

// load returns the status of the page that an action leads to.
func (b *tab) load(what string, action chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, browserPatience)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, action)
	require.NoError(b.t, err, what)
	return int(response.Status)
}

func (b *tab) open(path string) int {
	b.t.Helper()
	return b.load(path, chromedp.Navigate(b.origin+path))
}

// follow clicks on what leads to another page.
func (b *tab) follow(selector string) int {
	b.t.Helper()
	return b.load(selector, chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) click(selector string) {
	b.t.Helper()
	inTab(b, selector, chromedp.Click(chromedp.CSS(selector)))
}

// back presses the browser's Back, and waits for a match of the selector.
func (b *tab) back(selector string) {
	b.t.Helper()
	evaluate[chromedp.Void](b, `() => { setTimeout(() => history.back()) }`)
	b.await(selector, "")
}

func (b *tab) value(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `(selector) => document.querySelector(selector).value`, selector)
}

func (b *tab) visible(selector string) bool {
	b.t.Helper()
	return evaluate[bool](b, `(selector) => document.querySelector(selector).checkVisibility()`, selector)
}

func (b *tab) fill(selector, value string) {
	b.t.Helper()
	evaluate[chromedp.Void](b, `(selector, value) => {
		const input = document.querySelector(selector);
		input.value = value;
		input.dispatchEvent(new Event("change", {bubbles: true}));
	}`, selector, value)
}

func (b *tab) choose(selector string, files ...string) {
	b.t.Helper()
	inTab(b, selector, chromedp.SetUploadFiles(chromedp.CSS(selector), files))
}

// texts returns the text of each match, with its white space folded.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, `(selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent.replace(/\s+/g, " ").trim())`, selector)
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return strings.Join(b.texts(selector), "\n")
}

// await waits until the first match of the selector holds a text, also across a change of page.
func (b *tab) await(selector, text string) {
	b.t.Helper()
	shows := fmt.Sprintf(`document.readyState === "complete" && !!document.querySelector(%q)?.textContent.includes(%q)`,
		selector, text)
	require.Eventually(b.t, func() bool {
		found, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](shows))
		return err == nil && found
	}, browserPatience, 50*time.Millisecond, "%s should show %s", selector, text)
}

func (b *tab) address() string {
	b.t.Helper()
	return strings.TrimPrefix(inTab(b, "location", chromedp.Location()), b.origin)
}

type fetched struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

// fetch makes a request as the page, with its cookies. An address that is a selector means that link's.
func (b *tab) fetch(method, address string) fetched {
	b.t.Helper()
	return evaluate[fetched](b, `async (method, address) => {
		const response = await fetch(address.startsWith("/") ? address : document.querySelector(address).href, {method});
		return {status: response.status, headers: Object.fromEntries(response.headers), body: await response.text()};
	}`, method, address)
}
