//go:build linux

// Command bench measures the badday binary beside its peers, on loopback, and
// prints the tables of docs/performance.md. Run it with make bench.
package main

import (
	"context"
	"embed"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

//go:embed inputs
var inputs embed.FS

var rows = []struct {
	name    string
	measure func()
}{
	{"calls", calls}, {"held", held}, {"drive", drive}, {"sessions", sessions}, {"check", check},
	{"gigabyte", gigabyte}, {"crowd", crowd}, {"soak", soak}, {"interfaces", interfaces}, {"growth", growth},
	{"million", million}, {"replay", replay},
}

const usualRows = 10 // the rest take minutes each, and run only when named

var (
	badday = flag.String("badday", "bin/badday", "the `binary` to measure")
	alone  = flag.Bool("alone", false, "leave out the peers")
	listen = flag.String("stand-in", "", "be the bare server and the agent at `address`")
	cache  = os.Getenv("BADDAY_CACHE")

	targets = table{"| Work | badday | Beside it | Ratio | Target | |", "|---|---|---|---|---|---|"}
	others  = table{"| Work | badday |", "|---|---|"}
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); *listen != "" {
		log.Fatal(standIn(*listen))
	}
	var names []string
	for _, row := range rows {
		names = append(names, row.name)
	}
	if slices.ContainsFunc(flag.Args(), func(name string) bool { return !slices.Contains(names, name) }) {
		log.Fatalf("the rows are: %s", strings.Join(names, " "))
	}
	*badday = must(filepath.Abs(*badday))
	dir := must(os.MkdirTemp("", "badday-bench-"))
	defer os.RemoveAll(dir)
	interrupted, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(interrupted, func() {
		_ = os.RemoveAll(dir) // it may hold a gigabyte
		os.Exit(1)
	})
	sure(os.CopyFS(dir, must(fs.Sub(inputs, "inputs"))))
	sure(os.Chdir(dir))
	failed := false
	for i, row := range rows {
		if flag.NArg() == 0 && i < usualRows || slices.Contains(flag.Args(), row.name) {
			log.Printf("measuring %s", row.name)
			failed = !try(row.name, row.measure) || failed
		}
	}
	targets.print()
	others.print()
	if failed {
		_ = os.RemoveAll(dir)
		os.Exit(1)
	}
}

// try reports whether a measurement got to its end. One that cannot panics.
func try(name string, measure func()) (ok bool) {
	defer func() {
		if !ok {
			log.Printf("%s was not measured: %v", name, recover())
		}
	}()
	measure()
	return true
}

func sure(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	sure(err)
	return value
}

// expect keeps a run that did not do its work from giving a figure.
func expect[T comparable](what string, got, want T) {
	if got != want {
		panic(fmt.Sprintf("%s: got %v, want %v", what, got, want))
	}
}
