package fault

import "errors"

// Remedy names a way out of an error. The library's messages mention no command or
// flag, since most callers have none; the command line turns a remedy into a hint.
type Remedy string

// The remedies.
const (
	Rescue           Remedy = "rescue"
	Reembed          Remedy = "reembed"
	SetBaseURL       Remedy = "set-base-url"
	EraseAll         Remedy = "erase-all"
	EraseRecursively Remedy = "erase-recursively"
	ListTokens       Remedy = "list-tokens"
	BringModel       Remedy = "bring-model"
	RepairModel      Remedy = "repair-model"
	RaiseQuota       Remedy = "raise-quota"
	ResumeOwner      Remedy = "resume-owner"
	StoreTurns       Remedy = "store-turns"
	Ingest           Remedy = "ingest"
	RememberBatch    Remedy = "remember-batch"
)

type advised struct {
	error
	remedy Remedy
}

func (a advised) Unwrap() error { return a.error }

// Advise returns err with a remedy attached. Its message and class do not change.
func Advise(err error, remedy Remedy) error {
	if err == nil || remedy == "" {
		return err
	}
	return advised{err, remedy}
}

// RemedyOf returns the remedy attached to err, or "".
func RemedyOf(err error) Remedy {
	found, _ := errors.AsType[advised](err)
	return found.remedy
}
