package transformer

import (
	"context"
	"fmt"

	"github.com/memstone/memstone/internal/nn/transformer/kernel"
)

// blockRows is how many tokens go through a layer's products together: enough to
// pay for streaming the weights, and few enough to stay in a core's own cache.
const blockRows = 48

// pack is several texts on their way through the model, a row for each token.
// Each array has a spare tile of rows at its end for the kernels to run over.
type pack struct {
	*Model
	team   *team
	starts []int // each text's first row, and then the number of rows

	states, projected, attended []float32
}

func (p *pack) state(row int) []float32 { return p.states[row*p.size.width:][:p.size.width] }

func (m *Model) newPack(team *team, inputs []Input) (*pack, error) {
	p := &pack{Model: m, team: team, starts: make([]int, len(inputs)+1)}
	for i, input := range inputs {
		if n := len(input.IDs); n == 0 || n > m.config.MaxTokens() {
			return nil, fmt.Errorf("an input has %d tokens; the model takes 1 to %d", n, m.config.MaxTokens())
		}
		p.starts[i+1] = p.starts[i] + len(input.IDs)
	}
	s, rows := team.own, p.starts[len(inputs)]+kernel.TileRows
	p.states, p.attended = grow(&s.states, rows*m.size.width), grow(&s.attended, rows*m.size.heads)
	p.projected = grow(&s.projected, rows*3*m.size.heads)
	team.recruit(rows/kernel.TileRows - 1) // now, so that they are awake in time
	for i, input := range inputs {
		if err := p.embed(p.starts[i], input); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *pack) embed(firstRow int, input Input) error {
	c, width := &p.config, p.size.width
	next := c.firstPosition()
	for i, id := range input.IDs {
		position := next
		if c.Family != "bert" && int(id) == c.Padding { // RoBERTa does not count a literal <pad>
			position = c.Padding
		} else {
			next++
		}
		x := p.state(firstRow + i)
		clear(x[c.Width:])
		if err := p.words.Read(x[:c.Width], int(id)*c.Width); err != nil {
			return err
		}
		// A model with one segment reads both texts of a pair as the first.
		for j, v := range p.segments[min(int(input.Types[i]), c.Segments-1)*width:][:width] {
			x[j] += v
		}
		if input.Extra != nil {
			for j, v := range input.Extra[i] {
				x[j] += v
			}
		}
		kernel.AddNorm(x, p.positions[position*width:], p.norm.gain, p.norm.bias, c.Width, c.Epsilon)
	}
	return nil
}

// forward runs the layers. With firstOnly, the last of them is worked out only
// for each text's first token, and text i's is left in row i.
func (p *pack) forward(ctx context.Context, firstOnly bool) error {
	texts, heads := len(p.starts)-1, p.config.Heads
	rows := p.starts[texts]
	p.eachBlock(rows, func(s *scratch, first, n int) { p.project(s, 0, first, n) })
	for i := range p.layers {
		if err := ctx.Err(); err != nil {
			return err
		}
		last := i == len(p.layers)-1
		p.team.run(texts*heads, func(s *scratch, part int) { p.attend(s, part/heads, part%heads, last && firstOnly) })
		if last && firstOnly {
			for text, start := range p.starts[:texts] {
				copy(p.state(text), p.state(start))
				copy(p.attended[text*p.size.heads:], p.attended[start*p.size.heads:][:p.size.heads])
			}
			rows = texts
		}
		p.eachBlock(rows, func(s *scratch, first, n int) {
			p.feed(s, &p.layers[i], first, n)
			if !last {
				p.project(s, i+1, first, n)
			}
		})
	}
	return nil
}

// eachBlock shares rows out evenly, in whole tiles.
func (p *pack) eachBlock(rows int, work func(s *scratch, first, n int)) {
	tiles := (rows + kernel.TileRows - 1) / kernel.TileRows
	blocks := min(tiles, kernel.RoundUp((rows+blockRows-1)/blockRows, p.team.recruit(tiles)))
	edge := func(block int) int { return min(rows, (block*tiles+blocks-1)/blocks*kernel.TileRows) }
	p.team.run(blocks, func(s *scratch, block int) { work(s, edge(block), edge(block+1)-edge(block)) })
}

func (p *pack) project(s *scratch, layer, first, n int) {
	p.layers[layer].project.apply(s, p.projected[first*3*p.size.heads:], p.states[first*p.size.width:], n)
}

// feed is all of a layer that follows attention.
func (p *pack) feed(s *scratch, l *layer, first, n int) {
	size, padded := p.size, kernel.RoundUp(n, kernel.TileRows)
	update, inner := grow(&s.update, padded*size.width), grow(&s.inner, padded*size.inner)
	addNorm := func(by norm) {
		for i := range n {
			kernel.AddNorm(p.state(first+i), update[i*size.width:], by.gain, by.bias, p.config.Width, p.config.Epsilon)
		}
	}
	l.merge.apply(s, update, p.attended[first*size.heads:], n)
	addNorm(l.norm1)
	l.expand.apply(s, inner, p.states[first*size.width:], n)
	kernel.GELU(inner[:n*size.inner])
	l.contract.apply(s, update, inner, n)
	addNorm(l.norm2)
}
