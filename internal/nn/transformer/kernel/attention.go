package kernel

// Head is one attention head's part of one text: a query, a key and a value for each
// token. Queries and Keys must be followed by SpareRows rows that may be read, and
// whose contents do not matter.
type Head struct {
	Queries, Keys, Values []float32
	Stride                int // from one token to the next
	Width                 int // a multiple of Panel
	Tokens                int
}

// SpareRows is how far past the last row any kernel may read or write.
const SpareRows = 16

// Scratch returns how much working memory Attend needs.
func (h Head) Scratch() int { return Panel * (h.Width + RoundUp(h.Tokens, TileRows) + 1 + TileRows) }

// noBias is the bias of a product that has none.
var noBias [Panel]float32

// Attend sets the first rows of out, which are stride apart, to what the first tokens
// take from all of them. Its softmax is in base 2: callers fold log2(e) into the queries.
func Attend(out []float32, stride int, h Head, rows int, scratch []float32) {
	last := RoundUp(h.Width, Panel) - 1
	_, _ = h.Queries[(RoundUp(rows, SpareRows)-1)*h.Stride+last], out[(rows-1)*stride+last]
	_, _ = h.Keys[(RoundUp(h.Tokens, TileRows)-1)*h.Stride+last], h.Values[(h.Tokens-1)*h.Stride+last]
	best.attend(out, stride, h, rows, scratch[:h.Scratch()])
}

// attend takes a Panel of queries at a time, and keeps their scores with a row for each
// key. So the keys and values are read where they lie, and none of them is padding that
// would have to be masked.
func (s *set) attend(out []float32, stride int, h Head, rows int, scratch []float32) {
	take := func(rows int) []float32 {
		part := scratch[:rows*Panel]
		scratch = scratch[rows*Panel:]
		return part
	}
	keys, step := RoundUp(h.Tokens, TileRows), s.floatTile.columns
	queries, scores, scales, spill := take(h.Width), take(keys), take(1), take(TileRows)
	for first := 0; first < rows; first += Panel {
		n := min(Panel, rows-first)
		for j := 0; j < h.Width; j += Panel {
			s.transpose(queries[j*Panel:], h.Queries[first*h.Stride+j:], h.Stride, n)
		}
		for i := 0; i < n; i += step {
			s.mulFloat(scores[i:], Panel, h.Keys, h.Stride, keys, h.Width, queries[i:], noBias[:], 0, 0)
			s.weigh(scores[i:], h.Tokens, scales[i:])
		}
		// The rows after the last belong to another text, so a part of a tile goes by way of spill.
		whole := n - n%TileRows
		for j := 0; j < h.Width; j += step {
			s.mix(out[first*stride+j:], stride, scores, h.Values[j:], h.Stride, h.Tokens, scales[:whole])
			if whole == n {
				continue
			}
			s.mix(spill, Panel, scores[whole:], h.Values[j:], h.Stride, h.Tokens, scales[whole:][:TileRows])
			for i := whole; i < n; i++ {
				copy(out[(first+i)*stride+j:], spill[(i-whole)*Panel:][:step])
			}
		}
	}
}
