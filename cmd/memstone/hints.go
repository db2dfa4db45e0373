package main

import "github.com/memstone/memstone/internal/fault"

// hints says how each of the library's remedies is spelt on the command line.
var hints = map[fault.Remedy]string{
	fault.Rescue:           "`memstone rescue NEW_FOLDER` copies all that can be read into a new store",
	fault.Reembed:          "`memstone reembed --model M` moves the store to another model",
	fault.SetBaseURL:       "`memstone config set base_url URL` moves the store to another server",
	fault.EraseAll:         "to erase the whole scope, use --all",
	fault.EraseRecursively: "--recursive erases them too",
	fault.ListTokens:       "`memstone tokens` lists them",
	fault.BringModel:       "run `memstone models pull --dir D` where there is a network and pass `--models-dir D`, or search by keywords alone with `--model none`",
	fault.RepairModel:      "if a download is damaged, `memstone models pull` repairs it; otherwise choose another `--model`, or `--model none`",
	fault.RaiseQuota:       "`memstone quota` shows the quotas, and `memstone quota set` changes one",
	fault.ResumeOwner:      "if it was suspended with Ctrl-Z, `fg` or `bg` in its terminal resumes it",
	fault.StoreTurns:       "store its turns with `memstone remember --batch FILE --kind message`, then run `memstone extract --all`",
	fault.Ingest:           "to search other files, use `memstone ingest`",
	fault.RememberBatch:    "for plain JSON Lines use `memstone remember --batch`",
}

// withHint returns an error's message, followed by the way out if it has one.
func withHint(err error) string {
	if hint := hints[fault.RemedyOf(err)]; hint != "" {
		return err.Error() + "; " + hint
	}
	return err.Error()
}
