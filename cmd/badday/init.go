package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/internal/scaffold"
	"github.com/badday/badday/scenarios"
)

const listingTimeout = 30 * time.Second

type initOptions struct {
	agent         scaffold.Agent
	openAPI, mcp  string
	only, headers []string
	from          []string
	base          string
}

func initCommand() *cobra.Command {
	var o initOptions
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a first scenario for your agent",
		Long:  "Writes a short, commented scenario to FILE, which is badday.yaml by default. It never overwrites a file.",
		Example: `  badday init --command "python agent.py"
  badday init --agent http://127.0.0.1:8080/chat --openapi openapi.yaml
  badday init --mcp http://127.0.0.1:9000/mcp --tools search,send_mail
  badday init incident.yaml --from traces.jsonl --scenario badday.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file := append(args, "badday.yaml")[0]
			tools, notes, err := o.tools(cmd.Context())
			if err != nil {
				return err
			}
			text := scaffold.Scenario(o.agent, tools)
			if o.from != nil {
				var more []string
				if text, more, err = o.fitted(cmd, file, text); err != nil {
					return err
				}
				notes = append(notes, more...)
			} else if o.base != "" {
				return errors.New("--scenario goes with --from")
			}
			if err := createScenario(file, text); err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			fmt.Fprintf(out, "Wrote %s.\n", report.Plain(file))
			if tools != nil {
				notes = append(notes, fmt.Sprintf("it has %d tools of yours; check its prompt, and each write's identity and idempotency", len(tools)))
			}
			if o.agent == (scaffold.Agent{}) && o.base == "" {
				notes = append(notes, "fill in your agent's url or command")
			}
			for _, note := range notes {
				fmt.Fprintf(out, "Note: %s.\n", report.Plain(note))
			}
			fmt.Fprintf(out, "Next: badday doctor %s\n", report.Plain(file))
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.agent.URL, "agent", "", "the `URL` that takes the agent's prompts")
	flags.StringVar(&o.agent.Command, "command", "", "a shell `command` that starts the agent")
	flags.StringVar(&o.openAPI, "openapi", "", "take the tools from this OpenAPI or Swagger `file`")
	flags.StringVar(&o.mcp, "mcp", "", "take the tools from the MCP server at this `URL`; none is called")
	flags.StringArrayVar(&o.headers, "header", nil, "send `'Name: value'` to the MCP server; it is not saved")
	flags.StringSliceVar(&o.only, "tools", nil, "keep only the tools of these `names`")
	flags.StringArrayVar(&o.from, "from", nil, "fit the load and the faults to the day in this `LOG`")
	flags.StringVar(&o.base, "scenario", "", "with --from, extend the scenario in `FILE`")
	cmd.MarkFlagsMutuallyExclusive("scenario", "agent")
	cmd.MarkFlagsMutuallyExclusive("scenario", "command")
	cmd.MarkFlagsMutuallyExclusive("openapi", "mcp", "scenario")
	return cmd
}

func (o initOptions) tools(ctx context.Context) (tools []scaffold.Tool, notes []string, err error) {
	switch {
	case o.openAPI != "":
		return scaffold.OpenAPI(o.openAPI, o.only)
	case o.mcp != "":
		header := http.Header{}
		for _, line := range o.headers {
			name, value, ok := strings.Cut(line, ":")
			if !ok {
				return nil, nil, errors.New("--header has no colon; write it like 'Authorization: Bearer TOKEN'")
			}
			header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
		ctx, cancel := context.WithTimeout(ctx, listingTimeout)
		defer cancel()
		return scaffold.MCP(ctx, o.mcp, header, o.only)
	case o.only != nil:
		return nil, nil, errors.New("--tools chooses among those of --openapi or --mcp; add one of them")
	}
	return nil, nil, nil
}

// createScenario saves a scenario that loads, as a new file.
func createScenario(file, text string) error {
	if _, err := scenarios.Parse(file, text); err != nil {
		return fmt.Errorf("nothing was written, since the scenario would not load: %w", err)
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; name another file, as in `badday init other.yaml`", file)
	} else if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
