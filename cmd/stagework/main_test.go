package main

import (
	"errors"
	"fmt"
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

func TestEnding(t *testing.T) {
	stuck := errors.New("stop the engine: stuck")
	for want, err := range map[string]error{
		"2 unknown flag":           errors.New("unknown flag"),
		"3 ":                       exit{code: exitSomeFailed},
		"4 stop the engine: stuck": errors.Join(exit{code: exitUnfinished}, stuck),
	} {
		code, message := ending(err)
		require.Equal(t, want, fmt.Sprint(code, " ", message))
	}
}
