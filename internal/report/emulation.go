package report

import (
	"fmt"
	"slices"

	"gemmtune/internal/gemm"
)

const (
	emulatedErrorKey = "emulated_f32_error"
	asError          = "0.00E+00"
)

var emulationColumns = []column{
	{emulatedErrorKey, "Error of emulated f32", 14, asError, func(e *entry) cell {
		if e.Emulation == nil {
			return cell{}
		}
		return number(&e.Emulation.Error)
	}},
	{"reference_error", "Error of the reference", 14, asError, func(e *entry) cell {
		if e.Emulation == nil {
			return cell{}
		}
		return number(&e.Emulation.Reference)
	}},
}

// worstEmulation is zero where no kernel emulates.
func (a analysis) worstEmulation() (worst gemm.EmulationErrors) {
	for _, e := range slices.Concat(a.Entries, a.allBetween) {
		if e.Emulation != nil {
			worst = worst.Worse(*e.Emulation)
		}
	}
	return worst
}

// EmulationSentence says what --emulate-f32 did, or suggests it where most of the time would gain. It is "" otherwise.
func (a analysis) EmulationSentence() string {
	var emulated int
	var all, suited float64
	for _, e := range a.Entries {
		all += e.programSeconds()
		if e.SuitsEmulation {
			suited += e.programSeconds()
		}
		if e.Emulation != nil {
			emulated++
		}
	}
	worst := a.worstEmulation()
	switch {
	case worst.Data != "":
		where := problems(emulated)
		if emulated == 0 {
			where = "sizes that the log does not hold"
		}
		return fmt.Sprintf("With --emulate-f32, f32 is built from narrower pieces for %s. Where its error comes nearest to the reference's, it is %s.", where, oneLine(worst.String()))
	case a.emulateF32:
		return "--emulate-f32 was given, but no kernel that builds f32 from narrower pieces won a problem of this log."
	case suited > all/2:
		return fmt.Sprintf("Large f32 products take %s of the GEMM time. Try --emulate-f32, which lets them run on the tensor cores where the error is no larger than the reference's.",
			percent(new(suited/all)))
	}
	return ""
}
