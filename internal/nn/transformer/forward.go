package transformer

import "github.com/memstone/memstone/internal/nn/transformer/kernel"

const (
	// blockRows is how many tokens go through a layer's products together: enough to
	// pay for streaming the weights, and few enough to stay in a core's own cache.
	blockRows = 72
	// threadRows is the fewest tokens that are worth a thread of their own.
	threadRows = 12
	// With fewer than fewRows tokens, reading the weights is most of the work. So a team
	// shares out the columns of each product, and each thread reads only its own part.
	fewRows = 48
)

// forward runs the layers, and reports whether it finished: it stops once no caller is
// waiting. With firstOnly, the last layer is worked out only for each text's first token,
// and text i's is left in row i.
func (p *pack) forward(firstOnly bool) bool {
	rows, last := p.starts[len(p.inputs)], len(p.layers)-1
	// project makes a layer's queries, keys and values.
	project := func(w worker, layer, first, n int) {
		columns := kernel.Span{To: 3 * p.size.heads}
		if firstOnly && layer == last {
			columns.From = p.size.heads // the few queries come later
		}
		p.project(w, layer, first, n, columns)
	}
	p.eachBlock(rows, func(w worker, first, n int) { project(w, 0, first, n) })
	for i := range p.layers {
		if !p.awaited() {
			return false
		}
		if firstOnly && i == last {
			p.finishFirstTokens()
			break
		}
		p.eachHead(func(s *scratch, text, head int) {
			p.attend(s, text, head, p.starts[text], len(p.inputs[text].IDs))
		})
		p.eachBlock(rows, func(w worker, first, n int) {
			p.feed(w, i, first, n)
			if i < last {
				project(w, i+1, first, n)
			}
		})
	}
	return true
}

// finishFirstTokens is the last layer for each text's first token, which it moves to the
// row of the text's number. Of the other tokens it needs only the keys and values.
func (p *pack) finishFirstTokens() {
	texts, last := len(p.inputs), len(p.layers)-1
	for text, start := range p.starts[:texts] {
		copy(p.state(text), p.state(start))
	}
	p.eachBlock(texts, func(w worker, first, n int) { p.project(w, last, first, n, kernel.Span{To: p.size.heads}) })
	p.eachHead(func(s *scratch, text, head int) { p.attend(s, text, head, text, 1) })
	p.eachBlock(texts, func(w worker, first, n int) { p.feed(w, last, first, n) })
}

// recruit takes as many idle threads as some rows can use, and returns the team's size.
func (p *pack) recruit(rows int) int {
	return p.team.recruit(max(rows, fewRows) / threadRows)
}

// eachBlock shares rows out evenly, in whole tiles.
func (p *pack) eachBlock(rows int, work func(w worker, first, n int)) {
	threads := p.recruit(rows)
	if rows < fewRows {
		work(worker{scratch: p.team.own, team: p.team}, 0, rows)
		return
	}
	tiles := (rows + kernel.TileRows - 1) / kernel.TileRows
	blocks := kernel.RoundUp((rows+blockRows-1)/blockRows, threads)
	edge := func(block int) int { return min(rows, (block*tiles+blocks-1)/blocks*kernel.TileRows) }
	p.team.run(blocks, func(s *scratch, block int) {
		work(worker{scratch: s}, edge(block), edge(block+1)-edge(block))
	})
}

// eachHead shares out the heads of every text.
func (p *pack) eachHead(work func(s *scratch, text, head int)) {
	heads := p.config.Heads
	p.team.run(len(p.inputs)*heads, func(s *scratch, part int) { work(s, part/heads, part%heads) })
}

func (p *pack) project(w worker, layer, first, n int, columns kernel.Span) {
	out, in := p.projected[first*p.size.projected:], p.states[first*p.size.width:]
	p.layers[layer].project.applyTo(w, out, p.size.projected, in, n, columns)
}

// attend runs one head over one text, for the n queries from row first on.
func (p *pack) attend(s *scratch, text, head, first, n int) {
	stride, column := p.size.projected, head*p.size.head
	own := p.projected[p.starts[text]*stride+column:]
	h := kernel.Head{
		Queries: p.projected[first*stride+column:],
		Keys:    own[p.size.heads:],
		Values:  own[2*p.size.heads:],
		Stride:  stride,
		Width:   p.size.head,
		Tokens:  len(p.inputs[text].IDs),
	}
	kernel.Attend(p.attended[first*p.size.heads+column:], p.size.heads, h, n, grow(&s.attention, h.Scratch()))
}

// feed is all of a layer that follows attention.
func (p *pack) feed(w worker, layer, first, n int) {
	l, size, padded := &p.layers[layer], p.size, kernel.RoundUp(n, kernel.TileRows)
	update, inner := grow(&w.update, padded*size.width), grow(&w.inner, padded*size.inner)
	addNorm := func(by norm) {
		for i := range n {
			kernel.AddNorm(p.state(first+i), update[i*size.width:], by.gain, by.bias, p.config.Width, p.config.Epsilon)
		}
	}
	l.merge.apply(w, update, p.attended[first*size.heads:], n)
	addNorm(l.norm1)
	l.expand.apply(w, inner, p.states[first*size.width:], n)
	l.contract.apply(w, update, inner, n)
	addNorm(l.norm2)
}
