package cc

import (
	"errors"
	"os"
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

func TestADamagedOutputIsBuiltAgain(t *testing.T) {
	c, err := Find(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	unit := Unit{Tree: NewTree(map[string][]byte{"a.c": []byte("int a = 7;\n")}), File: "a.c"}
	build := func() (string, []byte) {
		path, err := c.Object(t.Context(), unit)
		content, errRead := os.ReadFile(path)
		if err := errors.Join(err, errRead); err != nil {
			t.Fatal(err)
		}
		return path, content
	}
	path, sound := build()
	if err := os.WriteFile(path, make([]byte, len(sound)), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, again := build(); !slices.Equal(again, sound) {
		t.Error("the damaged object was kept")
	}
}

func TestOnlyASourceIsRefused(t *testing.T) {
	unit := Unit{Tree: NewTree(map[string][]byte{"a.c": nil}), File: "a.c"}
	for script, refused := range map[string]bool{
		"echo 'a.c:1:1: error: expected declaration'; exit 1":                  true,
		"seq 1000; echo 'cannot write: No space left on device'; exit 1":       false,
		"echo 'cannot execute cc1: execvp: No such file or directory'; exit 1": false,
		"kill -KILL $$": false,
	} {
		_, err := Compiler{Dir: t.TempDir()}.Through("sh", "-c", script).Object(t.Context(), unit)
		if err == nil || errors.As(err, new(*Error)) != refused {
			t.Errorf("%s gave %v", script, err)
		}
	}
}
