package workload

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
)

func TestWaysOfSaving(t *testing.T) {
	text := lines("      3 "+logged(64), "./rocblas-bench -f trsm")
	wide := func(order unicode.Endianness) string {
		s, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return s
	}
	long := strings.Repeat("x", 3*MaxLine)
	checkTexts(t, []textCase{
		{"CRLF", strings.ReplaceAll(text, "\n", "\r\n"), "64*3 !2"},
		{"CR", strings.ReplaceAll(text, "\n", "\r"), "64*3 !1"},
		{"BOM in joined files", "\ufeff" + text + "\ufeff" + text, "64*6 !2 !4"},
		{"UTF-16LE", wide(unicode.LittleEndian), "64*3 !2"},
		{"UTF-16BE in gzip", gzipped(wide(unicode.BigEndian)), "64*3 !2"},
		{"gzip members", gzipped(text[:50]) + gzipped(text[50:]), "64*3 !2"},
		{"gzip with padding", gzipped(text) + strings.Repeat("\x00", 512), "64*3 !2"},
		{"xz streams", compressed("xz", text[:50]) + compressed("xz", text[50:]), "64*3 !2"},
		{"zstd frames", compressed("zstd", text[:50]) + compressed("zstd", text[50:]), "64*3 !2"},
		{"colour", "\x1b[1;32m     3\x1b[0m " + logged(64) + "\x1b[0m\x1b[K\n", "64*3"},
		{"a long line of output", lines(long) + text, "64*3 !3"},
		{"a call after a long line", lines(long + logged(64)), "64*1"},
		{"a call lost in a long line", lines(logged(64) + " " + long), "!1"},
	})
}

func TestTruncatedCompressedData(t *testing.T) {
	var text strings.Builder
	for m := 1000; m < 1200; m++ {
		text.WriteString(lines(logged(m)))
	}
	for _, kind := range []string{"gzip", "xz", "zstd"} {
		data := compressed(kind, text.String())
		for n := 2 * len(data) / 3; n < 2*len(data)/3+40; n++ {
			w := readText(t, data[:n])
			if len(w.Problems) < 50 || len(w.Notes) != 1 {
				t.Fatalf("%s cut at %d: %d problems, notes %q", kind, n, len(w.Problems), w.Notes)
			}
			for _, j := range w.Problems {
				if j.M < 1000 || j.K != 16 {
					t.Errorf("%s cut at %d: wrong problem %v", kind, n, j)
				}
			}
		}
	}
}

func TestPipes(t *testing.T) {
	pipe := func() (string, *os.File) {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { r.Close(); w.Close() })
		fmt.Fprint(w, gzipped(lines(logged(64))))
		return fmt.Sprintf("/dev/fd/%d", r.Fd()), w
	}
	path, writer := pipe()
	writer.Close()
	if w, err := Read(t.Context(), path, gemm.Filter{}); err != nil || digest(w) != "64*1" {
		t.Errorf("got %q, %v", digest(w), err)
	}
	path, _ = pipe()
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := Read(ctx, path, gemm.Filter{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a pipe that stays open: got %v, want the cancellation", err)
	}
}

func TestFiles(t *testing.T) {
	dir := folder(t, map[string]string{"bert.log": "", "bert/0.log": "", "gpt.log": "", ".old.log": "", ".git/x": "",
		"work/.gemmtune/lock": "", "work/scripts/bert.yaml": ""})
	if err := os.Symlink("gpt.log", filepath.Join(dir, "latest.log")); err != nil {
		t.Fatal(err)
	}
	for network, want := range map[string][]string{"": {"bert.log", "bert/0.log", "gpt.log"}, "bert": {"bert.log", "bert/0.log"}} {
		for i := range want {
			want[i] = filepath.Join(dir, want[i])
		}
		if got, err := Files(dir, network); err != nil || !slices.Equal(got, want) {
			t.Errorf("network %q: got %q, %v; want %q", network, got, err, want)
		}
	}
	for _, path := range []string{dir, filepath.Join(dir, "absent"), t.TempDir()} {
		if _, err := Files(path, "resnet"); fault.ExitStatus(err) != fault.ExitInput {
			t.Errorf("%s: got %v, want an input error", path, err)
		}
	}
}
