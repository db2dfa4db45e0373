// Package decay says how much a memory counts at a given age.
package decay

import (
	"fmt"
	"math"
	"time"
)

// Curve is a half-life with a floor. Among equally relevant memories the
// fresher wins, while the floor keeps age from burying the only relevant one.
// The zero Curve is no decay.
type Curve struct {
	// HalfLife is the age at which half of the weight above the floor is gone.
	// 0 turns decay off.
	HalfLife time.Duration `json:"half_life"`
	// Floor, from 0 to 1, is the weight that remains at any age.
	Floor float64 `json:"floor"`
}

// Weight returns a factor between the floor and 1. A negative age counts as 0.
func (c Curve) Weight(age time.Duration) float64 {
	if c.HalfLife <= 0 || age <= 0 {
		return 1
	}
	return c.Floor + (1-c.Floor)*math.Exp2(-float64(age)/float64(c.HalfLife))
}

// Validate reports a negative half-life or a floor outside 0 to 1.
func (c Curve) Validate() error {
	if c.HalfLife < 0 {
		return fmt.Errorf("half-life %v is negative; use 0 for no decay", c.HalfLife)
	}
	if !(c.Floor >= 0 && c.Floor <= 1) {
		return fmt.Errorf("decay floor %v is not between 0 and 1", c.Floor)
	}
	return nil
}
