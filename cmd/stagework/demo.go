package main

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/stagework/stagework/internal/demo"
	"github.com/stagework/stagework/internal/node"
)

func demoCommand() *cobra.Command {
	var flags *engineFlags
	command := newCommand("demo", cobra.NoArgs, `Run example processes, with bots and data, to look around in

Without --data, all of it is deleted when it stops.

stagework demo
stagework demo --listen 127.0.0.1:0`,
		func(ctx context.Context, _ []string) error {
			if flags.storage.Folder == "" {
				folder, err := os.MkdirTemp("", "stagework-demo-")
				if flags.storage.Folder = folder; err != nil {
					return err
				}
				defer func() { _ = os.RemoveAll(folder) }()
			}
			flags.config.Grace = time.Millisecond // some of its bots never finish
			return flags.with(ctx, nil, func(n *node.Node) error {
				if err := demo.Start(ctx, n); err != nil {
					return err
				}
				say("Example invoices and orders are on their way through their stages. Ctrl+C stops the demo.")
				announce(n, flags.storage.Storage)
				return untilStopped(ctx, n)
			})
		})
	flags = addEngineFlags(command, "", defaultListen)
	return command
}
