package decay_test

import (
	"math"
	"testing"
	"time"

	"github.com/memstone/memstone/decay"
)

func TestWeight(t *testing.T) {
	c := decay.Curve{HalfLife: time.Hour, Floor: 0.6}
	for age, want := range map[time.Duration]float64{
		-time.Hour: 1, 0: 1, time.Hour: 0.8, 2 * time.Hour: 0.7, math.MaxInt64: 0.6,
	} {
		if got := c.Weight(age); math.Abs(got-want) > 1e-12 {
			t.Errorf("Weight(%v) = %v, want %v", age, got, want)
		}
	}
	if got := (decay.Curve{}).Weight(1000 * time.Hour); got != 1 {
		t.Errorf("the zero curve gives %v", got)
	}
}

func TestValidate(t *testing.T) {
	for _, c := range []decay.Curve{{HalfLife: -1}, {Floor: -0.1}, {Floor: 1.1}, {Floor: math.NaN()}} {
		if c.Validate() == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
	if err := (decay.Curve{HalfLife: time.Hour, Floor: 1}).Validate(); err != nil {
		t.Error(err)
	}
}
