package transformer

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/memstone/memstone/internal/nn/transformer/kernel"
)

// pack is the texts of some jobs on their way through the model, a row for each token.
// Each array has spare rows at its end for the kernels to run over. No value passes from
// one text to another, so one that fails leaves the rest as they would have been.
type pack struct {
	*Model
	team   *team
	jobs   []*job
	inputs []Input
	starts []int // each text's first row, and then the number of rows

	states, projected, attended []float32
}

func (p *pack) state(row int) []float32 { return p.states[row*p.size.width:][:p.size.width] }

// runPack sets the results or the error of each job. They all want the same output.
func (m *Model) runPack(team *team, jobs []*job) {
	p := m.newPack(team, jobs)
	output := jobs[0].output
	failures := make([]error, len(p.inputs))
	team.run(len(p.inputs), func(_ *scratch, text int) { failures[text] = p.embed(text) })
	if !p.forward(output == First || output == Score) {
		for _, j := range jobs {
			j.err = j.ctx.Err()
		}
		return
	}
	results := p.results(output)
	for text, result := range results {
		if failures[text] == nil && !finite(result) {
			failures[text] = errors.New("the model's output is not finite, so its weights are damaged")
		}
	}
	first := 0
	for _, j := range jobs {
		end := first + len(j.inputs)
		j.results = results[first:end]
		j.err = cmp.Or(failures[first:end]...)
		first = end
	}
}

func (m *Model) newPack(team *team, jobs []*job) *pack {
	p := &pack{Model: m, team: team, jobs: jobs, starts: []int{0}}
	rows := 0
	for _, j := range jobs {
		for _, input := range j.inputs {
			rows += len(input.IDs)
			p.inputs = append(p.inputs, input)
			p.starts = append(p.starts, rows)
		}
	}
	p.recruit(rows) // now, so that they are awake in time
	rows += kernel.SpareRows
	p.states = grow(&team.own.states, rows*m.size.width)
	p.projected = grow(&team.own.projected, rows*m.size.projected)
	p.attended = grow(&team.own.attended, rows*m.size.heads)
	return p
}

// awaited reports whether any caller still wants the pack's results.
func (p *pack) awaited() bool {
	return slices.ContainsFunc(p.jobs, func(j *job) bool { return j.ctx.Err() == nil })
}

// embed sets the states of a text to its tokens' embeddings.
func (p *pack) embed(text int) error {
	c, width, input := &p.config, p.size.width, p.inputs[text]
	next := c.firstPosition()
	for i, id := range input.IDs {
		position := next
		if c.Family != "bert" && int(id) == c.Padding { // RoBERTa does not count a literal <pad>
			position = c.Padding
		} else {
			next++
		}
		x := p.state(p.starts[text] + i)
		clear(x[c.Width:])
		if err := p.words.Read(x[:c.Width], int(id)*c.Width); err != nil {
			return err
		}
		// A model with one segment reads both texts of a pair as the first.
		addTo(x, p.segments[min(int(input.Types[i]), c.Segments-1)*width:][:width])
		if input.Extra != nil {
			addTo(x, input.Extra[i])
		}
		kernel.AddNorm(x, p.positions[position*width:], p.norm.gain, p.norm.bias, c.Width, c.Epsilon)
	}
	return nil
}

func addTo(sum, x []float32) {
	sum = sum[:len(x)]
	for i, v := range x {
		sum[i] += v
	}
}

// results returns each text's output.
func (p *pack) results(output Output) [][]float32 {
	if output == Score {
		return p.scores()
	}
	results := make([][]float32, len(p.inputs))
	for text := range results {
		from, to := p.starts[text], p.starts[text+1]
		switch output {
		case Mean:
			results[text] = p.mean(from, to)
		case First:
			results[text] = p.copyStates(text, text+1)
		default:
			results[text] = p.copyStates(from, to)
		}
	}
	return results
}

func (p *pack) copyStates(from, to int) []float32 {
	states := make([]float32, 0, (to-from)*p.config.Width)
	for row := from; row < to; row++ {
		states = append(states, p.state(row)[:p.config.Width]...)
	}
	return states
}

func (p *pack) mean(from, to int) []float32 {
	sum := make([]float32, p.config.Width)
	for row := from; row < to; row++ {
		addTo(sum, p.state(row)[:len(sum)])
	}
	for j := range sum {
		sum[j] /= float32(to - from)
	}
	return sum
}

// scores puts each text's first token through the classifier.
func (p *pack) scores() [][]float32 {
	s, texts, width := p.team.own, len(p.inputs), p.size.width
	pooled := grow(&s.update, kernel.RoundUp(texts, kernel.TileRows)*width)
	p.pooler.apply(worker{scratch: s}, pooled, p.states, texts)
	scores := make([][]float32, texts)
	for text := range scores {
		score := float64(p.scorer[p.config.Width])
		for j, w := range p.scorer[:p.config.Width] {
			score += float64(w) * math.Tanh(float64(pooled[text*width+j]))
		}
		scores[text] = []float32{float32(score)}
	}
	return scores
}
