package safetensors_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/internal/nn/transformer/safetensors"
)

const (
	header = `{"__metadata__":{"k":"v"},"full":{"dtype":"F32","shape":[],"data_offsets":[0,4]},
		"brain":{"dtype":"BF16","shape":[1,2],"data_offsets":[4,8]},"half":{"dtype":"F16","shape":[4],"data_offsets":[8,16]},
		"ids":{"dtype":"I64","shape":[0],"data_offsets":[16,16]}}`
	data = "\x00\x00\xc0\x3f" + "\x80\x3f\x20\xc0" + "\x00\xb8\x01\x00\xff\x7b\x00\xfc"
)

func parse(header, data string) (*safetensors.File, error) {
	return safetensors.Parse(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...))
}

func TestEveryKindOfFloat(t *testing.T) {
	f, err := parse(header, data)
	if err != nil || f.Metadata["k"] != "v" || len(f.Names()) != 3 {
		t.Fatal(f, err)
	}
	for name, want := range map[string][]float32{"full": {1.5}, "brain": {1, -2.5}, "half": {-0.5, 0x1p-24, 65504, float32(math.Inf(-1))}} {
		tensor, _ := f.Tensor(name)
		if got, err := tensor.Floats(); err != nil || !slices.Equal(got, want) || tensor.Read(got, 1) == nil {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	if _, err := f.Tensor("brain", 2, 1); err == nil {
		t.Error("the wrong shape was accepted")
	}
}

func TestHostileHeaders(t *testing.T) {
	for _, c := range [][3]string{
		{"[8,16]", "[16,24]", "outside the file"},
		{"[0,4]", "[-4,0]", "outside the file"},
		{"[1,2]", "[4294967296,4294967296]", "larger than the file"},
		{"[1,2]", "[-1,-2]", "larger than the file"},
		{"[1,2]", "[1,3]", "does not match"},
		{`[],"data_offsets":[0,4]`, `[4],"data_offsets":[0,16]`, "overlap"},
	} {
		if _, err := parse(strings.Replace(header, c[0], c[1], 1), data); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(header, data)
	f.Fuzz(func(t *testing.T, header, data string) {
		file, err := parse(header, data)
		if err != nil {
			return
		}
		for _, name := range file.Names() {
			tensor, _ := file.Tensor(name)
			if values, err := tensor.Floats(); err != nil || 2*len(values) > len(data) {
				t.Errorf("%q: %d values, %v", name, len(values), err)
			}
		}
	})
}
