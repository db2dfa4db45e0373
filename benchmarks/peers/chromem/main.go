// Command chromem runs chromem-go as a peer of `memstone bench`; see
// docs/benchmarks/recall.md.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/philippgille/chromem-go"
)

type request struct {
	Op, Query string
	K         int
	Memories  []struct{ ID, Text, Speaker string }
	Vectors   [][]float32
}

type reply struct {
	Name    string   `json:"name,omitempty"`
	IDs     []string `json:"ids,omitempty"`
	Error   string   `json:"error,omitempty"`
	Embed   []string `json:"embed,omitempty"`
	Purpose string   `json:"purpose,omitempty"`
}

type peer struct {
	in         *json.Decoder
	out        *json.Encoder
	collection *chromem.Collection
}

func main() {
	p := peer{in: json.NewDecoder(os.Stdin), out: json.NewEncoder(os.Stdout)}
	for {
		var req request
		if err := p.in.Decode(&req); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		answer, err := p.handle(context.Background(), req)
		if err != nil {
			answer = reply{Error: err.Error()}
		}
		if err := p.out.Encode(answer); err != nil {
			log.Fatal(err)
		}
	}
}

func (p *peer) handle(ctx context.Context, req request) (reply, error) {
	switch req.Op {
	case "start":
		return reply{Name: "chromem-go"}, nil
	case "load":
		return reply{}, p.load(ctx, req)
	case "search":
		return p.search(ctx, req)
	}
	return reply{}, fmt.Errorf("unknown op %q", req.Op)
}

// embed gets a vector from the benchmark, so that every system has the same model.
func (p *peer) embed(text, purpose string) ([]float32, error) {
	if err := p.out.Encode(reply{Embed: []string{text}, Purpose: purpose}); err != nil {
		return nil, err
	}
	var answer request
	if err := p.in.Decode(&answer); err != nil {
		return nil, err
	}
	return answer.Vectors[0], nil
}

func (p *peer) load(ctx context.Context, req request) (err error) {
	p.collection, err = chromem.NewDB().CreateCollection("bench", nil, func(_ context.Context, text string) ([]float32, error) {
		return p.embed(text, "passage")
	})
	if err != nil {
		return err
	}
	for _, m := range req.Memories {
		if m.Speaker != "" {
			m.Text = m.Speaker + ": " + m.Text
		}
		if err := p.collection.AddDocument(ctx, chromem.Document{ID: m.ID, Content: m.Text}); err != nil {
			return err
		}
	}
	return nil
}

func (p *peer) search(ctx context.Context, req request) (answer reply, err error) {
	vector, err := p.embed(req.Query, "query")
	if err != nil {
		return answer, err
	}
	results, err := p.collection.QueryEmbedding(ctx, vector, min(req.K, p.collection.Count()), nil, nil)
	for _, r := range results {
		answer.IDs = append(answer.IDs, r.ID)
	}
	return answer, err
}
