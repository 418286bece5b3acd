package shell

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestShellsReadJoinedWordsBack(t *testing.T) {
	word := rapid.StringOf(rapid.RuneFrom([]rune("a é\t\n#~'\"\\$`*?[]{},;&|<>()!=")))
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 1, 5).Draw(t, "words")
		line := Join(words...)
		if got, err := Split(line); err != nil || !slices.Equal(got, words) {
			t.Fatalf("Split(%q) = %q, %v", line, got, err)
		}
		for _, sh := range []string{"sh", "bash"} {
			out, err := exec.Command(sh, "-c", `printf '%s\0' `+line).Output()
			if err != nil || string(out) != strings.Join(words, "\x00")+"\x00" {
				t.Fatalf("%s read %q as %q, %v", sh, line, out, err)
			}
		}
	})
}
