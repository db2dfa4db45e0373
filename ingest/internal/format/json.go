package format

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/memstone/memstone/internal/record"
)

type object = map[string]any

// item is one value of a list.
type item struct {
	value any
	place record.Place
	bad   string // the text of a line that is not JSON
}

// items calls yield for each item, and may be called again.
type items func(yield func(item) error) error

var (
	errNotJSON = errors.New("not valid JSON")
)

// json reads a file by its content, since .json files hold JSON Lines and the
// other way round.
func (in *Input) json() error {
	if startsTelegram(in.headText()) {
		return in.telegram()
	}
	list, byLine := items(in.jsonValues), in.isJSONLines()
	if byLine {
		list = in.jsonLines
	}
	var c census
	err := list(func(it item) error {
		if err := c.add(it); err != nil {
			return err
		}
		return in.w.Expect(c.items, 0)
	})
	switch {
	case errors.Is(err, errNotJSON) && in.mended == nil && in.mend():
		return in.json()
	case errors.Is(err, errNotJSON):
		in.w.Warn("it is %v, so it is read as text", err)
		return in.code()
	case err != nil:
		return err
	case c.items == 1 && !byLine && c.only.place.Row == 0 && !c.isChat():
		return in.jsonDocument("", c.only.value)
	}
	return in.jsonList(list, c)
}

// slip matches a string, or what people and Python put into JSON that it forbids.
var slip = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN|,\s*[}\]]|(?m:^` + "```" + `\w*$)`)

// mendJSON quotes NaN and Infinity, and drops trailing commas and code fences. It
// returns text as it is unless that makes it valid.
func mendJSON(text []byte) []byte {
	if json.Valid(text) {
		return text
	}
	mended := slip.ReplaceAllFunc(text, func(s []byte) []byte {
		switch s[0] {
		case '"':
			return s
		case ',':
			return s[1:]
		case '`':
			return nil
		}
		return fmt.Appendf(nil, "%q", s)
	})
	if json.Valid(mended) {
		return mended
	}
	return text
}

// maxMended is the most JSON that is mended, since that keeps a copy of it beside its values.
const maxMended = 16 << 20

func (in *Input) mend() bool {
	var text []byte
	err := in.decoded(func(r io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(r, maxMended))
		return err
	})
	if mended := mendJSON(text); err == nil && len(text) < maxMended && !bytes.Equal(mended, text) {
		in.mended = mended
		in.head = mended[:min(len(mended), headSize)]
	}
	return in.mended != nil
}

// census tells a transcript from other data.
type census struct {
	items, turns, events int
	slack                int             // messages
	spoken               map[string]bool // the roles that Codex has events of speech for
	only                 item
}

func (c *census) add(it item) error {
	if c.items++; c.items == 1 {
		c.only = it
	} else {
		c.only = item{}
	}
	o, _ := it.value.(object)
	if isSlackMessage(o) {
		c.slack++
	}
	if m, role := codexEvent(o); m != nil {
		if c.spoken == nil {
			c.spoken = map[string]bool{}
		}
		c.spoken[role] = true
	}
	if hasTurn(o) {
		c.turns++
	} else if o["type"] != nil || o["role"] != nil || isGeminiBookkeeping(o) || it.bad != "" {
		c.events++
	}
	return checkDepth(it.value, 0)
}

func (c *census) isChat() bool { return c.turns > 0 && (c.turns+c.events)*2 > c.items }

func checkDepth(v any, depth int) error {
	children, _ := v.([]any)
	if o, ok := v.(object); ok {
		children = slices.Collect(maps.Values(o))
	}
	if len(children) > 0 && depth == maxDepth {
		return errTooDeep
	}
	for _, child := range children {
		if err := checkDepth(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// isJSONLines reports whether most of the first lines are each a whole object. One
// line alone is JSON Lines only if the name says so.
func (in *Input) isJSONLines() bool {
	var seen, whole int
	_ = in.decoded(func(r io.Reader) error { // the real reading reports faults
		for lines := wholeLines(r, maxWhole); seen < 20 && lines.Scan(); {
			text := bytes.TrimSpace(lines.Bytes())
			if seen == 0 && bytes.HasPrefix(text, []byte("[")) && !json.Valid(text) || len(text) == 1 && seen == 0 {
				break // the start of an indented document
			}
			if len(text) > 0 {
				seen++
			}
			if json.Valid(mendJSON(bytes.TrimSuffix(text, []byte(",")))) && (text[0] == '{' || in.Format == "jsonl") {
				whole++
			}
		}
		return nil
	})
	if in.Format == "jsonl" {
		return whole > 0 && (seen > 1 || !bytes.HasPrefix(bytes.TrimSpace(in.headText()), []byte("[")))
	}
	return whole > 1 && whole*2 > seen
}

func (in *Input) jsonLines(yield func(item) error) error {
	return in.decoded(func(r io.Reader) error {
		lines := wholeLines(r, maxWhole)
		for n := 1; lines.Scan(); n++ {
			text := bytes.TrimSuffix(bytes.TrimSpace(lines.Bytes()), []byte(","))
			if len(text) == 0 || len(text) < 12 && isFence(string(text)) {
				continue
			}
			if new(valueCounter).count(text) > maxValues {
				return errTooManyValues
			}
			it := item{place: record.Place{Row: n, FirstLine: n, LastLine: n}}
			text = mendJSON(text)
			d := json.NewDecoder(bytes.NewReader(text))
			d.UseNumber()
			if err := d.Decode(&it.value); isTooDeep(err) {
				return errTooDeep
			} else if err != nil || d.InputOffset() < int64(len(text)) {
				it.value, it.bad = nil, string(text)
			}
			if err := yield(it); err != nil {
				return err
			}
		}
		return lineError(lines, maxWhole)
	})
}

func isTooDeep(err error) bool {
	return err != nil && strings.Contains(err.Error(), "exceeded max depth")
}

// jsonValues yields the elements of a top-level array one by one, or else the
// top-level values.
func (in *Input) jsonValues(yield func(item) error) error {
	return in.decoded(func(r io.Reader) error {
		buffered := bufio.NewReader(r)
		head, _ := buffered.Peek(1024)
		array := bytes.HasPrefix(bytes.TrimSpace(head), []byte("["))
		meter := &jsonMeter{r: buffered}
		d := json.NewDecoder(meter)
		d.UseNumber()
		var err error
		if array {
			_, err = d.Token()
		}
		for n := 1; err == nil && d.More(); n++ {
			var it item
			if array || n > 1 {
				it.place.Row = n
			}
			if err = d.Decode(&it.value); err == nil {
				meter.next()
				if err := yield(it); err != nil {
					return err
				}
			}
		}
		if err == nil && array {
			_, err = d.Token()
		}
		if err == nil {
			if _, err = d.Token(); err == io.EOF {
				return nil
			} else if err == nil {
				return fmt.Errorf("%w (more follows the array)", errNotJSON)
			}
		}
		if meter.bytes > maxWhole || meter.values > maxValues {
			return fmt.Errorf("%w; use JSON Lines or a top-level array", err)
		}
		return jsonFault(err)
	})
}

func jsonFault(err error) error {
	var syntax *json.SyntaxError
	switch {
	case isTooDeep(err):
		return errTooDeep
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is truncated: the JSON ends in the middle of a value")
	case errors.As(err, &syntax):
		return fmt.Errorf("%w (%w)", errNotJSON, err)
	}
	return err
}
