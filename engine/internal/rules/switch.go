package rules

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
)

// A switch reads a document a page at a time, and keeps only ids. The records that it holds
// whole are the replaced ones that something was drawn from.

// Passages are the ids of a document's new version, sorted.
type Passages []record.ID

// PassagesOf sorts ids in place, and returns each once.
func PassagesOf(ids []record.ID) Passages {
	slices.SortFunc(ids, record.ID.Compare)
	return slices.Compact(ids)
}

// Has reports whether id is among the passages.
func (p Passages) Has(id record.ID) bool {
	_, found := slices.BinarySearchFunc(p, id, record.ID.Compare)
	return found
}

// Switched is what a switch found of a document's earlier version.
type Switched struct {
	Head *record.Record // nil if the document is new
	// Former lists the replaced passages that something was drawn from. The head has to
	// keep their ids, so that erasing the document still finds what was drawn.
	Former []record.ID
}

// Switch makes some passages the whole of a document. drawnOn holds those of the others
// that a record of any scope was drawn from.
func (t *Txn) Switch(document string, passages Passages, drawnOn map[record.ID]bool) (Switched, error) {
	found := documentSurvey{txn: t, passages: passages}
	if err := t.scanDocument(document, found.add); err != nil {
		return Switched{}, err
	}
	if found.wanted < len(passages) {
		return Switched{}, fault.New(fault.ErrChanged, "the document was changed or removed while it was being put; put it again")
	}
	found.pairTurns()

	switched := Switched{Head: found.head}
	found.Delete = slices.DeleteFunc(found.Delete, func(id record.ID) bool {
		if drawnOn[id] {
			switched.Former = append(switched.Former, id)
		}
		return drawnOn[id]
	})
	if found.Len() > 0 {
		t.changes.Seq++
		found.Version = t.changes.Seq
		t.changes.Switch = found.Switch
	}
	return switched, t.endPassages(switched.Former)
}

// scanDocument visits every record of a document, staged or not, in the order of writing.
func (t *Txn) scanDocument(document string, visit func(*record.Record)) error {
	f := &store.Filter{Moment: t.Moment, Validity: store.Any, Document: document}
	page := store.Page{Limit: 4 * wire.PageSize, Bytes: wire.PageBytes}
	for more := true; more; {
		records, err := t.Scan(f, page)
		if err != nil {
			return err
		}
		more = page.Full(len(records), record.SizeOf(records))
		for _, r := range records {
			page.Scope = r.Scope
			page.Seq = r.Seq
			visit(r)
		}
	}
	return nil
}

// endPassages deletes some passages, and ends what depended on them.
func (t *Txn) endPassages(ids []record.ID) error {
	for _, id := range ids {
		r, err := t.Record(id)
		if err != nil {
			return err
		}
		if err := t.end(r, t.now(), record.ID{}); err != nil {
			return err
		}
	}
	// They are deleted last, since an origin that is missing ends nothing.
	for _, id := range ids {
		t.delete(id)
	}
	return nil
}

// documentSurvey sorts a document's records by what its switch does to them.
type documentSurvey struct {
	store.Switch
	txn      *Txn
	passages Passages

	head   *record.Record
	wanted int // how many of the passages have been seen
	// The turns of a transcript wait here for pairTurns.
	incoming, outgoing []turn
}

// turn is a message, with a hash of who said what in which session.
type turn struct {
	id   record.ID
	said [16]byte
}

func turnOf(r *record.Record) turn {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %t %q %s", r.Kind, r.Indexed(), r.Session, r.Searchable()))
	return turn{id: r.ID, said: [16]byte(sum[:16])}
}

func (s *documentSurvey) add(r *record.Record) {
	wanted := s.passages.Has(r.ID)
	if wanted {
		s.wanted++
	}
	isTurn := r.Kind != record.Chunk
	switch {
	case r.Kind == record.Document:
		s.head = r
	case wanted && !r.Is(record.Staged): // it is as before
	case wanted && isTurn:
		s.incoming = append(s.incoming, turnOf(r))
	case wanted:
		s.Reveal = append(s.Reveal, r.ID)
	case isTurn && !r.Is(record.Staged) && !s.txn.expired(r):
		s.outgoing = append(s.outgoing, turnOf(r))
	default:
		s.Delete = append(s.Delete, r.ID)
	}
}

// pairTurns finds the incoming turns that an outgoing one says too, at another place or with
// other tags. Those have only moved, so they keep their ids. Equal turns pair up in order.
func (s *documentSurvey) pairTurns() {
	bySaying := func(a, b turn) int { return slices.Compare(a.said[:], b.said[:]) }
	slices.SortStableFunc(s.incoming, bySaying)
	slices.SortStableFunc(s.outgoing, bySaying)
	for _, in := range s.incoming {
		for len(s.outgoing) > 0 && bySaying(s.outgoing[0], in) < 0 {
			s.Delete = append(s.Delete, s.outgoing[0].id)
			s.outgoing = s.outgoing[1:]
		}
		if len(s.outgoing) == 0 || s.outgoing[0].said != in.said {
			s.Reveal = append(s.Reveal, in.id)
			continue
		}
		s.Move = append(s.Move, store.Move{Old: s.outgoing[0].id, Staged: in.id})
		s.outgoing = s.outgoing[1:]
	}
	for _, out := range s.outgoing {
		s.Delete = append(s.Delete, out.id)
	}
}
