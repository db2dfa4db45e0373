package coder

import (
	"errors"
	"fmt"
)

var errUnavailable = fmt.Errorf("index: coder/hnsw does not build for Windows; use index.Auto: %w", errors.ErrUnsupported)

// newGraph is never reached, as every Put fails.
func newGraph(Options) graph { return nil }
