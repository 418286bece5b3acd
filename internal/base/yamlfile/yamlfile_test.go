package yamlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gemmtune/internal/base/fault"
)

func TestWaysOfSaving(t *testing.T) {
	const text = "# one\n# two\nbase: &b {depth: 16}\nuse: *b\n"
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, saved := range map[string]string{"plain": text, "CRLF": crlf, "BOM": "\ufeff" + text, "UTF-16": wide, "marker": text + "---\n"} {
		f, err := Parse("a.yaml", []byte(saved))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if depth := Get(Get(f.Root, "use"), "depth"); depth == nil || depth.Value != "16" || depth.Line != 3 {
			t.Errorf("%s: depth is %+v", name, depth)
		}
		if out, err := Encode(f.Document); err != nil || string(out) != text {
			t.Errorf("%s: written back as %q, %v", name, out, err)
		}
	}
}

func TestEmptyFileHasNoKeys(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "---\n"} {
		if f, err := Parse("a.yaml", []byte(text)); err != nil || f.Root.Tag != "!!null" || Get(Get(f.Root, "a"), "b") != nil {
			t.Errorf("%q: got %+v, %v", text, f.Root, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	nest := func(depth int, inner string) string {
		return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
	}
	bomb := "l0: &l0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"a: 1\nb: c: d\n":    "a.yaml:2: mapping values",
		"a: 1\n---\nb: 2\n":  "a.yaml:2: a second YAML document",
		"a: *nowhere\n":      "a.yaml: unknown anchor",
		"a: &a [*a]\n":       "a.yaml:1: the alias *a is inside",
		nest(MaxDepth+1, ""): "nested deeper",
		"a: &a " + nest(40, "") + "\nb: " + nest(40, "*a"): "a.yaml:2: nested deeper",
		bomb: "aliases expand past",
	} {
		if _, err := Parse("a.yaml", []byte(text)); fault.ExitStatus(err) != fault.ExitInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want an input error with %q", text, err, want)
		}
	}
	if _, err := Parse("a.yaml", []byte(nest(MaxDepth, ""))); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.yaml")
	if _, err := Read(path); fault.ExitStatus(err) != fault.ExitInput {
		t.Errorf("missing: got %v", err)
	}
	if err := os.WriteFile(path, []byte("\ndepth: deep\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	f, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	var settings struct{ Depth int }
	if err := f.Explain(f.Root.Decode(&settings)); !strings.HasPrefix(err.Error(), path+":2: cannot unmarshal") {
		t.Errorf("wrong type: got %v", err)
	}
	if err := os.Truncate(path, MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); fault.ExitStatus(err) != fault.ExitInput || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("too large: got %v", err)
	}
}
