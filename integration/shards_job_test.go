package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"github.com/badday/badday/results"
	"github.com/badday/badday/scenarios"
)

// shardObjects decodes deploy/shards.yaml as the API server does when it is strict.
func shardObjects(t *testing.T) (*core.ConfigMap, *core.Service, *batch.Job) {
	scheme := runtime.NewScheme()
	require.NoError(t, core.AddToScheme(scheme))
	require.NoError(t, batch.AddToScheme(scheme))
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	text, err := os.ReadFile("../deploy/shards.yaml")
	require.NoError(t, err)
	objects := map[string]runtime.Object{}
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		object, _, err := decoder.Decode([]byte(document), nil, nil)
		require.NoError(t, err)
		objects[object.(interface{ GetName() string }).GetName()] = object
	}
	return objects["badday-scenario"].(*core.ConfigMap), objects["badday-peers"].(*core.Service), objects["badday"].(*batch.Job)
}

func TestShardsJobHoldsTogether(t *testing.T) {
	config, peers, job := shardObjects(t)
	_, err := scenarios.Parse("badday.yaml", config.Data["badday.yaml"])
	require.NoError(t, err)

	pod := job.Spec.Template
	require.Equal(t, batch.IndexedCompletion, *job.Spec.CompletionMode)
	require.Equal(t, job.Spec.Completions, job.Spec.Parallelism)
	require.Zero(t, *job.Spec.BackoffLimit)
	require.Equal(t, peers.Name, pod.Spec.Subdomain)
	require.Equal(t, peers.Spec.Selector, pod.Labels)
	var urls []string
	for i := range *job.Spec.Completions {
		urls = append(urls, fmt.Sprintf("http://%s-%d.%s:%d", job.Name, i, peers.Name, pod.Spec.Containers[0].Ports[0].ContainerPort))
	}
	require.Contains(t, pod.Spec.Containers[0].Env, core.EnvVar{Name: "PEERS", Value: strings.Join(urls, ",")})
}

// The pods' own script runs here as three processes, with all calls landing on one.
func TestShardsJobGivesTheMergedVerdict(t *testing.T) {
	_, _, job := shardObjects(t)
	script := job.Spec.Template.Spec.Containers[0].Command
	for limit, want := range map[int]int{6: 0, 5: 1} {
		t.Run(fmt.Sprint("6 duplicates against a limit of ", limit), func(t *testing.T) {
			dir, addrs := t.TempDir(), []string{freePort(t), freePort(t), freePort(t)}
			scenario := fmt.Sprintf("agent: {url: %s}\nload: {concurrency: 3, sessions: 6}\ndrain: 100ms\nfaults: []\nchecks: {duplicates: {max: %d}}\n",
				startTalker(t, addrs[1]), limit)
			require.NoError(t, os.Mkdir(filepath.Join(dir, "scenario"), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "scenario", "badday.yaml"), []byte(scenario), 0o644))
			var pods []*exec.Cmd
			for i, addr := range addrs {
				env := []string{fmt.Sprint("JOB_COMPLETION_INDEX=", i), "LISTEN=" + addr, "RUN=job", "PEERS=http://" + strings.Join(addrs, ",http://")}
				pods = append(pods, start(t, dir, env, script[0], script[1:]...))
			}
			// The first pod waits for the others, so a failure of theirs must show first.
			for i, want := range slices.Backward([]int{want, 0, 0}) {
				_, _, exit := await(pods[i])
				require.Equal(t, want, exit, "pod %d", i)
			}

			text, err := os.ReadFile(filepath.Join(dir, "runs", "job", "merged", "summary.json"))
			require.NoError(t, err)
			var merged results.Summary
			require.NoError(t, json.Unmarshal(text, &merged))
			require.Equal(t, []int{6, 12, 6}, []int{merged.Sessions, merged.Calls, merged.Totals.Duplicates})
		})
	}
}
