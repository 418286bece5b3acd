package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestExitStatus(t *testing.T) {
	for _, tc := range []struct {
		err  error
		want int
	}{
		{nil, 0},
		{errors.New("disk full"), 1},
		{context.DeadlineExceeded, 1},
		{fmt.Errorf("provision: %w", Input("no GEMM")), 2},
		{Gate("slower"), 3},
		{Input("reading: %w", context.Canceled), 130},
	} {
		if got := ExitStatus(tc.err); got != tc.want {
			t.Errorf("ExitStatus(%v) = %d, want %d", tc.err, got, tc.want)
		}
	}
}

func TestInputKeepsItsCause(t *testing.T) {
	err := Input("%s: %w", "app.log", fs.ErrNotExist)
	if !errors.Is(err, fs.ErrNotExist) || err.Error() != "app.log: file does not exist" {
		t.Errorf("got %v", err)
	}
}
