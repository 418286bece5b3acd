// Package toolerror adds to an error the lines of another program's output that tell what went wrong.
package toolerror

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

const (
	tailBytes  = 64 << 10
	shownLines = 6
	shownRunes = 240
)

var (
	telling = regexp.MustCompile(`(?i)error|fatal|fault|fail|invalid|cannot|not (found|defined|compatible)|0 valid|abort`)
	control = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]`)
)

// Log adds to err the last lines of a log that tell of a fault, and where the log is.
func Log(ctx context.Context, err error, log string) error {
	return explain(ctx, err, tail(log), "\n    the whole log is "+log)
}

// Output is Log for output that was not kept.
func Output(ctx context.Context, err error, output []byte) error {
	return explain(ctx, err, output, "")
}

// tail is the end of a file, or nothing where it cannot be read.
func tail(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	_, _ = f.Seek(-tailBytes, io.SeekEnd) // A shorter file is read from its start.
	data, _ := io.ReadAll(f)
	return data
}

func explain(ctx context.Context, err error, output []byte, after string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var text strings.Builder
	for _, line := range lastLines(string(output)) {
		fmt.Fprintf(&text, "\n    | %.*s", shownRunes, line)
	}
	return fmt.Errorf("%w%s%s", err, text.String(), after)
}

// lastLines picks the very last lines, and before them those that read like errors. Tensile marks none as such.
func lastLines(output string) []string {
	const always = 2
	var picked []string
	for _, line := range slices.Backward(strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' })) {
		line = strings.TrimSpace(control.ReplaceAllString(line, ""))
		if strings.Trim(line, "#-") == "" || strings.HasPrefix(line, "$ ") || slices.Contains(picked, line) {
			continue
		}
		if len(picked) < always || len(picked) < shownLines && telling.MatchString(line) {
			picked = append(picked, line)
		}
	}
	slices.Reverse(picked)
	return picked
}
