package report

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/base/shell"
)

// The verdicts on a program.
const (
	Faster  = "faster"
	Slower  = "slower"
	Unclear = "unclear"
)

// Program is what `gemmtune try` measured.
type Program struct {
	Command []string `json:"command"`
	// Metric is the pattern that found each run's time in its output, or "" where the whole command was timed.
	Metric  string  `json:"metric,omitempty"`
	Verdict string  `json:"verdict"`
	Speedup float64 `json:"speedup"`
	// The interval is nil after a single pair.
	SpeedupLow   *float64 `json:"speedup_low"`
	SpeedupHigh  *float64 `json:"speedup_high"`
	Pairs        int      `json:"pairs"`
	PlainSeconds float64  `json:"plain_seconds"`
	TunedSeconds float64  `json:"tuned_seconds"`
	GEMMShare    *float64 `json:"gemm_share"`
	// Hits and Misses are the calls of one run.
	Hits   int64 `json:"hits"`
	Misses int64 `json:"misses"`
	// EntriesOff are the entries that made the program slower. The figures are without them, and SpeedupBefore with them.
	EntriesOff    []string `json:"entries_off,omitempty"`
	SpeedupBefore float64  `json:"speedup_with_all_entries,omitempty"`
	// OnBundle says that nothing keeps the result, so exec does not act on it.
	OnBundle bool `json:"-"`
}

// Recording is the run that a log was recorded from.
type Recording struct {
	Command     string  `json:"command"`
	WallSeconds float64 `json:"wall_seconds"`
	// GEMMShare is nil where the calls were not timed. Reports then estimate it from the reference's timings.
	GEMMShare *float64 `json:"gemm_share"`
}

// shownRunes bounds a command in a sentence.
const shownRunes = 120

func shownCommand(command string) string {
	if runes := []rune(oneLine(command)); len(runes) > shownRunes {
		return "`" + string(runes[:shownRunes]) + "…`"
	}
	return "`" + oneLine(command) + "`"
}

// verdictWords has what each verdict says about the program, and the advice that follows from it.
var verdictWords = map[string]struct{ outcome, advice string }{
	Faster:  {"is faster", "Deploy the library."},
	Slower:  {"is slower", "Do not deploy the library; `gemmtune exec` now runs programs without it."},
	Unclear: {"shows no clear change", "There is no measured reason to deploy the library."},
}

// widestShown is how far above the speed-up its interval may end. That of two noisy pairs can have 20 digits.
const widestShown = 100

// Sentence says how much faster the program is.
func (p Program) Sentence() string {
	outcome := verdictWords[p.Verdict].outcome
	figure := ratio(&p.Speedup)
	if p.SpeedupHigh != nil && *p.SpeedupHigh > widestShown*p.Speedup {
		figure += " (too few runs to bound it)"
	} else if p.SpeedupLow != nil && p.SpeedupHigh != nil {
		figure += fmt.Sprintf(" (%.2f to %.2f)", *p.SpeedupLow, *p.SpeedupHigh)
	}
	clock := "from start to exit"
	if p.Metric != "" {
		clock = "by its own clock"
	}
	return fmt.Sprintf("%s %s on the library: %s, from %s to %s, measured %s in %s of runs.", shownCommand(shell.Join(p.Command...)),
		outcome, figure, duration(p.PlainSeconds*1e6), duration(p.TunedSeconds*1e6), clock, english.Plural(p.Pairs, "pair", ""))
}

// Advice says whether to deploy the library.
func (p Program) Advice() string {
	advice := verdictWords[p.Verdict].advice
	switch {
	case p.OnBundle && p.Verdict == Slower:
		return "Do not run this program on the bundle."
	case len(p.EntriesOff) == 0:
		return advice
	case p.OnBundle:
		return fmt.Sprintf("%s With every entry on, the program ran at %s, so run it with GEMMTUNE_OFF=%s",
			advice, ratio(&p.SpeedupBefore), strings.Join(p.EntriesOff, ","))
	}
	return fmt.Sprintf("%s With every entry on, the program ran at %s, so `gemmtune exec` turns off %s; a bare LD_PRELOAD does not.",
		advice, ratio(&p.SpeedupBefore), oneLine(examples(p.EntriesOff)))
}
