package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/badday/badday/internal/logs"
	"github.com/badday/badday/internal/report"
	"github.com/badday/badday/internal/watch"
	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

func watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Judge live production traces for each version, and answer rollout gates",
		Long: `Take OTLP/HTTP traces at /v1/traces, group their sessions by service.version, and
answer GET /gate?baseline=V1&candidate=V2, Flagger's webhooks and /metrics.
A restart on the same --out keeps what was seen. Off loopback, BADDAY_TOKEN must
be set, and requests bear it as Authorization: Bearer TOKEN.`,
		Example: `  badday watch --listen 127.0.0.1:4318 --scenario badday.yaml --out runs/watch
  curl 'http://127.0.0.1:4318/gate?baseline=v1&candidate=v2'`,
		Args: arguments(0, 0),
	}
	out, flags := outputFlags(cmd), cmd.Flags()
	address := flags.String("listen", "127.0.0.1:4318", "serve at `ADDR`")
	scenario := flags.String("scenario", scenarios.Default, "take checks, margins and tools from `FILE`")
	token := flags.String("token", "", "the `TOKEN` that requests must bear (default: $BADDAY_TOKEN, which no process list shows)")
	stale := flags.Duration("stale", 5*time.Minute, "a version that has sent nothing for this `TIME` cannot pass")
	baseline := flags.String("baseline", "", "with --candidate, end with a report and a verdict against this `VERSION`")
	candidate := flags.String("candidate", "", "the `VERSION` to judge at the end")
	cmd.MarkFlagsRequiredTogether("baseline", "candidate")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *baseline != "" && *baseline == *candidate {
			return errors.New("--baseline and --candidate must be two different versions")
		}
		o, err := watchOptions(*scenario)
		if err != nil {
			return err
		}
		o.Token, o.Stale = strings.TrimSpace(cmp.Or(*token, os.Getenv("BADDAY_TOKEN"))), *stale
		listener, err := listenForTraces(*address, o.Token)
		if err != nil {
			return err
		}
		defer listener.Close()
		if o.Dir = out.dir; !watch.IsIn(o.Dir) {
			if o.Dir, err = results.NewFolder(out.dir, "watch"); err != nil {
				return err
			}
		}
		w, err := watch.Open(o)
		if err != nil {
			return err
		}
		defer w.Close()
		fmt.Fprintf(cmd.ErrOrStderr(), "watch: traces at http://%s/v1/traces, kept in %s\n", listener.Addr(), report.Plain(o.Dir))
		server := &http.Server{Handler: w.Handler(), ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
		defer server.Close() // an exporter sends again what was not acknowledged
		ended := make(chan error, 2)
		go func() { ended <- server.Serve(listener) }()
		go func() { ended <- w.Run(cmd.Context()) }()
		if err := <-ended; err != nil {
			return err
		}
		if *candidate == "" {
			return printVersions(cmd, out, w.Versions())
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "watch: waiting a few seconds for the last traces to count")
		w.Linger()
		r := &report.Report{Dir: o.Dir, Digest: report.NewDigest()}
		if err := w.Gate(*baseline, *candidate, r.Digest.Add).Into(r).Save(); err != nil {
			return err
		}
		return out.print(cmd, r)
	}
	return cmd
}

func watchOptions(scenario string) (o watch.Options, err error) {
	sc, err := scenarios.Load(scenario)
	if err != nil {
		return o, err
	}
	tools, err := sc.Toolset(nil)
	return watch.Options{
		Checks: sc.Checks, Goal: sc.ForLog().Finish(), Margins: sc.Margins, Timeout: cmp.Or(sc.Agent.Timeout.D(), 2*time.Minute),
		Logs: logs.Options{Mapping: sc.Log, Label: tools.LabelLogged},
	}, err
}

// listenForTraces refuses an open address before it binds to it.
func listenForTraces(address, token string) (net.Listener, error) {
	if strings.HasPrefix(address, ":") { // every interface has to be asked for by name
		address = "127.0.0.1" + address
	}
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w; write an address like 127.0.0.1:4318", err)
	}
	if !at.IP.IsLoopback() && token == "" {
		return nil, fmt.Errorf("%s is open to other machines, which could forge a pass; set BADDAY_TOKEN or --token", address)
	}
	listener, err := net.ListenTCP("tcp", at)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w; stop what holds that address, or choose another", err)
	}
	return listener, nil
}

func printVersions(cmd *cobra.Command, out *output, versions []watch.Version) error {
	if out.json {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]any{"versions": versions})
	}
	rows := [][]string{{"version", "traces", "last span"}}
	for _, v := range versions {
		rows = append(rows, []string{v.Name, strconv.Itoa(v.Traces), v.Last.Format(time.RFC3339)})
	}
	report.Table(cmd.OutOrStdout(), rows)
	return nil
}
