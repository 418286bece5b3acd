package program

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend/native/tally"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
)

// checkWritable finds out before a long run whether its log can be written.
func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fault.Input("%s is a folder; name a file for the log", path)
	} else if isStream(path) {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(filepath.Dir(path), ".gemmtune-*"); err == nil {
			probe.Close()
			return os.Remove(probe.Name())
		}
	}
	return fault.Input("cannot write the log %s: %w", path, err)
}

// isStream reports whether a path is a pipe, a device or a link, as /dev/stdout is. Those are written through, not replaced.
func isStream(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.Mode().IsRegular()
}

// writeLog writes the calls of one back end. Those of the others follow as comments.
func (s observed) writeLog(path string, origin workload.Origin) error {
	var text strings.Builder
	if origin.Backend != "" {
		text.WriteString(origin.String())
	}
	for _, line := range s.lines(origin.Backend) {
		fmt.Fprintln(&text, line)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Calls)) {
		if name != origin.Backend {
			fmt.Fprintf(&text, "\n# Calls on %s:\n# %s\n", name, strings.Join(s.lines(name), "\n# "))
		}
	}
	if s.Lost > 0 {
		fmt.Fprintln(&text, workload.UnrecordedLine(lostReason, s.Lost))
	}
	if isStream(path) {
		return os.WriteFile(path, []byte(text.String()), 0o666)
	}
	return fileio.Write(path, []byte(text.String()))
}

var lostReason = "the limit of " + humanize.Comma(tally.MaxRecords) + " distinct calls was reached"

func (s observed) lines(backend string) (lines []string) {
	if logged, ok := s.vendorLines[backend]; ok {
		return logged
	}
	calls := s.Calls[backend]
	for _, j := range calls.Jobs {
		lines = append(lines, workload.BenchLine(j))
	}
	for _, reason := range slices.Sorted(maps.Keys(calls.Others)) {
		lines = append(lines, workload.UnrecordedLine(reason, calls.Others[reason]))
	}
	return lines
}

// printUntunable lists the calls of a back end that cannot be tuned.
func (s observed) printUntunable(log *progress.Log, backend string) {
	others := s.Calls[backend].Others
	for _, reason := range slices.Sorted(maps.Keys(others)) {
		log.Printf("gemmtune: %s cannot be tuned: %s", count(others[reason], "call"), reason)
	}
	if s.Lost > 0 {
		log.Warnf("%s went uncounted, since %s", count(s.Lost, "call"), lostReason)
	}
}

// busiest is the back end that did the most work, or "".
func (s observed) busiest() (backend string) {
	most := -1.0
	for _, name := range slices.Sorted(maps.Keys(s.Calls)) {
		if _, flops := total(s.Calls[name].Jobs); flops > most {
			backend, most = name, flops
		}
	}
	return backend
}

func total(jobs []gemm.Job) (calls int64, flops float64) {
	for _, j := range jobs {
		calls += j.Calls
		flops += j.Weight()
	}
	return calls, flops
}

func count(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}

func describe(jobs []gemm.Job) string {
	calls, _ := total(jobs)
	return count(calls, "call") + " of " + count(int64(len(jobs)), "problem")
}
