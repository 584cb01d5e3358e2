// Package bridge joins an MCP client that speaks over standard input and output
// to a run's /mcp.
package bridge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/badday/badday/internal/limits"
)

// Run posts each of the client's messages to the run, once and on a connection
// of its own, until the client is gone. A reply that a fault loses fails that one
// call, where the SDK's own client would close the session for all.
func Run(ctx context.Context, client mcp.Transport, address string) error {
	target, err := url.Parse(address)
	if err != nil || target.Host == "" {
		return fmt.Errorf("%q is not a URL; write one like http://127.0.0.1:7380/mcp", address)
	}
	target.Path = strings.TrimSuffix(strings.TrimSuffix(target.Path, "/"), "/mcp") + "/mcp"
	conn, err := client.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	var posts sync.WaitGroup
	defer posts.Wait()
	for {
		message, err := conn.Read(ctx)
		if errors.Is(err, io.EOF) || ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		if request, ok := message.(*jsonrpc.Request); ok {
			posts.Go(func() {
				reply, err := post(ctx, target.String(), request)
				if err != nil {
					reply = &jsonrpc.Response{ID: request.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}}
				}
				if request.IsCall() {
					_ = conn.Write(ctx, reply) // a client that is gone ends the loop
				}
			})
		}
	}
}

func post(ctx context.Context, address string, message *jsonrpc.Request) (jsonrpc.Message, error) {
	body, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	// From revision 2026-07-28 on, headers repeat what the message says of itself.
	if revision := gjson.GetBytes(message.Params, `_meta.io\.modelcontextprotocol/protocolVersion`).Str; revision != "" {
		req.Header.Set("Mcp-Protocol-Version", revision)
		req.Header.Set("Mcp-Method", message.Method)
		if name := gjson.GetBytes(message.Params, "name").Str; name != "" {
			req.Header.Set("Mcp-Name", name)
		}
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, 2*limits.RequestBytes)); err != nil {
		return nil, err
	}
	reply, err := jsonrpc.DecodeMessage(body)
	if err != nil {
		return nil, fmt.Errorf("%s answered %s: %.200s", address, response.Status, body)
	}
	return reply, nil
}
