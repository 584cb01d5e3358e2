package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/pause"
	"github.com/badday/badday/results"
)

const (
	peerPath     = "/_badday/shard"
	passedOn     = "X-Badday-Passed-On"
	peerPatience = 10 * time.Minute // for the slowest machine to be scheduled
)

// peers is this shard's part in a run whose shards share one tools address.
// They all use the names of shard 0, so that each knows whose call it has got,
// and none starts before all are up or stops before all are done.
type peers struct{ ready, done atomic.Bool }

type peerState struct {
	Shard  int       `json:"shard"`
	Shards int       `json:"shards"`
	Key    uuid.UUID `json:"key"`
	Ready  bool      `json:"ready"`
	Done   bool      `json:"done"`
}

func (s *Stage) tellPeer(w http.ResponseWriter, _ *http.Request) {
	ready := s.peers.ready.Load()
	_ = json.NewEncoder(w).Encode(peerState{s.options.Shard, s.options.Shards, s.names.Load().key, ready, s.peers.done.Load()})
}

func askPeer(ctx context.Context, peer string) (state peerState, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(peer, "/")+peerPath, nil)
	if err != nil {
		return state, err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return state, err
	}
	defer response.Body.Close()
	return state, json.NewDecoder(io.LimitReader(response.Body, 1<<10)).Decode(&state)
}

func (s *Stage) meetPeers() error {
	if len(s.options.Peers) == 0 {
		return nil
	}
	if len(s.options.Peers) != s.options.Shards {
		return fmt.Errorf("--peers lists %d addresses for %d shards; list every shard's tools address in order, this one's too", len(s.options.Peers), s.options.Shards)
	}
	ctx, cancel := context.WithTimeout(s.load, peerPatience)
	defer cancel()
	for i, peer := range s.options.Peers {
		if u, err := url.Parse(peer); err != nil || u.Scheme != "http" || u.Port() == "" {
			return fmt.Errorf("--peers: %q is not a shard's address; write one like http://host:7380", peer)
		}
		state, err := askPeer(ctx, peer)
		for err != nil || !state.Ready && i != s.options.Shard && state.Shard == i {
			if !pause.For(ctx, beat) {
				return fmt.Errorf("shard %d did not come up at %s (%w); start every shard with the same --peers", i, peer, cmp.Or(err, ctx.Err()))
			}
			state, err = askPeer(ctx, peer)
		}
		if state.Shard != i || state.Shards != s.options.Shards {
			return fmt.Errorf("%s is shard %d/%d, not %d/%d; list --peers in the order of the shards", peer, state.Shard, state.Shards, i, s.options.Shards)
		}
		if i == 0 {
			shared := newNames(state.Key)
			shared.allowance = 10 * limits.Concurrency
			s.names.Store(shared)
			s.peers.ready.Store(true)
		}
	}
	return nil
}

// leavePeers serves on until every other shard is done or gone, since the
// shared address may still send their calls here.
func (s *Stage) leavePeers() {
	s.peers.done.Store(true)
	for _, peer := range s.options.Peers {
		for state, err := askPeer(s.load, peer); err == nil && !state.Done && pause.For(s.load, beat); {
			state, err = askPeer(s.load, peer)
		}
	}
}

// owner gives the address of the other shard that a call belongs to, if any.
func (s *Stage) owner(v *visit, r *http.Request) string {
	o := &s.options
	if len(o.Peers) == 0 || len(v.claims) == 0 || (v.claims[0]-1)%o.Shards == o.Shard || r.Header[passedOn] != nil {
		return ""
	}
	return o.Peers[(v.claims[0]-1)%o.Shards]
}

// passOn joins the caller to the shard that owns its call. Bytes are copied as
// they are, so a drop, a cut or a caller's leaving looks the same on both sides.
func (s *Stage) passOn(v *visit, r *http.Request, peer string) {
	v.reply.Fate = results.Dropped // nothing is left to send
	s.server.held.Add(1)
	defer s.server.held.Add(-1)
	address, _ := url.Parse(peer)
	far, err := new(net.Dialer).DialContext(s.life, "tcp", address.Host)
	if err != nil {
		s.trouble(fmt.Sprintf("a call could not be passed on to the shard at %s; see that it is running and can be reached", peer))
		return
	}
	defer far.Close()
	defer context.AfterFunc(s.life, func() { _ = far.Close() })()
	r.Host, r.Close, r.TransferEncoding = address.Host, true, nil
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(v.body)), int64(len(v.body))
	r.Header.Set(passedOn, "1")
	r.Header.Del("Connection")
	r.Header.Del("Expect")
	defer v.conn.watch(func() { _ = far.Close() })()
	if r.Write(far) == nil {
		_, _ = io.Copy(v.conn, far)
	}
}
