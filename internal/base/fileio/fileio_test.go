package fileio

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWriteReplacesWholeFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "value.json")
	for _, want := range []float64{12345.5, 1} {
		if err := WriteJSON(path, want); err != nil {
			t.Fatal(err)
		}
		if WriteJSON(path, math.NaN()) == nil {
			t.Error("NaN was written")
		}
		if got, err := ReadJSON[float64](path); err != nil || got != want {
			t.Errorf("got %g, %v; want %g", got, err, want)
		}
	}
	if Write(filepath.Dir(path), nil) == nil {
		t.Error("a folder was replaced")
	}
	for _, dir := range []string{filepath.Dir(path), filepath.Dir(filepath.Dir(path))} {
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("a temporary file is left among %v", entries)
		}
	}
}

func TestReadJSONTellsMissingFromDamaged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "value.json")
	if _, err := ReadJSON[[]int](path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing: got %v", err)
	}
	if err := Write(path, []byte("[1,")); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadJSON[[]int](path); err == nil || !strings.Contains(err.Error(), "value.json is damaged") {
		t.Errorf("damaged: got %v", err)
	}
}

func TestDigestFollowsContent(t *testing.T) {
	digest := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		err := Write(path, []byte(text))
		sum, readErr := Digest(path)
		if err != nil || readErr != nil {
			t.Fatal(err, readErr)
		}
		return sum
	}
	if first, again, other := digest("a"), digest("a"), digest("b"); first != again || first == other {
		t.Errorf("got %s, %s and %s", first, again, other)
	}
	if _, err := Digest(t.TempDir()); err == nil {
		t.Error("a folder has a digest")
	}
}

func TestKeyKeepsPartsApart(t *testing.T) {
	keys := map[string]bool{Key("ab", "c"): true, Key("a", "bc"): true, Key("abc"): true, Key("abc", ""): true}
	if len(keys) != 4 || !keys[Key("abc")] {
		t.Errorf("got %v", keys)
	}
}
