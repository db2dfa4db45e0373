package storage

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/store"
)

// loadSettings reads the settings, which are the first thing that a store writes.
func (d *db) loadSettings(initial *store.Settings) error {
	var s *store.Settings
	err := d.get([]byte(settingsKey), func(value []byte) error {
		if err := json.Unmarshal(value, &s); err != nil {
			return damaged("its settings: %w", err)
		}
		return nil
	})
	if err != nil || s != nil {
		d.settings.Store(s)
		return err
	}
	last, _, err := d.numbers([]byte(lastScopeKey))
	switch {
	case err != nil:
		return err
	case last > 0:
		return damaged("it has scopes, but its settings are gone")
	case initial == nil:
		return fault.New(fault.ErrNoStore, "the store at %s was never finished; writing a memory creates it", d.dir)
	}
	return d.saveSettings(initial)
}

func (d *db) saveSettings(s *store.Settings) error {
	value, err := json.Marshal(s)
	if err != nil {
		return err
	}
	b := d.newBatch()
	b.set([]byte(settingsKey), value)
	if err := d.commitAndSync(b); err != nil {
		return err
	}
	d.settings.Store(s)
	return nil
}

func (d *db) Settings(ctx context.Context) (s *store.Settings, err error) {
	err = d.open(ctx, func() error {
		s = d.settings.Load()
		return nil
	})
	return s, err
}

// UpdateSettings holds up no reader, unless it switches the vectors that are searched.
func (d *db) UpdateSettings(ctx context.Context, change func(*store.Settings) error) error {
	d.configuring.Lock()
	defer d.configuring.Unlock()
	old, err := d.Settings(ctx)
	if err != nil {
		return err
	}
	next := old.Clone()
	if err := change(next); err != nil {
		return err
	}
	if next.Space.Generation != old.Space.Generation {
		return d.switchModel(ctx, old, next)
	}
	return d.open(ctx, func() error {
		d.updating.Lock()
		defer d.updating.Unlock()
		return d.replaceSettings(old, next)
	})
}

// switchModel unloads every scope, since their indexes hold the old model's vectors.
func (d *db) switchModel(ctx context.Context, old, next *store.Settings) error {
	d.longCalls.Lock()
	defer d.longCalls.Unlock()
	d.gate.Lock()
	defer d.gate.Unlock()
	if err := d.usable(ctx); err != nil {
		return err
	}
	defer d.unloadAll()
	return d.replaceSettings(old, next)
}

// replaceSettings saves next, and drops the vectors of a model that it no longer names.
func (d *db) replaceSettings(old, next *store.Settings) error {
	if err := d.saveSettings(next); err != nil {
		return err
	}
	if old.Next == nil || next.Next != nil {
		return nil
	}
	// A crash here only wastes space: reads ignore other generations, and
	// deleting a record deletes its vectors of both.
	b := d.newBatch()
	err := d.walk(keyOf(namePrefix), func(_, number []byte) error {
		b.unsetAll(vectorsKey(be.Uint32(number), next.Space.Generation+1))
		return nil
	})
	return errors.Join(err, d.commitAndSync(b))
}
