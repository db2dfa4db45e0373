package format

import (
	"encoding/json"
	"errors"
	"io"
)

// jsonStream walks a JSON value that may be too large to hold.
type jsonStream struct {
	decoder *json.Decoder
	meter   *jsonMeter
}

func (in *Input) walkJSON(walk func(*jsonStream) error) error {
	return in.decoded(func(r io.Reader) error {
		s := &jsonStream{meter: &jsonMeter{r: r}}
		s.decoder = json.NewDecoder(s.meter)
		s.decoder.UseNumber()
		return walk(s)
	})
}

// decode reads the next value whole.
func (s *jsonStream) decode(v any) error {
	s.meter.next()
	return s.explain(s.decoder.Decode(v))
}

func (s *jsonStream) token() (json.Token, error) {
	s.meter.next()
	token, err := s.decoder.Token()
	return token, s.explain(err)
}

func (s *jsonStream) explain(err error) error {
	if err == nil {
		return nil
	}
	if err = jsonFault(err); errors.Is(err, errNotJSON) {
		return errors.New("it is " + err.Error())
	}
	return err
}

// each enters the next value, and calls read for each of its members, which must consume
// one value. In an array the key is empty. A value with no members is passed over.
func (s *jsonStream) each(read func(key string) error) error {
	opening, err := s.token()
	if _, nests := opening.(json.Delim); err != nil || !nests {
		return err
	}
	for s.decoder.More() {
		var key string
		if opening == json.Delim('{') {
			token, err := s.token()
			if err != nil {
				return err
			}
			key, _ = token.(string)
		}
		if err := read(key); err != nil {
			return err
		}
	}
	_, err = s.token()
	return err
}
