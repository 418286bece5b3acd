package logic

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func readSizes(t *testing.T, text string) ([]Size, error) {
	return ReadSizes(filepath.Join(writeTree(t, map[string]string{"s.csv": text}), "s.csv"))
}

func TestSizesAsSpreadsheetsSaveThem(t *testing.T) {
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("1024\t512\t1\t64\r\n"))(t)
	for _, text := range []string{
		"1024,512,1,64", "1.024E+03,512,1.00E+00,64", "\uFEFF1024, 512, 1, 64\r\n,,,\r\n", "sep=;\n1.024;512;1;64,00\n", utf16, "1024  512 1 64\r",
		"Slow sizes in 2025,,,\n\nm,n,K,Batch count\n1024,512,64,1\n", "K,note,M,N\n64,\"a, b\",\"1,024\",512.0\n", "# why\n,1024,512,1,64,slow\n",
	} {
		sizes, err := readSizes(t, text)
		if got := fmt.Sprint(sizes); err != nil || got != "[[1024, 512, 1, 64]]" {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}

func TestBadSizesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"1O24,512,1,64\n": `s.csv:1: M is "1O24"`, "8,8,1,8\n8,8,8\n": "s.csv:2: K is missing", "8,8,1,8.5\n": `K is "8.5"`,
		"8;8;1;64.000\n": "not clearly a whole number", "8,8,1,8\nmore,to,come,later\n": "s.csv:2:", "M,N,batch,K\n": "holds no sizes",
		"8,8,1,8\n#REF!,8,1,8\n": `s.csv:2: M is "#REF!"`, "1.02E+03,8,1,8\n": "not clearly a whole number",
		"PK\x03\x04\x00": "save the sheet as CSV", "-8,8,1,8\n": `M is "-8"`,
	} {
		_, err := readSizes(t, text)
		wantInputError(t, err, want)
	}
}

func TestSizesSurviveAnySeparator(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.SliceOfN(rapid.Int64Range(0, 1<<31), 4, 4), 1, 5).Draw(t, "sizes")
		mark := rapid.SampledFrom([]string{",", ", ", ";", "\t", " ", "|"}).Draw(t, "separator")
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\n\n"}).Draw(t, "line end")
		var text string
		var want []Size
		for _, size := range sizes {
			text, want = text+strings.ReplaceAll(strings.Trim(fmt.Sprint(size), "[]"), " ", mark)+end, append(want, size)
		}
		if got := must(readSizes(outer, text))(t); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%q gave %v", text, got)
		}
	})
}
