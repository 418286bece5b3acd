package pipe

import (
	"errors"
	"testing"
	"time"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/tuning/search"
)

func TestOnlyAWorkersOwnEndIsAFailure(t *testing.T) {
	for _, tc := range []struct {
		script string
		limit  time.Duration
		// kind is "" for a lack of memory.
		kind search.FailureKind
	}{
		{"kill -SEGV $$", time.Minute, search.Crashed},
		{"read _ <&3", 40 * time.Millisecond, search.Hung},
		{"kill -KILL $$", time.Minute, ""},
		{"exit 12", time.Minute, ""},
		{"echo 'mmap: Cannot allocate memory' >&2; exit 1", time.Minute, ""},
	} {
		p, err := Start([]string{"sh", "-c", tc.script}, nil)
		if err != nil {
			t.Fatal(err)
		}
		_, err = p.Receive(t.Context(), tc.limit)
		p.Stop()
		var kind search.FailureKind
		if failure, failed := errors.AsType[*search.Failure](err); failed {
			kind = failure.Kind
		}
		if kind != tc.kind || errors.Is(err, fault.ErrNoMemory) != (tc.kind == "") {
			t.Errorf("%s gave %v", tc.script, err)
		}
	}
}
