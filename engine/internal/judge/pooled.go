package judge

import (
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Pooled returns, for each text, the state of its first token followed by the mean of all
// its tokens' states. It is for heads that are fitted after the adapter.
func (j *Judge) Pooled(ctx context.Context, texts []string) ([][]float32, error) {
	pooled := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, natureBatch) {
		states, err := j.model.TextStates(ctx, batch)
		if err != nil {
			return nil, fmt.Errorf("read statements: %w", err)
		}
		for _, tokens := range states {
			mean := make([]float32, width)
			for _, state := range tokens {
				for i, x := range state {
					mean[i] += x / float32(len(tokens))
				}
			}
			pooled = append(pooled, slices.Concat(tokens[0], mean))
		}
	}
	return pooled, nil
}

// AdapterDigest tells one adapter from another. A head fits only the one that it was fitted on.
func AdapterDigest() string { return fmt.Sprintf("%016x", xxhash.Sum64(adapterFile)) }
