package watch

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"
)

// These tests ask the watch as the templates in deploy/gates say, and read its
// replies by the rules of Argo Rollouts and Flagger.

const token = "s3cret-token"

var filled = strings.NewReplacer("{{args.baseline}}", "v1", "{{args.candidate}}", "v2", "{{args.namespace}}", "default", "{{args.token}}", token,
	"${BASELINE_VERSION}", "v1", "${CANDIDATE_VERSION}", "v2", "${BADDAY_TOKEN}", token)

func template(t *testing.T, name string, into any) {
	text, err := os.ReadFile("../../deploy/gates/" + name)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal([]byte(filled.Replace(string(text))), into))
}

// rollout takes a watch through no traffic, too little, a pass and a fail.
func rollout(t *testing.T, ask func(*rig) string) (outcomes []string) {
	onFakeClock(t, func(o *setup) { o.Token = token }, func(r *rig) {
		for _, step := range []func(){func() {}, func() { r.traffic("v2", 10, 3) }, r.passing, func() { r.send("v2", r.turn(1, "A", "B")...) }} {
			step()
			r.wait(patience)
			outcomes = append(outcomes, ask(r))
		}
	})
	return outcomes
}

func TestArgoWebProvider(t *testing.T) {
	var analysis struct {
		Spec struct {
			Metrics []struct {
				Count             int
				FailureLimit      int    `yaml:"failureLimit"`
				InconclusiveLimit int    `yaml:"inconclusiveLimit"`
				Success           string `yaml:"successCondition"`
				Failure           string `yaml:"failureCondition"`
				Provider          struct {
					Web struct {
						URL     string
						Path    string `yaml:"jsonPath"`
						Headers []struct{ Key, Value string }
					}
				}
			}
		}
	}
	template(t, "argo-web.yaml", &analysis)
	metric := analysis.Spec.Metrics[0]
	web := metric.Provider.Web
	require.Less(t, metric.InconclusiveLimit, metric.Count, "or a run of inconclusive measurements succeeds")
	require.Zero(t, metric.FailureLimit)

	require.Equal(t, []string{"Inconclusive", "Inconclusive", "Successful", "Failed"}, rollout(t, func(r *rig) string {
		reply := r.request("GET", web.URL, nil, web.Headers[0].Key, web.Headers[0].Value)
		var body map[string]any
		if reply.Code/100 != 2 || json.Unmarshal(reply.Body.Bytes(), &body) != nil {
			return "Error"
		}
		switch fmt.Sprintf("result == %q", body[strings.Trim(web.Path, "{$.}")]) {
		case metric.Failure:
			return "Failed"
		case metric.Success:
			return "Successful"
		}
		return "Inconclusive"
	}))
}

func TestFlaggerWebhooks(t *testing.T) {
	var canary struct {
		Spec struct {
			Analysis struct {
				MaxWeight int `yaml:"maxWeight"`
				Webhooks  []struct {
					Type, URL string
					Metadata  map[string]string
				}
			}
		}
	}
	template(t, "flagger.yaml", &canary)
	require.Equal(t, 10, canary.Spec.Analysis.MaxWeight)

	// Each outcome names the hooks that said yes.
	require.Equal(t, []string{"", "", "confirm-promotion", "rollback"}, rollout(t, func(r *rig) (agreed string) {
		for _, hook := range canary.Spec.Analysis.Webhooks {
			payload, err := json.Marshal(map[string]any{"name": "my-agent", "namespace": "default", "phase": "Progressing", "checksum": "85d557f47b", "metadata": hook.Metadata})
			require.NoError(t, err)
			if reply := r.request("POST", hook.URL, payload, "Content-Type", "application/json"); reply.Code <= 202 {
				agreed += hook.Type
			} else {
				require.Contains(t, reply.Body.String(), `"reason":`, "Flagger shows the body in its event")
			}
		}
		return agreed
	}))
}

// Kubernetes retries a failed Job six times by default, and one lucky run would pass.
func TestArgoJobIsTriedOnce(t *testing.T) {
	text, err := os.ReadFile("../../deploy/gates/argo-job.yaml")
	require.NoError(t, err)
	var documents []any
	require.NoError(t, yaml.Load(text, &documents, yaml.WithAllDocuments()))
	analysis, err := json.Marshal(documents[1])
	require.NoError(t, err)
	for setting, want := range map[string]string{"backoffLimit": "0", "template.spec.restartPolicy": "Never"} {
		require.Equal(t, want, gjson.GetBytes(analysis, "spec.metrics.0.provider.job.spec."+setting).String())
	}
}
