package cc

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLinksMoreObjectsThanACommandLineHolds(t *testing.T) {
	c, err := Find(t.Context(), filepath.Join(t.TempDir(), `a "b" 'c' \d $e`, strings.Repeat(strings.Repeat("f", 249)+"/", 12)))
	if err != nil {
		t.Fatal(err)
	}
	tree := NewTree(map[string][]byte{"main.c": []byte("int main(void) { return 7; }\n"), "empty.c": []byte("typedef int t;\n")})
	objects, err := c.Objects(t.Context(), []Unit{{Tree: tree, File: "main.c"}, {Tree: tree, File: "empty.c"}})
	if err != nil {
		t.Fatal(err)
	}
	program, err := c.Link(t.Context(), "program", append(objects, slices.Repeat(objects[1:], 800)...))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program)
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("the program gave %v, want status 7", err)
	}
}
