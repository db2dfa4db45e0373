package main

import (
	"github.com/memstone/memstone/storage"
	"github.com/memstone/memstone/storage/postgres"
)

func init() {
	open := func(url string) (storage.Store, error) {
		s, err := postgres.New(url, postgres.Options{})
		if err != nil {
			return nil, usageError{err}
		}
		return s, nil
	}
	storeURLs["postgres"], storeURLs["postgresql"] = open, open
}
