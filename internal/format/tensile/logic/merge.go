package logic

import (
	"fmt"
	"strings"

	"gemmtune/internal/base/fault"
)

// Policy says which row stays where both files have a size.
type Policy string

// The policies.
const (
	// DefaultPolicy is FasterWins on arcturus and NewWins elsewhere.
	DefaultPolicy Policy = ""
	NewWins       Policy = "new wins"
	// FasterWins keeps the base's row on a tie.
	FasterWins Policy = "faster wins"
)

// ParsePolicy reads the value of Tensile's --force_merge.
func ParsePolicy(force string) (Policy, error) {
	switch strings.ToLower(force) {
	case "none":
		return DefaultPolicy, nil
	case "true", "1", "yes":
		return NewWins, nil
	case "false", "0", "no":
		return FasterWins, nil
	}
	return "", fault.Input("write true (the new row wins) or false (the faster row wins)")
}

// MergeOptions are the settings of a merge. The zero value is Tensile's default.
type MergeOptions struct {
	Policy Policy
	// NoTrim keeps leading dimensions, so that rows compete only if all eight numbers agree.
	NoTrim bool
	// KeepBaseSizes leaves the leading dimensions in base rows that stay, for a smaller diff. Rows compete as without it.
	KeepBaseSizes bool
	// SolutionTags gives a size a row for each mix of MFMA and required alpha, beta and C = D.
	SolutionTags bool
	// Peak, where set, declares the new logic to be in GFLOP/s. It is asked for the peak in GFLOP/s (of one
	// compute unit under the metric CUEfficiency) for each new file whose base holds efficiency.
	Peak func(tuned *File) (float64, error)

	// sameUnit skips the check of units, where both files are tuning output.
	sameUnit bool
}

// Outcome is what became of a new row.
type Outcome string

// The outcomes. After the first four the result has the row.
const (
	Added    Outcome = "added"
	Improved Outcome = "improved"
	// Forced replaced a row that was at least as fast.
	Forced Outcome = "forced"
	// Same was in the base already.
	Same Outcome = "already there"
	// Lost was no faster than the base.
	Lost Outcome = "not faster"
	// Folded lost to another new row for its size.
	Folded Outcome = "repeated"
)

// Change says what happened to one new row. Speeds are in the base's unit.
type Change struct {
	Size    Size
	Outcome Outcome
	// OtherSpeed is that of the row that this one was compared with, and 0 if it was Added.
	OtherSpeed, Speed float64
	// Solution is the name of the new row's solution.
	Solution string
}

// Merged says what merging one file into another did.
type Merged struct {
	// Policy is never DefaultPolicy.
	Policy  Policy
	Changes []Change
	// SolutionsAdded and SolutionsRemoved count kernels that the base gained and lost.
	SolutionsAdded, SolutionsRemoved int
	// Peak is what the new speeds were converted with, or 0.
	Peak     float64
	Warnings []string
}

// Count is the number of new rows with an outcome.
func (m Merged) Count(outcome Outcome) int {
	n := 0
	for _, c := range m.Changes {
		if c.Outcome == outcome {
			n++
		}
	}
	return n
}

func (m *Merged) warn(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}

// Merge adds the rows of tuned to f. After an error f is as it was.
func (f *File) Merge(tuned *File, opts MergeOptions) (Merged, error) {
	result := Merged{Policy: opts.Policy}
	if opts.Policy == DefaultPolicy {
		result.Policy = NewWins
		if f.Architecture == "gfx908" {
			result.Policy = FasterWins
		}
	}
	if f.Identity != tuned.Identity {
		return result, fault.Input("%s is for %s but %s is for %s; merge only logic of one architecture, problem type, metric and matching",
			f.Path, f.Identity, tuned.Path, tuned.Identity)
	}
	if err := tuned.needTable(); err != nil {
		if !tuned.differs(f.source.data) {
			return result, nil
		}
		return result, err
	}
	rows, err := inUnitOf(f, tuned, opts, &result)
	if err != nil {
		return result, err
	}
	newRanges := tuned.HasRangeLogic() && canonical(tuned.source.ranges) != canonical(f.source.ranges)
	newTiles := len(tuned.tiles) > 0 && tuned.differs(f.source.data)
	if newRanges || newTiles {
		result.warn("%s: only its table of sizes is merged; Tensile no longer reads range logic or tile selection", tuned.Path)
	}
	m := merger{base: f, tuned: tuned, opts: opts, result: &result, pool: newPool(f), tags: map[*Solution]tag{}}
	before := len(f.Solutions)
	m.run(rows)
	result.SolutionsAdded = len(f.Solutions) - before
	result.SolutionsRemoved = f.dropUnused()
	return result, nil
}
