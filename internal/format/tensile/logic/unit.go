package logic

import (
	"fmt"
	"math"

	"gemmtune/internal/base/fault"
)

// Unit is what a file's speeds are in. No file states it, so it is judged from the values.
type Unit string

// The units.
const (
	UnknownUnit Unit = "unknown"
	GFlops      Unit = "GFLOP/s"
	// Efficiency is percent of the device's peak.
	Efficiency Unit = "efficiency"
)

const (
	// A boosted clock can take efficiency a little past 100, but never past minGFlops.
	maxEfficiency = 110
	minGFlops     = 150
	// Any GPU exceeds maxEfficiency GFLOP/s on a problem with this many results and terms in each.
	largeResults, largeDepth = 256 * 256, 256
	// Tuning does not make one size this many times faster, but a change of unit does.
	unitGap = 10
)

// Unit infers the unit from the speeds. It is unknown where they are low and all sizes are small.
func (f *File) Unit() Unit {
	top := 0.0
	large := false
	for _, row := range f.Rows {
		top = max(top, row.measuredSpeed())
		if s := row.Size; len(s) >= 4 && row.measuredSpeed() > 0 {
			large = large || float64(s[0])*float64(s[1])*float64(s[2]) >= largeResults && s[3] >= largeDepth
		}
	}
	switch {
	case top > minGFlops || !f.byTensile() || f.Architecture == fallback:
		return GFlops
	case top <= maxEfficiency && large:
		return Efficiency
	}
	return UnknownUnit
}

// unitComparedTo settles an unknown unit by the sizes that the file shares with another.
func (f *File) unitComparedTo(other *File) Unit {
	if unit := f.Unit(); unit != UnknownUnit {
		return unit
	}
	speeds := map[string]float64{}
	for _, row := range f.Rows {
		if row.measuredSpeed() > maxEfficiency {
			return UnknownUnit
		}
		key := row.trimmed().key()
		speeds[key] = max(speeds[key], row.measuredSpeed())
	}
	for _, row := range other.Rows {
		if speed := speeds[row.trimmed().key()]; speed > 0 && row.measuredSpeed() > max(minGFlops, unitGap*speed) {
			return Efficiency
		}
	}
	return UnknownUnit
}

// asEfficiency turns speeds in GFLOP/s into percent of a peak in GFLOP/s, to three decimals.
func asEfficiency(f *File, peak float64) ([]Row, error) {
	if !(peak > 0) || math.IsInf(peak, 0) {
		return nil, fault.Input("%s: cannot convert to efficiency with a peak of %g GFLOP/s; give the device's clock and compute units", f.Path, peak)
	}
	rows := make([]Row, len(f.Rows))
	for i, row := range f.Rows {
		row.Speed = math.Round(row.Speed/peak*100_000) / 1000
		if row.measuredSpeed() > minGFlops {
			return nil, fault.Input("%s: %v ran at %g %% of a peak of %g GFLOP/s, so that peak is too low; check the device's clock and compute units",
				f.Path, row.Size, row.Speed, peak)
		}
		rows[i] = row
	}
	return rows, nil
}

// inUnitOf gives the rows of tuned in the unit of base.
func inUnitOf(base, tuned *File, opts MergeOptions, result *Merged) ([]Row, error) {
	baseUnit, tunedUnit := base.unitComparedTo(tuned), tuned.unitComparedTo(base)
	if opts.Peak != nil {
		tunedUnit = GFlops
	}
	switch {
	case opts.sameUnit || len(base.Rows) == 0 || len(tuned.Rows) == 0 || baseUnit == tunedUnit:
		return tuned.Rows, nil
	case baseUnit == UnknownUnit && tunedUnit == GFlops:
		result.warn("%s: its speeds are too low to tell GFLOP/s from efficiency; they were taken as GFLOP/s", base.Path)
		return tuned.Rows, nil
	case baseUnit == UnknownUnit || tunedUnit == UnknownUnit:
		if baseUnit == Efficiency {
			result.warn("%s: its speeds are too low to tell GFLOP/s from efficiency; they were taken as efficiency", tuned.Path)
		}
		return tuned.Rows, nil
	case opts.Peak != nil:
		peak, err := opts.Peak(tuned)
		if err != nil {
			return nil, fmt.Errorf("%s holds efficiency, so the peak of the device is needed: %w", base.Path, err)
		}
		result.Peak = peak
		return asEfficiency(tuned, peak)
	case opts.Policy == NewWins && !shareSize(base, tuned):
		result.warn("%s holds %s and %s holds %s; merged as forced, since they share no size, but the result mixes both units",
			base.Path, baseUnit, tuned.Path, tunedUnit)
		return tuned.Rows, nil
	}
	remedy := "merge the tuning output from before its conversion"
	if baseUnit == Efficiency {
		remedy = "give the device's peak in GFLOP/s with --peak, to convert the new speeds"
	}
	return nil, fault.Input("%s holds speeds as %s but %s as %s, and the two cannot be compared; %s", base.Path, baseUnit, tuned.Path, tunedUnit, remedy)
}

func shareSize(a, b *File) bool {
	sizes := map[string]bool{}
	for _, row := range a.Rows {
		sizes[row.trimmed().key()] = true
	}
	for _, row := range b.Rows {
		if sizes[row.trimmed().key()] {
			return true
		}
	}
	return false
}
