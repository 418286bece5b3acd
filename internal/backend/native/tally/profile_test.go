package tally

import (
	"testing"
	"time"
)

func TestWallTime(t *testing.T) {
	for _, tc := range []struct {
		name    string
		callers []caller
		want    time.Duration
	}{
		{"none", nil, 0},
		{"one after the other add up", []caller{{Start: 0, End: 100, InGEMM: 50}, {Start: 200, End: 300, InGEMM: 25}}, 75},
		{"ranks side by side count once", []caller{{Start: 0, End: 100, InGEMM: 50}, {Start: 0, End: 100, InGEMM: 40}}, 50},
		{"a busy helper counts while it lives", []caller{{Start: 0, End: 400, InGEMM: 100}, {Start: 100, End: 200, InGEMM: 100}}, 175},
	} {
		if got := wallTime(tc.callers); got != tc.want {
			t.Errorf("%s: got %d, want %d", tc.name, got, tc.want)
		}
	}
}
