package storage

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/memstone/memstone/embed"
	"github.com/memstone/memstone/internal/lang/terms"
	"github.com/memstone/memstone/internal/record"
	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/storage/internal/lsm"
)

// rescuer writes salvaged entries into a new store. It copies only what cannot be
// derived: settings, the erasure log, records and vectors. Scopes keep their numbers
// and records their slots.
//
// Entries come in order of key (see keys.go), so the settings, the erasure log, the ids
// and the names are known before the first scope, and a scope's head before its records.
type rescuer struct {
	*db
	salvage *lsm.Salvage
	spare   *store.Settings // from the seal, or nil
	batch   batch
	report  RescueReport

	erased  map[record.ID]bool
	idKeys  map[record.ID]idKey
	numbers map[string]uint32 // of the scopes that exist, by the key of the name
	scopes  map[uint32]*salvagedScope
	kept    map[record.ID]bool

	modelLost bool // so the first vectors that are found decide their generation and width
}

// idKey is what the key of an id says of its record.
type idKey struct {
	scope, slot uint32 // 0 and 0 if it was deleted
	sequence    uint64
}

type salvagedScope struct {
	RescuedScope
	head     head
	expected int                  // records, by its old head
	indexed  map[uint32]record.ID // by slot, the records that can have vectors
	embedded map[uint32]bool
	slots    map[uint32]bool // that hold a record
}

func newRescuer(d *db, salvage *lsm.Salvage, spare *store.Settings) *rescuer {
	return &rescuer{
		db: d, salvage: salvage, spare: spare, batch: d.newBatch(),
		report: RescueReport{Damage: append([]string{}, salvage.Damage...), Scopes: []RescuedScope{}},
		erased: map[record.ID]bool{}, idKeys: map[record.ID]idKey{}, numbers: map[string]uint32{},
		scopes: map[uint32]*salvagedScope{}, kept: map[record.ID]bool{},
	}
}

func (r *rescuer) run(ctx context.Context) error {
	err := r.salvage.Each(func(e lsm.Entry) error {
		r.take(e)
		return r.commitIfLarge(ctx)
	})
	if err != nil {
		return err
	}
	r.needSettings()
	r.noteMissing()
	r.finishScopes()
	if r.salvage.MayHaveLostUnder(keyOf(erasePrefix), keyOf(erasePrefix).end()) {
		r.lost("entries of the erasure log may be lost")
	}
	if err := r.commit(r.batch); err != nil {
		return err
	}
	r.batch = r.newBatch()
	if err := r.mendLinks(ctx); err != nil {
		return err
	}
	if err := r.commit(r.batch); err != nil {
		return err
	}
	return r.saveSettings(r.settings.Load())
}

func (r *rescuer) commitIfLarge(ctx context.Context) error {
	if r.batch.Len() < 1<<20 {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	full := r.batch
	r.batch = r.newBatch()
	return r.commit(full)
}

func (r *rescuer) lost(format string, args ...any) {
	r.report.Damage = append(r.report.Damage, fmt.Sprintf(format, args...))
}

func (r *rescuer) take(e lsm.Entry) {
	k := e.Key
	if len(k) == idKeyLength && k[0] == idPrefix {
		r.takeID(e)
		return
	}
	if e.Deleted || len(k) == 0 {
		return
	}
	switch {
	case string(k) == settingsKey:
		r.takeSettings(e)
	case k[0] == erasePrefix:
		r.takeErasure(e)
	case k[0] == namePrefix && len(e.Value) == 4:
		r.numbers[string(k)] = be.Uint32(e.Value)
	case k[0] == scopePrefix && len(k) >= headKeyLength:
		r.needSettings()
		r.takeOfScope(be.Uint32(k[1:]), e)
	}
}

func (r *rescuer) takeSettings(e lsm.Entry) {
	var s store.Settings
	if json.Unmarshal(e.Value, &s) != nil {
		return
	}
	if e.Doubtful {
		s.Tokens = nil // one may have been revoked
		if r.spare != nil && r.spare.Generations >= s.Generations {
			s.Space = r.spare.Space
			s.Generations = r.spare.Generations
		}
		r.lost("its latest settings may be lost: its access tokens were left out, and its configuration may be out of date")
	}
	s.Next = nil // a move to another model starts over
	r.settings.Store(&s)
}

// needSettings makes up settings if none were found.
func (r *rescuer) needSettings() {
	switch {
	case r.settings.Load() != nil:
	case r.spare != nil:
		r.settings.Store(r.spare)
		r.lost("its configuration and access tokens are lost")
	default:
		s := &store.Settings{Secret: make([]byte, 32), Analyzer: terms.Version, Space: store.Space{Model: embed.Model{Name: "none"}, Bound: true}}
		_, _ = rand.Read(s.Secret) // never fails
		r.settings.Store(s)
		r.modelLost = true
		r.lost("its settings are lost, with the name of its model: the new store has no model until it is embedded again, and cannot repeat erasures of scopes or documents from an earlier log")
	}
}

func (r *rescuer) takeErasure(e lsm.Entry) {
	var entry store.Erasure
	if json.Unmarshal(e.Value, &entry) != nil {
		return
	}
	for _, id := range entry.IDs {
		r.erased[id] = true
	}
	r.batch.set(e.Key, e.Value)
	if !entry.Done {
		r.batch.set(keyOf(undonePrefix).id(entry.ID), nil)
	}
}

func (r *rescuer) takeID(e lsm.Entry) {
	place := idKey{sequence: e.Sequence}
	if !e.Deleted && len(e.Value) == 8 {
		place.scope = be.Uint32(e.Value)
		place.slot = be.Uint32(e.Value[4:])
	}
	r.idKeys[record.ID(e.Key[1:])] = place
}

func (r *rescuer) scopeNumbered(number uint32) *salvagedScope {
	if r.scopes[number] == nil {
		r.scopes[number] = &salvagedScope{indexed: map[uint32]record.ID{}, embedded: map[uint32]bool{}, slots: map[uint32]bool{}}
	}
	return r.scopes[number]
}

func (r *rescuer) takeOfScope(number uint32, e lsm.Entry) {
	s := r.scopeNumbered(number)
	switch part := e.Key[headKeyLength-1]; {
	case part == headPart:
		var old head
		if json.Unmarshal(e.Value, &old) == nil {
			s.expected = old.Records
			s.head = head{Name: old.Name, Seq: old.Seq, Clock: old.Clock, Retention: old.Retention}
		}
	case part == recordPart && len(e.Key) == recordKeyLength:
		r.takeRecord(s, number, be.Uint32(e.Key[headKeyLength:]), e)
	case part == switchPart:
		r.takeSwaps(s, e)
	case part == vectorPart && len(e.Key) == vectorKeyLength:
		r.takeVectors(s, be.Uint32(e.Key[headKeyLength+1:]), e)
	}
}

func (r *rescuer) takeRecord(s *salvagedScope, number, slot uint32, e lsm.Entry) {
	rec, err := record.Decode(e.Value)
	if err != nil || r.kept[rec.ID] {
		return
	}
	// A deletion is written in three places, and any that is left of them counts. An
	// erased id can only have come back by an import, which writes its key again.
	place, known := r.idKeys[rec.ID]
	here := place.scope == number && place.slot == slot
	if known && !here && place.sequence >= e.Sequence || r.erased[rec.ID] && (!here || e.Doubtful) {
		return
	}
	r.kept[rec.ID] = true
	r.batch.set(e.Key, e.Value)
	r.relink(r.batch, number, slot, nil, rec)
	s.slots[slot] = true
	if rec.Indexed() {
		s.indexed[slot] = rec.ID
	}
	if e.Doubtful {
		s.Doubtful = append(s.Doubtful, rec.ID.String())
	}
	if s.head.Records == 0 || rec.Recorded < s.head.Oldest {
		s.head.Oldest = rec.Recorded
	}
	s.head.Records++
	s.head.Slots = slot + 1
	s.head.Seq = max(s.head.Seq, rec.Seq, rec.Version)
}

// takeSwaps keeps a piece of an unfinished switch, which the new store finishes as it
// loads the scope. A doubtful piece may be of an earlier switch, so it is left out.
func (r *rescuer) takeSwaps(s *salvagedScope, e lsm.Entry) {
	piece, ok := decodeSwaps(e.Value)
	if !ok || e.Doubtful {
		return
	}
	r.batch.set(e.Key, e.Value)
	s.head.Switching = true
	s.head.Seq = max(s.head.Seq, piece.version)
}

// takeVectors keeps the vectors of the model that is searched.
func (r *rescuer) takeVectors(s *salvagedScope, slot uint32, e lsm.Entry) {
	if !s.slots[slot] || len(e.Value) < 8 {
		return
	}
	settings := r.settings.Load()
	if r.modelLost && settings.Space.Model.Width == 0 {
		settings.Space.Generation = be.Uint32(e.Value)
		settings.Generations = settings.Space.Generation
		settings.Space.Model.Width = int(be.Uint32(e.Value[4:]))
	}
	if windows, _ := decodeVectors(e.Value, settings.Space.Generation); len(windows) > 0 {
		r.batch.set(e.Key, e.Value)
		s.embedded[slot] = true
	}
}

// noteMissing lists the ids whose keys are left and whose records are not.
func (r *rescuer) noteMissing() {
	for id, place := range r.idKeys {
		if place.scope != 0 && !r.kept[id] && !r.erased[id] {
			s := r.scopeNumbered(place.scope)
			s.MissingIDs = append(s.MissingIDs, id.String())
		}
	}
}

// finishScopes writes each scope's head and name, and its part of the report.
func (r *rescuer) finishScopes() {
	taken := map[string]bool{}
	numbers := slices.Sorted(maps.Keys(r.scopes))
	if len(numbers) > 0 {
		r.batch.set([]byte(lastScopeKey), key{}.u32(slices.Max(numbers)))
	}
	// Of two scopes with one name, the earlier was erased, so the later has the claim.
	for _, number := range slices.Backward(numbers) {
		s := r.scopes[number]
		listed := s.head.Name != "" && r.numbers[string(r.nameKey(s.head.Name))] == number
		if s.head.Records == 0 && len(s.MissingIDs) == 0 && !listed {
			continue
		}
		if s.head.Name == "" || taken[s.head.Name] {
			s.head.Name = fmt.Sprintf("rescued/%d", number)
			s.NameLost = true
		}
		for taken[s.head.Name] {
			s.head.Name += "-again"
		}
		taken[s.head.Name] = true
		r.batch.setHead(number, s.head)
		r.batch.set(r.nameKey(s.head.Name), key{}.u32(number))
		if s.head.Retention > 0 {
			r.batch.set(keyOf(retainPrefix).u32(number), nil)
		}
		r.reportScope(number, s)
	}
	slices.Reverse(r.report.Scopes)
}

func (r *rescuer) reportScope(number uint32, s *salvagedScope) {
	s.Path = s.head.Name
	s.Records = s.head.Records
	s.Missing = max(s.expected-s.Records, len(s.MissingIDs))
	slices.Sort(s.MissingIDs)
	vectors := vectorsKey(number, r.settings.Load().Space.Generation)
	for _, slot := range slices.Sorted(maps.Keys(s.indexed)) {
		if k := vectors.u32(slot); !s.embedded[slot] && r.salvage.MayHaveLostUnder(k, k.end()) {
			s.Unembedded = append(s.Unembedded, s.indexed[slot].String())
		}
	}
	r.report.Records += s.Records
	r.report.Missing += s.Missing
	r.report.Scopes = append(r.report.Scopes, s.RescuedScope)
}

// mendLinks takes from each record its links to those that were not rescued. What such
// a record superseded stays history, as after an erasure.
func (r *rescuer) mendLinks(ctx context.Context) error {
	if len(r.report.Damage) == 0 && r.report.Missing == 0 {
		return nil
	}
	for number := range r.scopes {
		err := r.walk(partKey(number, recordPart), func(rest, value []byte) error {
			old, err := record.Decode(value)
			if err != nil {
				return err
			}
			if mended, changed := r.withoutLostLinks(old); changed {
				slot := be.Uint32(rest)
				r.relink(r.batch, number, slot, old, mended)
				r.batch.set(recordKey(number, slot), record.Encode(mended))
			}
			return r.commitIfLarge(ctx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *rescuer) withoutLostLinks(old *record.Record) (*record.Record, bool) {
	changed := false
	gone := func(id record.ID) bool {
		missing := !id.IsZero() && !r.kept[id]
		changed = changed || missing
		return missing
	}
	next := new(*old)
	if gone(next.SupersededBy) {
		next.SupersededBy = record.ID{}
	}
	next.Conflicts = slices.DeleteFunc(slices.Clone(old.Conflicts), gone)
	next.Settled = slices.DeleteFunc(slices.Clone(old.Settled), func(s record.Settlement) bool { return gone(s.With) })
	next.Outdated = slices.Clone(old.Outdated)
	for i, claim := range next.Outdated {
		if gone(claim.By) {
			next.Outdated[i].By = record.ID{}
		}
	}
	// No erasure could find a reason that quotes a record which is gone.
	if slices.ContainsFunc(old.Decision.About, gone) {
		next.Decision.Reason = ""
		next.Decision.About = nil
	}
	return next, changed
}
