package record

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of a stored record. A number is never reused, and a reader skips those
// that it does not know.
const (
	fID protowire.Number = iota + 1
	fSeq
	fVersion
	fKind
	fText
	fKey
	fSpeaker
	fSession
	fSource
	fFlags
	fTag
	fMeta // type, key, NUL, value
	fPayload
	fAt
	fUntil // XOR Never, so that it is absent when there is none
	fRecorded
	fConfirmed
	fExpires // XOR Never
	fSupersededBy
	fConflicts
	fOrigin
	fJudge
	fReason
	fConfidence
	fDocument
	fIndex
	fHeading
	fPage
	fFirstLine
	fLastLine
	fSheet
	fRow
	fURL
	fAbout
	fOutdated // successor, time, text
	fSettled  // the other record, its former end, three booleans
)

type writer []byte

func (w *writer) number(n protowire.Number, v uint64) {
	if v != 0 {
		*w = protowire.AppendVarint(protowire.AppendTag(*w, n, protowire.VarintType), v)
	}
}

func (w *writer) always(n protowire.Number, s string) {
	*w = protowire.AppendString(protowire.AppendTag(*w, n, protowire.BytesType), s)
}

func (w *writer) text(n protowire.Number, s string) {
	if s != "" {
		w.always(n, s)
	}
}

func joinIDs(ids ...ID) string {
	b := make([]byte, 0, len(ids)*len(ID{}))
	for _, id := range ids {
		b = append(b, id[:]...)
	}
	return string(b)
}

func joinIDAndTime(id ID, time int64) string {
	return string(binary.LittleEndian.AppendUint64(id[:], uint64(time)))
}

func cutIDAndTime(v string) (id ID, time int64, rest string, ok bool) {
	const length = len(ID{}) + 8
	if len(v) < length {
		return id, 0, "", false
	}
	copy(id[:], v)
	time = int64(binary.LittleEndian.Uint64([]byte(v[len(id):length])))
	return id, time, v[length:], true
}

func joinBools(values ...bool) string {
	b := make([]byte, len(values))
	for i, value := range values {
		if value {
			b[i] = 1
		}
	}
	return string(b)
}

func (w *writer) record(r *Record) {
	w.text(fID, joinIDs(r.ID))
	w.number(fSeq, r.Seq)
	w.number(fVersion, r.Version)
	w.text(fKind, r.Kind)
	w.text(fText, r.Text)
	w.text(fKey, r.Key)
	w.text(fSpeaker, r.Speaker)
	w.text(fSession, r.Session)
	w.number(fSource, uint64(r.Source))
	w.number(fFlags, uint64(r.Flags))
	for _, tag := range r.Tags {
		w.always(fTag, tag)
	}
	for _, f := range r.Meta {
		value := f.Text
		if f.Type == NumberField {
			value = string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(f.Number)))
		}
		w.always(fMeta, string([]byte{byte(f.Type)})+f.Key+"\x00"+value)
	}
	w.text(fPayload, string(r.Payload))
	w.number(fAt, uint64(r.At))
	w.number(fUntil, uint64(r.Until^Never))
	w.number(fRecorded, uint64(r.Recorded))
	w.number(fConfirmed, uint64(r.Confirmed))
	w.number(fExpires, uint64(r.Expires^Never))
	if !r.SupersededBy.IsZero() {
		w.text(fSupersededBy, joinIDs(r.SupersededBy))
	}
	w.text(fConflicts, joinIDs(r.Conflicts...))
	for _, claim := range r.Outdated {
		w.always(fOutdated, joinIDAndTime(claim.By, claim.At)+claim.Text)
	}
	for _, s := range r.Settled {
		w.always(fSettled, joinIDAndTime(s.With, s.Until)+joinBools(s.Disputed, s.Retired, s.PinPassed))
	}
	for _, origin := range r.Origins {
		w.always(fOrigin, joinIDs(origin...))
	}
	w.text(fJudge, r.Decision.Judge)
	w.text(fReason, r.Decision.Reason)
	w.number(fConfidence, math.Float64bits(r.Decision.Confidence))
	w.text(fAbout, joinIDs(r.Decision.About...))
	w.text(fDocument, r.Document)
	w.place(r.Place)
}

func (w *writer) place(p Place) {
	w.number(fIndex, uint64(p.Index))
	for _, heading := range p.Headings {
		w.always(fHeading, heading)
	}
	w.number(fPage, uint64(p.Page))
	w.number(fFirstLine, uint64(p.FirstLine))
	w.number(fLastLine, uint64(p.LastLine))
	w.text(fSheet, p.Sheet)
	w.number(fRow, uint64(p.Row))
	w.text(fURL, p.URL)
}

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
	case fOutdated:
		by, at, text, ok := cutIDAndTime(v)
		r.Outdated = append(r.Outdated, Outdated{Text: text, By: by, At: at})
		return ok
	case fSettled:
		with, until, bools, ok := cutIDAndTime(v)
		if !ok || len(bools) != 3 {
			return false
		}
		r.Settled = append(r.Settled, Settlement{With: with, Until: until, Disputed: bools[0] != 0, Retired: bools[1] != 0, PinPassed: bools[2] != 0})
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
