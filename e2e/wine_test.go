package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/testing/harness"
	"github.com/stagework/stagework/schemas"
)

func TestUnderWine(t *testing.T) {
	w := startWine(t)
	for name, test := range map[string]func(*testing.T, wine){
		"the invoices example, a backup and a restore":    mainJobOnWindows,
		"a data folder on a share is refused":             shareOnWindows,
		"work finds programs and keeps arguments as text": programsOnWindows,
		"work gives a command every attachment":           attachmentsOnWindows,
		"a source waits for a file's writer":              pausedWriterOnWindows,
		"an engine and a launcher are services":           servicesOnWindows,
	} {
		t.Run(name, func(t *testing.T) { test(t, w) })
	}
}

func (w wine) copyExample(t *testing.T, example, folder string) {
	require.NoError(t, os.CopyFS(w.onC(folder), os.DirFS(filepath.Join(harness.Root(), "examples", example))))
}

func mainJobOnWindows(t *testing.T, w wine) {
	const folder = "Büro #1 100%"
	w.copyExample(t, "invoices", folder)
	write(t, w.onC(folder), "few.csv", "vendor,number,amount,due,iban\r\n"+
		"V-1,001,879.60,2026-09-12,XX01\r\nV-2,002,10.10,2026-09-12,XX02\r\nV-2,003,-5,2026-09-12,XX03\r\n")
	results := w.onC(folder + "/results.csv")
	for range 2 { // the second run finds the work done, and replaces the results
		w.stagework(t, folder, 3, "run", "process.yaml", "--input", "few.csv", "--out", "results.csv")
		want := map[string]int{"done paid  ": 2, "failed  mail.txt ": 1}
		require.Equal(t, want, outcomes(t, results, "state", "status", "files"))
	}
	w.stagework(t, folder, 0, "key", "new", "--out", "new.key")
	require.Contains(t, w.stagework(t, folder, 1, "key", "new", "--out", "NEW.KEY"), "an encryption key")
	w.stagework(t, folder, 0, "backup", "monday.zip")
	w.stagework(t, folder, 0, "restore", "monday.zip", "--data", `C:\restored`)
	u := atEngine(t, harness.NewEngine(w.onC("restored")))
	u.process = "invoices"
	require.Equal(t, 2, u.stats().States[schemas.Done])
}

func shareOnWindows(t *testing.T, w wine) {
	for _, command := range [][]string{{"serve"}, {"token", "create", "first", "--role", "admin"}} {
		said := w.stagework(t, "", 1, append(command, "--data", `\\server\share\data`)...)
		require.Contains(t, said, "is on a network share, where SQLite's write-ahead log is not safe")
	}
}

// workOnWindows applies a process, and returns what has `stagework work` serve its file from another folder.
func workOnWindows(t *testing.T, w wine, folder, keys string) (u *user, work func()) {
	u = atOwnEngine(t)
	u.apply(keys)
	write(t, w.onC(folder), "process.yaml", "name: "+u.process+"\n"+keys)
	return u, func() {
		bot := &harness.Program{Path: "wine", Env: append(u.environment(), w.env...), Dir: w.onC("")}
		bot.Args = []string{w.binary(), "work", folder + `\process.yaml`}
		killAtEnd(t, bot)
		require.NoError(t, bot.Start())
	}
}

// programsOnWindows tries no percent sign, since Wine's cmd, unlike that of Windows, expands a line again and again.
func programsOnWindows(t *testing.T, w wine) {
	const folder = "R&D robots"
	u, work := workOnWindows(t, w, folder, `stages:
  - {name: bare, run: {command: [robot.bat, bare]}}
  - {name: dotted, run: {command: [./robot.bat, dotted]}}
  - {name: short, run: {command: [robot, short]}}
  - {name: text, run: {command: [robot.bat, 'a & echo run > run.txt', '(1,2)', 'a^b|c', '', 'C:\in\']}}
  - {name: program, run: {command: [bank.exe, example, pay]}}
  - {name: case, run: {command: [case.cmd]}}`)
	home := w.onC(folder)
	batch(t, home, "robot.bat", `>>arguments.txt echo [%1] [%2] [%3] [%4] [%5]`)
	batch(t, home, "case.cmd", `>&2 echo [%ITEM_total%] [%ITEM_n%]`, `exit /b 65`)
	require.NoError(t, os.Symlink(w.binary(), filepath.Join(home, "bank.exe")))
	item := u.add(`{"data": {"total": 1, "Total": 2, "n": 3, "iban": "XX1"}}`)
	work()

	item = u.awaitState(item.ID, schemas.Failed)
	require.Equal(t, &schemas.Failure{Type: schemas.BusinessError, Message: "[] [3]", Stage: "case"}, item.Error)
	require.Contains(t, item.Data, "paid_on")
	require.Equal(t, []string{
		"[bare] [] [] [] []", "[dotted] [] [] [] []", "[short] [] [] [] []",
		`["a & echo run > run.txt"] ["(1,2)"] ["a^b|c"] [""] [C:\in\]`,
	}, strings.Split(strings.TrimSpace(read(t, home, "arguments.txt")), "\r\n"))
	require.NoFileExists(t, filepath.Join(home, "run.txt"))
}

func attachmentsOnWindows(t *testing.T, w wine) {
	u, work := workOnWindows(t, w, "files", `stages: [{name: stamp, run: {command: [stamp.bat]}}]`)
	batch(t, w.onC("files"), "stamp.bat", `cd /d "%STAGEWORK_FILES_DIR%"`, `for %%f in (*) do >>"%%f" echo  stamped`)
	item, names := u.add(`{}`), []string{"a?b.pdf", "NUL", "Scan.pdf", "scan.pdf", "plain.txt"}
	for _, name := range names {
		got(u.api.Attach(t.Context(), item.ID, name, "", strings.NewReader(name)))(t)
	}
	work()
	require.Len(t, u.awaitState(item.ID, schemas.Done).Files, len(names))
	for _, name := range names {
		var content bytes.Buffer
		require.NoError(t, u.api.Download(t.Context(), item.ID, name, &content))
		require.Equal(t, name+" stamped\r\n", content.String())
	}
	require.Contains(t, w.stagework(t, "files", 1, "download", item.ID, "NUL", "--url", u.engine.URL), "--out")
}

func pausedWriterOnWindows(t *testing.T, w wine) {
	address, folder := harness.FreeAddress(), w.onC("paused")
	engine := &harness.Engine{URL: "http://" + address}
	u := &user{t: t, engine: engine, api: engine.Client(""), process: "rows"}
	write(t, folder, "rows.yaml", "name: rows\nsources: [{folder: inbox, settle: 1s}]\nstages: [{name: post}]")
	require.NoError(t, os.Mkdir(filepath.Join(folder, "inbox"), 0o700))
	batch(t, folder, "rows.bat", `echo number`, `echo R1`,
		`:wait`, `C:\stagework\stagework.exe version >nul`, `if not exist go-on goto wait`, `echo R2`)
	batch(t, folder, "save.bat", `call rows.bat >inbox\a.csv`)
	for _, args := range [][]string{{"cmd", "/c", "save.bat"}, {w.binary(), "serve", "rows.yaml", "--listen", address}} {
		program := &harness.Program{Path: "wine", Args: args, Env: w.env, Dir: folder}
		killAtEnd(t, program)
		require.NoError(t, program.Start())
	}
	u.until("the source names the writer", func() bool {
		process, err := u.api.Process(t.Context(), u.process)
		return err == nil && strings.Contains(process.Sources[0].Problem, "open for writing")
	})
	write(t, folder, "go-on", "")
	u.awaitCount(schemas.Pending, 2)
}

func servicesOnWindows(t *testing.T, w wine) {
	address := harness.FreeAddress()
	engine := &harness.Engine{URL: "http://" + address}
	u := &user{t: t, engine: engine, api: engine.Client(""), process: "mailroom"}
	w.copyExample(t, "mailroom", "engine")
	write(t, w.onC("engine"), "stagework.env", "\ufeff# where it listens\r\nSTAGEWORK_LISTEN="+address+"\r\n")
	w.install(t, "engine", "serve process.yaml")
	require.NoError(t, os.CopyFS(w.onC("engine/inbox"), os.DirFS(w.onC("engine/samples"))))
	u.awaitCount(schemas.Done, 2)
	u.awaitCount(schemas.Held, 1)
	require.Len(t, namesIn(t, w.onC("engine"), "inbox/taken"), 3)

	u.apply(`stages: [{name: pay}]`)
	write(t, w.onC("bot"), "stagework.env", "STAGEWORK_URL="+engine.URL)
	batch(t, w.onC("bot"), "slow.bat",
		`echo.>begun`, `:wait`, `C:\stagework\stagework.exe version`, `if not exist open goto wait`)
	// Wine 8 delivers no Ctrl+Break, so this shows only that a launcher waits for its program as it stops.
	w.install(t, "bot", "launch "+u.process+"/pay -- stagework work "+u.process+"/pay -- slow.bat")
	item := u.add(`{}`)
	u.until("the work has begun", func() bool { return slices.Contains(namesIn(t, w.onC("bot")), "begun") })
	w.run(t, "", 0, "sc.exe", "stop", "bot")
	logged := func(service, text string) func() bool {
		return func() bool { return strings.Contains(read(t, w.onC(service), "stagework.log"), text) }
	}
	u.until("the launcher stops", logged("bot", "the programs may finish their items"))
	write(t, w.onC("bot"), "open", "")
	u.until("its program has ended", logged("bot", "attempts completed"))
	require.Equal(t, schemas.Done, u.item(item.ID).State)

	w.run(t, "", 0, "sc.exe", "stop", "engine")
	u.until("the engine stops", logged("engine", "Stopping"))
}
