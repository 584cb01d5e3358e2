package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/agents"
	"github.com/badday/badday/setting"
)

func agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent --mode careless|careful",
		Short: "Serve a bundled agent",
		Long: `Serve a bundled agent at POST /chat. Both run the same model-and-tools loop;
the careful one runs it under package guard. As a scenario's agent.command it
needs only --mode.`,
		Example: `  badday agent --mode careful --listen 127.0.0.1:8000 --tools-url http://127.0.0.1:7380
  badday run slow-tools --agent http://127.0.0.1:8000/chat --listen 127.0.0.1:7380`,
		Args: arguments(0, 0),
	}
	flags, modes := cmd.Flags(), []string{"careless", "careful"}
	mode := flags.String("mode", "", "which `AGENT`: careless or careful")
	listen := flags.String("listen", "", "serve at `ADDR` (default: loopback, on $PORT or 8000)")
	tools := flags.String("tools-url", "", "the tools' `URL` (default: $TOOLS_URL)")
	model := flags.String("model-url", "", "the mock model's `URL` (default: $OPENAI_BASE_URL, or /v1 under the tools' URL)")
	_ = cmd.MarkFlagRequired("mode")
	_ = cmd.RegisterFlagCompletionFunc("mode", cobra.FixedCompletions(modes, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := setting.OneOf("", "mode", *mode, modes); err != nil {
			return err
		}
		cfg := agents.Config{ToolsURL: strings.TrimSuffix(cmp.Or(*tools, os.Getenv("TOOLS_URL")), "/"), ModelURL: *model}
		if *tools == "" { // a shell's own OPENAI_BASE_URL must not outrank the flag
			cfg.ModelURL = cmp.Or(cfg.ModelURL, os.Getenv("OPENAI_BASE_URL"))
		}
		cfg.ModelURL = cmp.Or(cfg.ModelURL, cfg.ToolsURL+"/v1")
		for _, given := range [][2]string{{"--tools-url or TOOLS_URL", cfg.ToolsURL}, {"--model-url or OPENAI_BASE_URL", cfg.ModelURL}} {
			if u, err := url.Parse(given[1]); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
				return fmt.Errorf("%s must be a URL that badday listens at, such as http://127.0.0.1:7380", given[0])
			}
		}
		agent := agents.Careless
		if *mode == "careful" {
			agent = agents.Careful
		}

		listener, err := net.Listen("tcp", cmp.Or(*listen, "127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "8000")))
		if err != nil {
			return fmt.Errorf("%w; give --listen a free address, such as 127.0.0.1:8001", err)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "the %s agent is at http://%s/chat\n", *mode, listener.Addr())
		server := &http.Server{Handler: agent(cfg), ReadHeaderTimeout: time.Minute}
		context.AfterFunc(cmd.Context(), func() { _ = server.Close() })
		if err := server.Serve(listener); cmd.Context().Err() == nil {
			return err
		}
		return nil
	}
	return cmd
}
