package encoder_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/memstone/memstone/benchmarks/encoder"
	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/embed/local"
	"github.com/memstone/memstone/internal/nn/encoder/tiny"
)

// Run as "peer MODEL", the test binary is a peer that claims to take a second.
func TestMain(m *testing.M) {
	os.Setenv("MEMSTONE_CACHE", "off")
	if len(os.Args) != 3 || os.Args[1] != "peer" {
		m.Run()
		return
	}
	e, err := local.Open(context.Background(), os.Args[2], local.Options{Float32: true})
	for lines := bufio.NewScanner(os.Stdin); err == nil && lines.Scan(); {
		var request struct {
			Texts  []string
			Repeat int
		}
		_ = json.Unmarshal(lines.Bytes(), &request)
		vectors, _ := e.Embed(context.Background(), embed.Passage, request.Texts)
		err = json.NewEncoder(os.Stdout).Encode(map[string]any{"name": "peer", "seconds": slices.Repeat([]int{1}, request.Repeat), "vectors": vectors})
	}
	fmt.Fprintln(os.Stderr, err)
}

func TestBesidePeers(t *testing.T) {
	if testing.Short() {
		t.Skip("rests between turns")
	}
	dir := tiny.New("bert", false).Folder(t, nil)
	peer := []string{os.Args[0], "peer", dir}
	report, err := encoder.Run(t.Context(), encoder.Options{Model: dir, Rounds: 1, Peer: peer, Peers: [][]string{peer}})
	if err != nil || len(report.Results) != 3*6 {
		t.Fatal(report, err)
	}
	for _, r := range report.Results {
		if r.Cosine < 0.995 || r.Tokens == 0 || strings.HasPrefix(r.Engine, "peer") != (r.MS == 1000) {
			t.Errorf("%+v", r)
		}
	}
	if strings.Count(report.String(), "peer int8") != 3*2 {
		t.Error(report)
	}
}

func TestAFailedPeerIsQuoted(t *testing.T) {
	dir := tiny.New("bert", false).Folder(t, nil)
	_, err := encoder.Run(t.Context(), encoder.Options{Model: dir, Rounds: 1, Peer: []string{os.Args[0], "peer", t.TempDir()}})
	if !strings.Contains(fmt.Sprint(err), "has no config.json") {
		t.Error(err)
	}
}
