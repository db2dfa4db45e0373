package rules

import (
	"github.com/memstone/memstone/engine/internal/wire"
	"github.com/memstone/memstone/internal/fault"
	"github.com/memstone/memstone/internal/record"
)

// MayWrite refuses a read-only caller.
func MayWrite(who wire.Caller) error {
	if who.ReadOnly {
		return fault.New(fault.ErrDenied, "this handle is read-only")
	}
	return nil
}

// MayAdminister refuses what only the user may do.
func MayAdminister(who wire.Caller, verb string) error {
	if who.Agent {
		return fault.New(fault.ErrDenied, "an agent may not %s; ask the user", verb)
	}
	return MayWrite(who)
}

// mayOverrule refuses an agent's change to what the user said.
func (t *Txn) mayOverrule(verb string, records ...*record.Record) error {
	for _, r := range records {
		if t.who.Agent && r.Source == record.User {
			return fault.New(fault.ErrDenied, "memory %s is the user's, so an agent may not %s it; ask the user", r.ID, verb)
		}
	}
	return nil
}

// whyNotRetire says why winner may not take the place of loser, as the end of a
// sentence. It returns "" if winner is trusted enough and lasts long enough.
func whyNotRetire(winner, loser *record.Record) string {
	switch {
	case winner.Source < loser.Source:
		return ", but the later one is from a less trusted source"
	case winner.Expires != record.Never && loser.Expires == record.Never:
		return ", but the later one has a TTL and the earlier one has none"
	}
	return ""
}

// onlyFlags reports whether the user wants nothing retired or merged on a judge's word.
func (t *Txn) onlyFlags() bool { return t.Settings().Config[wire.PolicySetting] == wire.PolicyFlag }
