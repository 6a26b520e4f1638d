package intake_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/testing/rig"
	"github.com/stagework/stagework/schemas"
)

func TestATableThatNamesAPipeHoldsNothingUp(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		s := newSite(t, r, strings.Replace(tables, "amount: integer", "scan: file", 1))
		require.NoError(t, syscall.Mkfifo(s.path("pipe"), 0o600))
		s.drop("a.csv", "n,scan\nR1,pipe\n")
		s.lookAndLookAgain()
		require.Equal(t, map[schemas.State]int{schemas.Invalid: 1}, r.States("invoices"))
	})
}

func TestATableStaysWhileAFileThatItNamesIsLocked(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		s := newSite(t, r, strings.Replace(tables, "amount: integer", "scan: file", 1))
		s.drop("a.csv", "n,scan\nR1,1.pdf\n")
		s.drop("1.pdf", "a scan")
		// A lease is how a file server locks a file for its client.
		locked := rig.Must(os.Open(s.path("1.pdf")))
		defer func() { _ = locked.Close() }()
		_, _, code := syscall.Syscall(syscall.SYS_FCNTL, locked.Fd(), syscall.F_SETLEASE, syscall.F_WRLCK)
		if code != 0 {
			t.Skip("this file system gives no lease: ", code)
		}
		s.lookAndLookAgain()
		require.Empty(t, s.items("invoices"))
		require.Contains(t, s.source().Problem, "a.csv: a file that it names cannot be read")

		require.NoError(t, locked.Close())
		restarted := startSite(t, r, "one", s.folder, "invoices")
		restarted.lookAndLookAgain()
		restarted.lookAndLookAgain()
		require.Equal(t, []string{"1.pdf"}, s.attached())
	})
}

// pauseWriting leaves a file half written and open, and returns what finishes it.
func pauseWriting(t *testing.T, path, first, rest string) (finish func()) {
	file := rig.Must(os.Create(path))
	rig.Must(file.WriteString(first))
	return func() {
		rig.Must(file.WriteString(rest))
		require.NoError(t, file.Close())
	}
}

func TestAFileWaitsForAWriterThatPausesForLongerThanItSettles(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		s := newSite(t, r, tables)
		finish := pauseWriting(t, s.path("a.csv"), "n,amount\nR1,12", "50\n")
		s.lookAndLookAgain()
		require.Empty(t, s.items("invoices"))
		require.Contains(t, s.source().Problem, "a.csv: it cannot be read: a program still has it open for writing")

		finish()
		s.lookAndLookAgain()
		require.Equal(t, "[1250]", fmt.Sprint(s.values("amount")))
		require.Empty(t, s.source().Problem)
	})
}

func TestAScheduleWaitsForThePausedWritersOfATableAndOfTheFilesThatItNames(t *testing.T) {
	rig.OnSQLite(t, func(t *testing.T, r *rig.Rig) {
		s := newSite(t, r, `fields: {n: text, scan: file}, stages: [{name: post}],
			schedules: [{cron: "@every 1s", import: "inbox/*.csv", settle: 1s}]`)
		for _, finish := range []func(){
			pauseWriting(t, s.path("a.csv"), "n,scan\nR1,", "1.pdf\n"),
			pauseWriting(t, s.path("1.pdf"), "half", ", and the rest"),
		} {
			for range 3 {
				require.Contains(t, s.runSchedule(), "left 1 that have not settled")
				time.Sleep(time.Second)
			}
			finish()
		}
		s.runSchedule()
		time.Sleep(time.Second)
		s.runSchedule()
		require.Equal(t, "half, and the rest", s.attachment(s.items("invoices")[0]))

		lookedAt := rig.Must(os.OpenFile(s.path("a.csv"), os.O_RDWR, 0))
		require.Equal(t, "added 0 items from 1 files", s.runSchedule())
		require.NoError(t, lookedAt.Close())
	})
}
