package record

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMalformed = errors.New("record is malformed")

func decodeBody(body []byte) (*Record, error) {
	r := &Record{Until: Never, Expires: Never}
	whole := string(body) // every string of the record is a slice of this one
	for at := 0; at < len(body); {
		field, wireType, n := protowire.ConsumeTag(body[at:])
		if n < 0 {
			return nil, errMalformed
		}
		at += n
		switch wireType {
		case protowire.VarintType:
			var v uint64
			v, n = protowire.ConsumeVarint(body[at:])
			r.setNumber(field, v)
		case protowire.BytesType:
			var v []byte
			if v, n = protowire.ConsumeBytes(body[at:]); n > 0 && !r.setText(field, whole[at+n-len(v):at+n]) {
				return nil, errMalformed
			}
		default:
			return nil, errMalformed
		}
		if n < 0 {
			return nil, errMalformed
		}
		at += n
	}
	if r.ID.IsZero() || r.Source > User {
		return nil, errMalformed
	}
	return r, nil
}

func (r *Record) setNumber(field protowire.Number, v uint64) {
	switch field {
	case fSeq:
		r.Seq = v
	case fVersion:
		r.Version = v
	case fSource:
		r.Source = Trust(v)
	case fFlags:
		r.Flags = Flags(v)
	case fAt:
		r.At = int64(v)
	case fUntil:
		r.Until = int64(v) ^ Never
	case fRecorded:
		r.Recorded = int64(v)
	case fConfirmed:
		r.Confirmed = int64(v)
	case fExpires:
		r.Expires = int64(v) ^ Never
	case fConfidence:
		r.Decision.Confidence = math.Float64frombits(v)
	case fIndex:
		r.Place.Index = int(v)
	case fPage:
		r.Place.Page = int(v)
	case fFirstLine:
		r.Place.FirstLine = int(v)
	case fLastLine:
		r.Place.LastLine = int(v)
	case fRow:
		r.Place.Row = int(v)
	}
}

// setText reports whether the value is well formed.
func (r *Record) setText(field protowire.Number, v string) bool {
	const idLen = len(ID{})
	switch field {
	case fID:
		return copy(r.ID[:], v) == idLen
	case fSupersededBy:
		return copy(r.SupersededBy[:], v) == idLen
	case fConflicts:
		r.Conflicts = splitIDs(v)
		return len(v)%idLen == 0
	case fAbout:
		r.Decision.About = splitIDs(v)
		return len(v)%idLen == 0
	case fOrigin:
		r.Origins = append(r.Origins, splitIDs(v))
		return len(v)%idLen == 0
	case fMeta:
		return r.addField(v)
	case fKind:
		r.Kind = v
	case fText:
		r.Text = v
	case fKey:
		r.Key = v
	case fSpeaker:
		r.Speaker = v
	case fSession:
		r.Session = v
	case fTag:
		r.Tags = append(r.Tags, v)
	case fPayload:
		r.Payload = []byte(v)
	case fJudge:
		r.Decision.Judge = v
	case fReason:
		r.Decision.Reason = v
	case fDocument:
		r.Document = v
	case fHeading:
		r.Place.Headings = append(r.Place.Headings, v)
	case fSheet:
		r.Place.Sheet = v
	case fURL:
		r.Place.URL = v
	}
	return true
}

func (r *Record) addField(v string) bool {
	if v == "" || FieldType(v[0]) > BoolField {
		return false
	}
	key, value, ok := strings.Cut(v[1:], "\x00")
	f := Field{Key: key, Type: FieldType(v[0]), Text: value}
	if f.Type == NumberField {
		if len(value) != 8 {
			return false
		}
		f.Text, f.Number = "", math.Float64frombits(binary.LittleEndian.Uint64([]byte(value)))
	}
	r.Meta = append(r.Meta, f)
	return ok
}

func splitIDs(v string) []ID {
	var ids []ID
	for ; len(v) >= len(ID{}); v = v[len(ID{}):] {
		var id ID
		copy(id[:], v)
		ids = append(ids, id)
	}
	return ids
}
