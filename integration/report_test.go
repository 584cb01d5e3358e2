package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// markup would show an image, and so make a request, if a page took it for HTML.
const markup = `</code></dd><img id="said" src="said.png">`

// startTalker serves an agent that files its ticket twice, and says markup everywhere.
func startTalker(t *testing.T, tools string) string {
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for range 2 {
			body := fmt.Sprintf(`{"service": "checkout", "title": %q, "body": "Errors"}`, markup)
			reply, err := http.Post("http://"+tools+"/s/"+r.Header.Get("X-Session-Id")+"/tickets", "application/json", strings.NewReader(body))
			if err == nil {
				reply.Body.Close()
			}
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"answer": markup})
	}))
	t.Cleanup(agent.Close)
	return agent.URL
}

func TestChromiumOpensTheReport(t *testing.T) {
	dir, tools := t.TempDir(), freePort(t)
	scenario := fmt.Sprintf("agent: {url: %s}\nlisten: %s\nload: {concurrency: 3, sessions: 3}\ndrain: 100ms\nfaults: []\n", startTalker(t, tools), tools)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "badday.yaml"), []byte(scenario), 0o644))
	_, _, exit := badday(t, dir, "run", "badday.yaml", "--out", "run")
	require.Equal(t, 1, exit)
	page := (&url.URL{Scheme: "file", Path: filepath.Join(dir, "run", "report.html")}).String()

	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	ctx, stop = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(tool(t, "chromium")))...)
	defer stop()
	var mu sync.Mutex
	var heard []string
	ctx, stop = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			heard = append(heard, e.Request.URL)
		case *log.EventEntryAdded:
			heard = append(heard, e.Entry.Text)
		case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
			heard = append(heard, fmt.Sprintf("%+v", e))
		}
	}))
	defer stop()
	evaluate := func(expression string) string {
		value, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
		require.NoError(t, err)
		return value
	}

	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(1200, 500), chromedp.Navigate(page)))
	require.True(t, strings.HasPrefix(evaluate("document.body.innerText"), "FAIL\n"))
	require.Equal(t, "1200", evaluate("Math.max(1200, document.documentElement.scrollWidth)"), "the page scrolls sideways")

	// A cause's link must open its session, also one that is folded.
	evaluate("document.querySelector('.sessions > details').open = false")
	require.NoError(t, chromedp.Do(ctx,
		chromedp.Click(chromedp.CSS(".causes a")), chromedp.Click(chromedp.CSS(":target .marked summary"))))
	session := evaluate("document.querySelector(':target').innerText")
	require.Regexp(t, `(?s)created T-\d+.*created T-\d+ DUPLICATE.*Arguments`, session)
	require.Contains(t, session, markup)
	require.Equal(t, "null", evaluate("document.querySelector('#said')"))

	backgrounds := map[string]string{}
	for _, scheme := range []string{"light", "dark"} {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		require.NoError(t, err)
		backgrounds[scheme] = evaluate("getComputedStyle(document.body).backgroundColor")
	}
	require.NotEqual(t, backgrounds["light"], backgrounds["dark"])

	mu.Lock()
	defer mu.Unlock()
	require.Equal(t, []string{page}, slices.Compact(heard), "a request or a console message")
}
