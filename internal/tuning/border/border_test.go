package border

import (
	"errors"
	"testing"

	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/measure"
)

func interval(speedup float64) measure.Interval {
	return measure.Interval{Median: speedup, Low: 0.99 * speedup, High: 1.01 * speedup}
}

func TestFind(t *testing.T) {
	type sizes = gemm.Sizes
	centre := sizes{1000, 8, 200}
	whole := gemm.Bounds{Low: sizes{500, 4, 100}, High: sizes{2000, 16, 400}}
	for _, tc := range []struct {
		name  string
		loses func(s sizes, alignedLD bool) bool
		want  gemm.Bounds
	}{
		{"a kernel that wins everywhere", func(sizes, bool) bool { return false }, whole},
		{"one that loses on aligned columns", func(_ sizes, aligned bool) bool { return aligned }, gemm.Bounds{Low: whole.Low, High: whole.High, NoAlignedLD: true}},
		{"one border moves alone", func(s sizes, _ bool) bool { return s[1] > 13 }, gemm.Bounds{Low: whole.Low, High: sizes{2000, 12, 400}}},
		{"a size that cannot vary", func(s sizes, _ bool) bool { return s[1] != 8 }, gemm.Bounds{Low: sizes{500, 8, 100}, High: sizes{2000, 8, 400}}},
		{"a loss only where all are small", func(s sizes, _ bool) bool { return volumeOf(s) < 250e3 }, gemm.Bounds{Low: sizes{667, 4, 100}, High: whole.High}},
		{"a loss just below a switch", func(s sizes, _ bool) bool { return volumeOf(s) <= 1e6 && volumeOf(s) > 0.9e6 }, gemm.Bounds{Low: sizes{1000, 8, 134}, High: whole.High}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, found, err := Find(centre, []float64{1e6}, func(s sizes, aligned bool) (measure.Interval, error) {
				if !whole.Contains(s) {
					t.Errorf("%v is probed, outside the default bounds", s)
				}
				if tc.loses(s, aligned) {
					return interval(0.9), nil
				}
				return interval(2), nil
			})
			if got != tc.want || !found || err != nil {
				t.Errorf("got %+v, %t, %v; want %+v", got, found, err, tc.want)
			}
		})
	}
}

func TestNoRegionAfterALossAtTheCentreOrAnError(t *testing.T) {
	if _, found, err := Find(gemm.Sizes{9, 9, 9}, nil, func(gemm.Sizes, bool) (measure.Interval, error) { return interval(1), nil }); found || err != nil {
		t.Errorf("a tie gave %t, %v", found, err)
	}
	wrong, probes := errors.New("wrong"), 0
	_, found, err := Find(gemm.Sizes{9, 9, 9}, nil, func(gemm.Sizes, bool) (measure.Interval, error) {
		probes++
		if probes == 4 {
			return measure.Interval{}, wrong
		}
		return interval(2), nil
	})
	if found || !errors.Is(err, wrong) || probes != 4 {
		t.Errorf("an error gave %t, %v after %d probes", found, err, probes)
	}
}

func TestALargeProblemThatWinsEverywhereTakesSixProbes(t *testing.T) {
	centre, volume, probes := gemm.Sizes{2000, 2000, 2000}, 0.0, 0
	_, found, _ := Find(centre, nil, func(s gemm.Sizes, _ bool) (measure.Interval, error) {
		probes++
		volume += volumeOf(s) / volumeOf(centre)
		return interval(2), nil
	})
	if !found || probes != 6 || volume > 8.2 {
		t.Errorf("found is %t after %d probes of %.1f times the centre's work", found, probes, volume)
	}
}
