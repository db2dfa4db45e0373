// Package cell reads numbers and dates as people and spreadsheets write them.
// Where a spelling has two readings it keeps both, and the caller chooses by
// what the rest of the column shows.
package cell

// Order is the order of day and month in a date such as 03/04/2024.
type Order uint8

// The orders. The zero value is unknown.
const (
	DayFirst Order = iota + 1
	MonthFirst
)

// Mark is the character before a number's fraction: '.', ',' or 0 for unknown.
type Mark byte

// Style is what the user says about spellings that a file leaves open.
type Style struct {
	Order   Order
	Decimal Mark
}
