package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"
)

// This file reads the steps that a tokenizer.json puts around its vocabulary.

type normalizerJSON struct {
	Type         string            `json:"type"`
	Steps        []*normalizerJSON `json:"normalizers"`
	CleanText    bool              `json:"clean_text"`
	Chinese      bool              `json:"handle_chinese_chars"`
	StripAccents *bool             `json:"strip_accents"`
	Lowercase    bool              `json:"lowercase"`
	Charsmap     []byte            `json:"precompiled_charsmap"`
	StripLeft    bool              `json:"strip_left"`
	StripRight   bool              `json:"strip_right"`
	Pattern      struct{ String, Regex string }
	Content      string `json:"content"`
}

func (c *compiler) normalizer(n *normalizerJSON) (err error) {
	if n == nil {
		return nil
	}
	add := func(wanted bool, kinds ...string) {
		for _, kind := range kinds {
			if wanted {
				c.Normalizers = append(c.Normalizers, normalizer{Kind: kind})
			}
		}
	}
	switch n.Type {
	case "Sequence":
		for _, step := range n.Steps {
			err = cmp.Or(err, c.normalizer(step))
		}
	case "BertNormalizer":
		add(n.CleanText, cleanText)
		add(n.Chinese, spaceHan)
		add(*cmp.Or(n.StripAccents, &n.Lowercase), "NFD", dropMarks)
		add(n.Lowercase, lowercase)
	case "Lowercase":
		add(true, lowercase)
	case "NFC", "NFD", "NFKC", "NFKD":
		add(true, n.Type)
	case "Strip":
		add(n.StripLeft, stripLeft)
		add(n.StripRight, stripRight)
	case "Precompiled":
		if c.charsmap.units != nil {
			return errors.New("it has two precompiled charsmaps")
		}
		c.charsmap, err = parseCharsmap(n.Charsmap)
		add(true, precompiled)
	case "Replace":
		err = c.replacement(n.Pattern.String, n.Pattern.Regex, n.Content)
	default:
		err = unsupported("normalizer", n.Type)
	}
	return err
}

// replacement takes only rules that cannot multiply a text's length: a chain of
// others could grow it exponentially.
func (c *compiler) replacement(literal, regex, with string) error {
	step := normalizer{Kind: replace, Old: literal, New: with}
	if regex == " {2,}" {
		step.Kind = squeeze
	}
	if step.Kind == replace && literal == "" || utf8.RuneCountInString(with) > max(1, utf8.RuneCountInString(literal)) {
		return unsupported("replacement of", literal+regex)
	}
	c.Normalizers = append(c.Normalizers, step)
	return nil
}

type splitterJSON struct {
	Type        string          `json:"type"`
	Steps       []*splitterJSON `json:"pretokenizers"`
	Replacement string          `json:"replacement"`
	AddPrefix   *bool           `json:"add_prefix_space"`
	Prepend     string          `json:"prepend_scheme"`
	Split       *bool           `json:"split"`
}

func (c *compiler) splitter(s *splitterJSON) (err error) {
	switch {
	case s == nil:
	case s.Type == "Sequence":
		for _, step := range s.Steps {
			err = cmp.Or(err, c.splitter(step))
		}
	case c.Split.Marker != "":
		err = unsupported("pre-tokenizer after Metaspace", s.Type)
	case s.Type == "WhitespaceSplit":
		c.Split.Spaces = true
	case s.Type == "BertPreTokenizer":
		c.Split.Spaces, c.Split.Punctuation = true, true
	case s.Type == "Metaspace" && utf8.RuneCountInString(s.Replacement) == 1:
		c.Split.Marker, c.Split.Prepend = s.Replacement, cmp.Or(s.Prepend, "always")
		c.Split.Whole = s.Split != nil && !*s.Split
		if s.AddPrefix != nil && !*s.AddPrefix {
			c.Split.Prepend = "never"
		}
	default:
		err = unsupported("pre-tokenizer", s.Type)
	}
	return err
}

type processorJSON struct {
	Type    string                           `json:"type"`
	Single  []partJSON                       `json:"single"`
	Pair    []partJSON                       `json:"pair"`
	Special map[string]struct{ IDs []int32 } `json:"special_tokens"`
	Cls     [2]json.RawMessage               `json:"cls"` // the token, then its id
	Sep     [2]json.RawMessage               `json:"sep"`
}

type partJSON struct {
	SpecialToken, Sequence *struct {
		ID   string `json:"id"`
		Type uint8  `json:"type_id"`
	}
}

func (c *compiler) processor(p *processorJSON) (err error) {
	switch {
	case p == nil:
	case p.Type == "TemplateProcessing":
		if c.Single, err = p.template(p.Single, 1); err == nil {
			c.Pair, err = p.template(p.Pair, 2)
		}
	case p.Type == "BertProcessing" || p.Type == "RobertaProcessing":
		cls, sep := part{IDs: []int32{0}}, part{IDs: []int32{0}}
		err = cmp.Or(json.Unmarshal(p.Cls[1], &cls.IDs[0]), json.Unmarshal(p.Sep[1], &sep.IDs[0]))
		c.Single = []part{cls, {Text: 1}, sep}
		c.Pair = []part{cls, {Text: 1}, sep, sep, {Text: 2}, sep}
		if p.Type == "BertProcessing" {
			c.Pair = []part{cls, {Text: 1}, sep, {Text: 2, Type: 1}, {IDs: sep.IDs, Type: 1}}
		}
	default:
		err = unsupported("post-processor", p.Type)
	}
	return err
}

func (p *processorJSON) template(items []partJSON, texts int) ([]part, error) {
	var parts []part
	var seen []uint8
	for _, item := range items {
		switch marker, text := item.SpecialToken, item.Sequence; {
		case marker != nil && len(p.Special[marker.ID].IDs) > 0 && len(p.Special[marker.ID].IDs) <= maxTemplate:
			parts = append(parts, part{IDs: p.Special[marker.ID].IDs, Type: marker.Type})
		case text != nil && (text.ID == "A" || text.ID == "B"):
			which := text.ID[0] - 'A' + 1
			parts, seen = append(parts, part{Text: which, Type: text.Type}), append(seen, which)
		default:
			return nil, errors.New("its template names an unknown token")
		}
	}
	if slices.Sort(seen); len(parts) > maxTemplate || !slices.Equal(seen, []uint8{1, 2}[:texts]) {
		return nil, errors.New("its template is too long, or does not hold each text once")
	}
	return parts, nil
}
