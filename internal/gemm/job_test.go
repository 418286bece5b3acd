package gemm

import (
	"encoding/json"
	"math"
	"slices"
	"testing"
)

func TestScalarJSON(t *testing.T) {
	data, err := json.Marshal([]Scalar{-1.5, Scalar(math.NaN()), Scalar(math.Inf(1))})
	if err != nil || string(data) != "[-1.5,null,null]" {
		t.Fatalf("got %s, %v", data, err)
	}
	var back []Scalar
	if err := json.Unmarshal(data, &back); err != nil || back[0] != -1.5 || back[1].Finite() {
		t.Errorf("got %v, %v", back, err)
	}
}

func TestTimingScalarsKeepTheClass(t *testing.T) {
	nan := Scalar(math.NaN())
	for _, tc := range []struct {
		alpha, beta, betaImag Scalar
		class                 BetaClass
		want                  [2]float64
	}{
		{-1, 0, 0, BetaZero, [2]float64{-1, 0}},
		{0, 1, 0, BetaOne, [2]float64{1, 1}},
		{2, 3, 0, BetaOther, [2]float64{2, 3}},
		{nan, nan, 0, BetaOther, [2]float64{1, 0.5}},
		{1, 0, 2, BetaOther, [2]float64{1, 0.5}},
	} {
		j := Job{Alpha: tc.alpha, Beta: tc.beta, BetaImag: tc.betaImag}
		j.BetaClass = ClassOf(j.Beta, j.BetaImag)
		if alpha, beta := j.TimingScalars(); j.BetaClass != tc.class || [2]float64{alpha, beta} != tc.want {
			t.Errorf("%+v: class %s, scalars %g and %g", tc, j.BetaClass, alpha, beta)
		}
	}
}

func TestSum(t *testing.T) {
	nn, nt, batch := small(F32, NoTrans, NoTrans, 1), small(F32, NoTrans, Trans, 1), small(F32, NoTrans, NoTrans, 2)
	got := Sum([]Job{{Problem: nt, Calls: 5}, {Problem: nn, Alpha: 2, Calls: 2}, {Problem: nn, Alpha: 3, Calls: 3},
		{Problem: batch, Calls: math.MaxInt64}, {Problem: batch, Calls: 9}})
	want := []Job{{Problem: batch, Calls: math.MaxInt64}, {Problem: nn, Alpha: 2, Calls: 5}, {Problem: nt, Calls: 5}}
	if !slices.Equal(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
