package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// object is a JSON object that keeps the order of its members, and the values of those
// that are not set exactly as they were written.
type object []member

type member struct {
	name  string
	value json.RawMessage
}

func (o *object) UnmarshalJSON(data []byte) error {
	in := json.NewDecoder(bytes.NewReader(data))
	if first, err := in.Token(); err != nil || first == nil {
		return err
	} else if first != json.Delim('{') {
		return errors.New("it is not a JSON object")
	}
	for in.More() {
		name, err := in.Token()
		m := member{name: fmt.Sprint(name)}
		if err = errors.Join(err, in.Decode(&m.value)); err != nil {
			return err
		}
		*o = append(*o, m)
	}
	return nil
}

func (o object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(encode(m.name), []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// encode is for strings, objects and lists of them, which cannot fail.
func encode[T any](v T) json.RawMessage {
	var b bytes.Buffer
	out := json.NewEncoder(&b)
	out.SetEscapeHTML(false)
	_ = out.Encode(v)
	return bytes.TrimSpace(b.Bytes())
}

// index finds the member that counts: of several with one name, the last.
func (o object) index(name string) int {
	i := len(o) - 1
	for i >= 0 && o[i].name != name {
		i--
	}
	return i
}

func set[T any](o *object, name string, v T) {
	if i := o.index(name); i >= 0 {
		(*o)[i].value = encode(v)
	} else {
		*o = append(*o, member{name, encode(v)})
	}
}

// get returns the zero value for a member that is missing.
func get[T any](o object, name string) (v T, err error) {
	if i := o.index(name); i >= 0 {
		if err = json.Unmarshal(o[i].value, &v); err != nil {
			err = fmt.Errorf("%q has an unexpected shape", name)
		}
	}
	return v, err
}

// update changes one member, and creates it if need be.
func update[T any](o *object, name string, change func(*T) error) error {
	v, err := get[T](*o, name)
	if err == nil {
		err = change(&v)
	}
	if err == nil {
		set(o, name, v)
	}
	return err
}

func remove(o *object, name string) {
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.name == name })
}

// prune is update for a change that may leave the member empty. A member that it empties
// is removed, and one that is missing is not created.
func prune[T ~[]E, E any](o *object, name string, change func(*T) error) error {
	v, err := get[T](*o, name)
	if err != nil || len(v) == 0 {
		return err
	}
	if err := change(&v); err != nil {
		return err
	}
	if len(v) == 0 {
		remove(o, name)
	} else {
		set(o, name, v)
	}
	return nil
}
