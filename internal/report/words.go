package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

const (
	// minChange is the smallest difference from 1 that a ratio with two decimals shows.
	minChange = 0.005
	// absent stands for a measure that is not known.
	absent = "–"
)

// Verdict states the speed-up of the GEMMs in one sentence.
func (a analysis) Verdict() string {
	c := a.Headline
	switch {
	case len(c.Entries) == 0 && len(a.Wrong) > 0:
		return fmt.Sprintf("No speed-up can be stated: every problem timed against %s gave a wrong result.", c.Against)
	case len(c.Entries) == 0:
		return "No problem was timed, so there is no speed-up to state."
	case c.Default:
		return fmt.Sprintf("%s, as no vendor library was timed: %s.", c.outcome(), c.figures())
	}
	return fmt.Sprintf("%s: %s.", c.outcome(), c.figures())
}

// Alarm announces wrong results; it is empty if there are none.
func (a analysis) Alarm() string {
	if len(a.Wrong) == 0 {
		return ""
	}
	return fmt.Sprintf("WRONG RESULT for %s, left out of every figure. Do not use this library.", problems(len(a.Wrong)))
}

// FallbackSentence states the gain over the default solution where that is not the headline.
func (a analysis) FallbackSentence() string {
	if a.Headline.Default || len(a.fallback.Entries) == 0 {
		return ""
	}
	return fmt.Sprintf("Outside the headline is the gain on %s timed against %s, not %s: %s.",
		problems(len(a.fallback.Entries)), defaultSolution, a.vendor.Against, a.fallback.figures())
}

// Tally counts the problems by outcome.
func (a analysis) Tally() string {
	tuned := a.vendor.Tuned + a.fallback.Tuned
	kept := len(a.vendor.Entries) + len(a.fallback.Entries) - tuned
	tally := fmt.Sprintf("%s: %s tuned, %s left on the reference, %s skipped",
		problems(len(a.Entries)), count(tuned), count(kept), count(a.skipCount))
	if len(a.Wrong) > 0 {
		tally += fmt.Sprintf(", %s wrong", count(len(a.Wrong)))
	}
	return tally + "."
}

func (c comparison) outcome() string {
	overall := *cmp.Or(c.Weighted, c.Geomean)
	switch {
	case math.Abs(overall-1) < minChange || !slices.ContainsFunc(c.Entries, entry.changed):
	case overall < 1:
		return "Slower than " + c.Against
	case c.Tuned > 0: // Without a tuned kernel, a gain can only be noise.
		return "Faster than " + c.Against
	}
	return "No change from " + c.Against
}

func (c comparison) figures() string {
	return fmt.Sprintf("%s weighted by calls, %s geometric mean", ratio(c.Weighted), ratio(c.Geomean))
}

// Total gives the time of all the calls, before and after.
func (c comparison) Total() string {
	return fmt.Sprintf("%s before, %s after", duration(c.BeforeUS), duration(c.AfterUS))
}

// Interval is the 95% interval of the speed-up.
func (e entry) Interval() string {
	if e.SpeedupLow == nil {
		return absent
	}
	return fmt.Sprintf("%.2f–%.2f", *e.SpeedupLow, *e.SpeedupHigh)
}

func count(n int) string { return humanize.Comma(int64(n)) }

func problems(n int) string { return english.Plural(n, "problem", "") }

func ratio(x *float64) string {
	if x == nil {
		return absent
	}
	return fmt.Sprintf("%.2f×", *x)
}

func percent(share *float64) string {
	if share == nil {
		return absent
	}
	return fmt.Sprintf("%.0f%%", 100**share)
}

// amount prints a time or a rate to about three digits, and a large one in full.
func amount(x float64) string {
	size := math.Abs(x)
	switch {
	case size >= 99.95 || size == 0:
		return humanize.Commaf(math.Round(x))
	case size >= 9.995:
		return fmt.Sprintf("%.1f", x)
	case size >= 0.9995:
		return fmt.Sprintf("%.2f", x)
	}
	return fmt.Sprintf("%.3f", x)
}

func duration(us float64) string {
	size := math.Abs(us)
	switch {
	case size >= 1e10:
		return amount(us/3600e6) + " h"
	case size >= 999_500:
		return amount(us/1e6) + " s"
	case size >= 999.5:
		return amount(us/1e3) + " ms"
	}
	return amount(us) + " µs"
}

// oneLine replaces control characters with spaces, and invalid UTF-8 with U+FFFD.
func oneLine(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
}
