package record

// Natures holds the flag of every nature.
const Natures = Rule | State | Event | Passing

var natureNames = map[Flags]string{Rule: "rule", State: "state", Event: "event", Passing: "passing"}

// NatureFlag returns the flag of a nature's name, or 0 if there is no such nature.
func NatureFlag(name string) Flags {
	for flag, known := range natureNames {
		if known == name {
			return flag
		}
	}
	return 0
}

// Nature returns the name of the record's nature, or "" if it is not known.
func (r *Record) Nature() string { return natureNames[r.Flags&Natures] }

// SetNature gives the record the nature with a name. Any other name clears it.
func (r *Record) SetNature(name string) { r.Flags = r.Flags&^Natures | NatureFlag(name) }
