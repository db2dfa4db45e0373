package postgres_test

import (
	"testing"

	"github.com/memstone/memstone/internal/store"
	"github.com/memstone/memstone/internal/testkit/conformance"
	"github.com/memstone/memstone/storage/postgres"
)

func TestAPanicLeavesNoLockHeld(t *testing.T) {
	url := database(t)
	open(t, url, standIn())
	conformance.SurvivesPanics(t, must(must(postgres.New(url, postgres.Options{})).Open(t.Context(), store.OpenOptions{})))
}
