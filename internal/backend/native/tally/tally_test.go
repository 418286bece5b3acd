package tally

import (
	"encoding/binary"
	"strings"
	"testing"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

// A library of a later release may count calls under codes that this one lacks.
func TestUnknownCodesAreNotTuned(t *testing.T) {
	problem := testenv.Job(gemm.F32, "NT", 4, 3, 2).Problem
	for _, tc := range []struct {
		name, reason string
		change       func(*shim.Job)
	}{
		{"known", "", func(*shim.Job) {}},
		{"the next type", "type", func(j *shim.Job) { j.AType = int32(len(gemm.Types())) }},
		{"a negative type", "type", func(j *shim.Job) { j.ComputeType = -1 }},
		{"the next epilogue", "epilogue", func(j *shim.Job) { j.Epilogue = int32(len(gemm.Epilogues())) }},
		{"a math mode", "math mode", func(j *shim.Job) { j.MathMode = 99 }},
		{"a kind of batch", "batch", func(j *shim.Job) { j.BatchKind = 99 }},
		{"a transposition", "illegal", func(j *shim.Job) { j.TransB = 3 }},
		{"too large", "past the limit", func(j *shim.Job) { j.N, j.LDB = 1<<31, 1<<31 }},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := record{Count: 5, Kind: kindCall, Job: shim.JobOf("cuda", problem)}
			tc.change(&r.Job)
			data, err := binary.Append(nil, binary.NativeEndian, r)
			testenv.Must(t, err)
			if len(data) != recordBytes {
				t.Fatalf("a record has %d bytes", len(data))
			}
			tally := Tally{Calls: map[string]Calls{}}
			testenv.Must(t, tally.add(data))
			calls := tally.Calls["cuda"]
			if tc.reason == "" {
				if len(calls.Jobs) != 1 || calls.Jobs[0].Problem != problem || len(calls.Others) != 0 {
					t.Errorf("got %+v", calls)
				}
				return
			}
			if len(calls.Jobs) != 0 || len(calls.Others) != 1 {
				t.Errorf("got %+v", calls)
			}
			for reason, count := range calls.Others {
				if !strings.Contains(reason, tc.reason) || count != 5 {
					t.Errorf("%d calls with the reason %q", count, reason)
				}
			}
		})
	}
}
