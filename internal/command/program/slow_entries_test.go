package program

import (
	"slices"
	"strings"
	"testing"
)

func TestBisect(t *testing.T) {
	entries := strings.Split("abcdefg", "")
	for _, tc := range []struct {
		name string
		// cost is the program's time with some entries on.
		cost func(on string) int
		want string
	}{
		{"one culprit", func(on string) int { return strings.Count(on, "f") }, "f"},
		{"one in each half", func(on string) int { return strings.Count(on, "b") + strings.Count(on, "g") }, "bg"},
		{"any of two wakes a pool", func(on string) int { return min(1, strings.Count(on, "a")+strings.Count(on, "c")) }, "abcd"},
		{"no half explains it", func(on string) int { return min(1, len(on)) }, "abcdefg"},
	} {
		on := func(off []string) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(entries), func(e string) bool { return slices.Contains(off, e) }), "")
		}
		off, err := bisect(entries, nil, func(off, more []string) (bool, error) {
			return tc.cost(on(slices.Concat(off, more))) < tc.cost(on(off)), nil
		})
		if got := strings.Join(off, ""); err != nil || got != tc.want {
			t.Errorf("%s: turned off %q (%v), want %q", tc.name, got, err, tc.want)
		}
	}
}
