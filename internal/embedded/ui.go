package embedded

import (
	"net/url"

	uiserver "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/server_options"
)

// StartUI serves the Temporal UI on a loopback port of its own, for a proxy to guard. It calls the
// frontend with the token of each request that it gets.
func (s *Server) StartUI(namespace string) (address *url.URL, stop func(), err error) {
	ports, err := freePorts(1)
	if err != nil {
		return nil, nil, err
	}
	settings := &uiconfig.Config{
		TemporalGRPCAddress: s.frontend, Host: loopback, Port: ports[0], EnableUI: true, DefaultNamespace: namespace,
		HideLogs: true, DisableNewsFetch: true, StartWorkflowDisabled: true, CORS: uiconfig.CORS{CookieInsecure: true},
	}
	if s.secure {
		// A name turns TLS on. It is not verified, since this is our own frontend on this machine.
		settings.TLS.ServerName = "localhost"
	}
	ui := uiserver.NewServer(server_options.WithConfigProvider(settings))
	go func() { _ = ui.Start() }()
	return &url.URL{Scheme: "http", Host: onLoopback(ports[0])}, ui.Stop, nil
}
