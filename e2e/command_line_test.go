package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stagework/stagework/internal/harness"
)

func TestRunKeepsStandardOutputForItsResults(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	write(t, folder, "p.yaml", `{name: p, stages: [{name: work, run: pass}]}`)
	write(t, folder, "rows.csv", "n\n7\n")
	result := got(harness.Run(folder, nil, "stagework", "run", "p.yaml", "--input", "rows.csv", "--out", "-"))(t)
	require.Equal(t, 0, result.Code, result.Stderr)
	rows := csvRows(t, result.Stdout)
	require.Len(t, rows, 1)
	require.Equal(t, "7 done", rows[0]["n"]+" "+rows[0]["state"])
	require.Contains(t, result.Stderr, "1 item of p:")
}
