package transformer

import "github.com/memstone/memstone/internal/nn/transformer/kernel"

const (
	queryRows = 16    // attend together, so that their scores stay in cache
	masked    = -1e30 // the score of a key that is only padding
)

// attend runs one head over one text.
func (p *pack) attend(s *scratch, text, head int, firstOnly bool) {
	size, start := p.size, p.starts[text]
	stride, queries := 3*size.heads, p.starts[text+1]-start
	own := p.projected[start*stride+head*size.head:]
	keys, values := s.gatherKeys(own[size.heads:], stride, queries, size.head), s.gatherValues(own[2*size.heads:], stride, queries, size.head)
	if firstOnly {
		queries = 1
	}
	scores, mixed := grow(&s.scores, queryRows*keys.N), grow(&s.mixed, queryRows*size.head)
	for first := 0; first < queries; first += queryRows {
		n := min(queryRows, queries-first)
		keys.Multiply(scores, own[first*stride:], stride, n)
		kernel.Softmax(scores[:n*keys.N], keys.N)
		values.Multiply(mixed, scores, keys.N, n)
		for i := range n {
			copy(p.attended[(start+first+i)*size.heads+head*size.head:], mixed[i*size.head:][:size.head])
		}
	}
}

// gatherKeys makes each token's key a column.
func (s *scratch) gatherKeys(from []float32, stride, tokens, width int) kernel.FloatMatrix {
	n := kernel.RoundUp(tokens, kernel.Panel)
	m := kernel.FloatMatrix{K: width, N: n, Values: grow(&s.keys, width*n), Bias: grow(&s.mask, n)}
	clear(m.Values[m.Index(0, n-kernel.Panel):])
	for token := range tokens {
		for first := 0; first < width; first += kernel.Panel {
			key := (*[kernel.Panel]float32)(from[token*stride+first:])
			column := (*[(kernel.Panel-1)*kernel.Panel + 1]float32)(m.Values[m.Index(first, token):])
			for i, v := range key {
				column[i*kernel.Panel] = v
			}
		}
	}
	clear(m.Bias)
	for token := tokens; token < n; token++ {
		m.Bias[token] = masked
	}
	return m
}

// gatherValues makes each token's value a row.
func (s *scratch) gatherValues(from []float32, stride, tokens, width int) kernel.FloatMatrix {
	k := kernel.RoundUp(tokens, 4)
	m := kernel.FloatMatrix{K: k, N: width, Values: grow(&s.values, k*width), Bias: grow(&s.zeros, width)}
	for first := 0; first < width; first += kernel.Panel {
		panel := m.Values[m.Index(0, first):][:k*kernel.Panel]
		for token := range tokens {
			copy(panel[token*kernel.Panel:], from[token*stride+first:][:kernel.Panel])
		}
		clear(panel[tokens*kernel.Panel:])
	}
	return m
}
