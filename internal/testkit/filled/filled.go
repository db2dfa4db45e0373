// Package filled makes values that have every field set, so that a test fails when
// the code that copies a struct forgets a new field.
package filled

import (
	"reflect"
	"time"
)

// Of returns a T in which no exported field is zero, at any depth. Slices and maps
// have one element.
func Of[T any]() T {
	var value T
	fill(reflect.ValueOf(&value).Elem())
	return value
}

func fill(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)))
	case kind == reflect.String:
		v.SetString("x")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(1)
	case v.CanUint():
		v.SetUint(1)
	case v.CanFloat():
		v.SetFloat(1)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case kind == reflect.Array:
		fill(v.Index(0))
	case kind == reflect.Map:
		key := reflect.New(v.Type().Key()).Elem()
		element := reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(element)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, element)
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value)
			}
		}
	}
}

// Set returns the names of a struct's fields that are not zero, in order.
func Set(value any) []string { return names(value, false) }

// Unset returns the names of a struct's fields that are zero, in order.
func Unset(value any) []string { return names(value, true) }

func names(value any, zero bool) []string {
	var found []string
	for field, v := range reflect.ValueOf(value).Fields() {
		if v.IsZero() == zero {
			found = append(found, field.Name)
		}
	}
	return found
}
