package web

import (
	"bytes"
	"encoding/base64"
	"strconv"

	"github.com/memstone/memstone/ingest"
	"github.com/memstone/memstone/internal/fault"
)

// Documents as a person sees them: a file going in, and its passages in order.

type fileBody struct {
	Name string `json:"name" jsonschema:"The file's name, which tells its format."`
	Data string `json:"data" jsonschema:"Its content, in base64."`
}

type fileReply struct {
	Status   ingest.Status `json:"status"`
	Chunks   int           `json:"chunks"`
	Warnings []string      `json:"warnings,omitempty"`
}

func putFile(c *call, b fileBody) (fileReply, error) {
	data, err := base64.StdEncoding.DecodeString(b.Data)
	if err != nil || b.Name == "" {
		return fileReply{}, fault.Invalid("give the file's name, and its content in base64")
	}
	result, err := ingest.Reader(c.ctx, c.scope, bytes.NewReader(data), ingest.Document{ID: b.Name}, ingest.Options{PDF: c.PDF})
	if err != nil && fault.Code(err) == "internal" {
		return fileReply{}, fault.Invalid("%w", err) // a reader's error is about the file
	}
	reply := fileReply{Status: result.Status, Chunks: result.Chunks, Warnings: result.Warnings}
	if result.Reason != "" {
		reply.Warnings = append(reply.Warnings, result.Reason)
	}
	return reply, err
}

func passages(c *call, _ none) (page, error) {
	document, err := c.scope.Document(c.ctx, c.params.Get("document"))
	if err != nil {
		return page{}, err
	}
	limit := c.number("limit", 100)
	after := c.number("after", 0)
	var p page
	// A stretch of passages may have been erased, and an empty page would look like the end.
	for more := true; more; more = len(p.Memories) == 0 && after < document.Chunks {
		p, err = pageOf(c.scope.Passages(c.ctx, document.ID, after, limit))
		if err != nil {
			return page{}, err
		}
		after += limit
	}
	if after < document.Chunks {
		p.Next = strconv.Itoa(after)
	}
	return p, nil
}
