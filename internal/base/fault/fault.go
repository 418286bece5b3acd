// Package fault marks the errors that have an exit status of their own.
package fault

import (
	"context"
	"errors"
	"fmt"
)

// The exit statuses that scripts rely on.
const (
	ExitFailed      = 1
	ExitInput       = 2
	ExitGate        = 3
	ExitInterrupted = 130
)

type marked struct {
	error
	status int
}

func (m marked) Unwrap() error { return m.error }

// Input reports wrong usage or unusable input. It formats like fmt.Errorf.
func Input(format string, args ...any) error {
	return marked{fmt.Errorf(format, args...), ExitInput}
}

// Gate reports a failed gate or a wrong result. It formats like fmt.Errorf.
func Gate(format string, args ...any) error {
	return marked{fmt.Errorf(format, args...), ExitGate}
}

// ExitStatus is the status that the program ends with after err.
func ExitStatus(err error) int {
	var m marked
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return ExitInterrupted
	case errors.As(err, &m):
		return m.status
	}
	return ExitFailed
}
