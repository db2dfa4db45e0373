package models

import (
	"context"
	"errors"
	"testing"

	"github.com/memstone/memstone/internal/fault"
)

type model struct{ closed bool }

func (m *model) Close() error {
	m.closed = true
	return nil
}

func TestADownloadHoldsUpOnlyItsOwnModel(t *testing.T) {
	var c cache[*model]
	started, finish, done := make(chan struct{}), make(chan struct{}), make(chan error)
	slow := &model{}
	go func() {
		_, err := c.get(t.Context(), "slow", func() (*model, error) {
			close(started)
			<-finish
			return slow, nil
		})
		done <- err
	}()
	<-started

	quick, err := c.get(t.Context(), "quick", func() (*model, error) { return &model{}, nil })
	if err != nil {
		t.Fatal(err)
	}
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.get(impatient, "slow", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a waiter that gave up got %v", err)
	}

	if err := c.close(); err != nil || !quick.closed {
		t.Errorf("closing gave %v, and closed the loaded model: %v", err, quick.closed)
	}
	close(finish)
	if err := <-done; !errors.Is(err, fault.ErrClosed) || !slow.closed {
		t.Errorf("the late model gave %v, and was closed: %v", err, slow.closed)
	}
}

func TestAPanicWhileLoadingLeavesNoLockHeld(t *testing.T) {
	var c cache[*model]
	func() {
		defer func() { _ = recover() }()
		_, _ = c.get(t.Context(), "m", func() (*model, error) { panic("bad weights") })
	}()
	if _, err := c.get(t.Context(), "m", func() (*model, error) { return &model{}, nil }); err != nil {
		t.Error(err)
	}
}

func TestAFailureIsRememberedForAWhile(t *testing.T) {
	var c cache[*model]
	tries := 0
	for range 3 {
		_, err := c.get(t.Context(), "m", func() (*model, error) {
			tries++
			return nil, errors.New("no network")
		})
		if !errors.Is(err, fault.ErrUnavailable) {
			t.Errorf("got %v", err)
		}
	}
	if tries != 1 {
		t.Errorf("it was tried %d times", tries)
	}
}
