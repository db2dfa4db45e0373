package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// fetchRoutes starts the program's server on a store in scratch and reads its description.
func fetchRoutes(ctx context.Context, program, scratch string) (routes, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := free.Addr().String()
	if err := free.Close(); err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeout(ctx, time.Minute)
	defer stop()
	server := exec.CommandContext(ctx, program, "serve", "--addr", address, "--model", "none", "--store", filepath.Join(scratch, "http"))
	if err := server.Start(); err != nil {
		return nil, err
	}
	defer func() {
		stop()
		_ = server.Wait() // It was killed, which is all that the error would say.
	}()
	for {
		found, err := getRoutes(ctx, "http://"+address+"/openapi.json")
		if err == nil || ctx.Err() != nil {
			return found, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func getRoutes(ctx context.Context, url string) (routes, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var description struct{ Paths routes }
	err = json.NewDecoder(response.Body).Decode(&description)
	return description.Paths, err
}

const listTools = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"promise","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`

// fetchTools asks the program's MCP server for its tools. It runs in a repository, where
// the remember tool has the most arguments.
func fetchTools(ctx context.Context, program, scratch string) ([]tool, error) {
	if err := os.Mkdir(filepath.Join(scratch, ".git"), 0o700); err != nil {
		return nil, err
	}
	server := exec.CommandContext(ctx, program, "mcp", "--tools", "memory,graph,notes", "--project", scratch, "--model", "none", "--store", filepath.Join(scratch, "mcp"))
	server.Stdin = strings.NewReader(listTools)
	out, err := server.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", server, err)
	}
	for line := range strings.Lines(string(out)) {
		var reply struct {
			ID     int
			Result struct{ Tools []tool }
		}
		if err := json.Unmarshal([]byte(line), &reply); err != nil {
			return nil, err
		}
		if reply.ID == 2 {
			return reply.Result.Tools, nil
		}
	}
	return nil, fmt.Errorf("%s did not list its tools", server)
}
