package encoder

import (
	"fmt"
	"strings"

	"github.com/memstone/memstone/internal/nn/transformer/safetensors"
)

// linears gives the Hugging Face name of each linear layer, by its name in an adapter.
// It mirrors training/judge/model.py.
var linears = map[string]string{
	"query":    "attention.self.query",
	"key":      "attention.self.key",
	"value":    "attention.self.value",
	"attended": "attention.output.dense",
	"up":       "intermediate.dense",
	"down":     "output.dense",
}

// ReadDeltas returns the deltas of an adapter, whose tensors layer.N.LINEAR.a and
// layer.N.LINEAR.b are the two factors of each.
func ReadDeltas(file *safetensors.File) (map[string]Delta, error) {
	deltas := map[string]Delta{}
	for _, name := range file.Names() {
		parts := strings.Split(name, ".")
		if len(parts) != 4 || parts[0] != "layer" || parts[3] != "a" {
			continue
		}
		delta := Delta{Scale: 1}
		var err error
		delta.A, delta.Rank, err = readFactor(file, name)
		if err != nil {
			return nil, err
		}
		delta.B, _, err = readFactor(file, strings.TrimSuffix(name, "a")+"b")
		if err != nil {
			return nil, err
		}
		deltas[fmt.Sprintf("encoder.layer.%s.%s", parts[1], linears[parts[2]])] = delta
	}
	return deltas, nil
}

func readFactor(file *safetensors.File, name string) (values []float32, rows int, err error) {
	tensor, err := file.Tensor(name)
	if err != nil {
		return nil, 0, err
	}
	values, err = tensor.Floats()
	return values, tensor.Shape[0], err
}
