package main

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

func TestNoFlagReadsAVariableThatBotsUse(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		for _, name := range []string{"files-dir", "item-id", "item-key", "idempotency-key", "queue", "queue-wait"} {
			require.Nil(t, command.Flags().Lookup(name), command.CommandPath())
		}
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(newRoot())
}
