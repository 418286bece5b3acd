package provision

import (
	"fmt"
	"path/filepath"

	"gemmtune/internal/base/shell"
	"gemmtune/internal/format/workload"
	"gemmtune/pipeline"
)

// printNotes warns of the first few notes, or under --verbose of all.
func printNotes(run *pipeline.Run, notes []string) {
	const briefNotes = 3
	for i, note := range notes {
		if i == briefNotes && len(notes) > briefNotes+1 && !run.Settings.Verbose {
			run.Log.Warnf("the log has %d more notes, which the reports list", len(notes)-i)
			return
		}
		run.Log.Warnf("%s", note)
	}
}

// notes tells in a few lines what the log held besides the problems.
func notes(log workload.Workload, logPath string) []string {
	const listed = 10
	var firsts []workload.Skipped
	lines := map[string]int64{}
	for _, s := range log.Skipped {
		if _, seen := lines[s.Reason]; !seen {
			firsts = append(firsts, s)
		}
		lines[s.Reason] += s.Count
	}
	notes := append([]string{}, log.Notes...)
	for _, s := range firsts[:min(len(firsts), listed)] {
		note := fmt.Sprintf("%s:%d is not tuned: %s", filepath.Base(s.File), s.Line, s.Reason)
		if n := lines[s.Reason]; n > 1 {
			note += fmt.Sprintf(" (%d such lines)", n)
		}
		notes = append(notes, note)
	}
	if len(firsts) > listed {
		notes = append(notes, fmt.Sprintf("more lines are not tuned, for %d other reasons; `gemmtune sizes %s` lists them",
			len(firsts)-listed, shell.Path(logPath)))
	}
	for _, f := range log.Filtered {
		notes = append(notes, f.String())
	}
	return notes
}
