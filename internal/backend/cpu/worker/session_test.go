package worker

import (
	"errors"
	"strings"
	"testing"
	"time"

	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/search"
)

func TestTheWorkerRefusesWhatItDoesNotKnow(t *testing.T) {
	program, err := Build(t.Context(), testenv.Compiler(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		name              string
		dtype             gemm.DType
		epilogue, command string
		// isFailure says that it costs only the problem.
		isFailure bool
		reason    string
	}{
		{"a type of the table", gemm.F8, "", "run kernel=reference", true, "types"},
		{"a type outside the table", "f4_r", "", "run kernel=reference", true, "types"},
		{"a routine that the reference lacks", gemm.C32, "", "run kernel=reference", true, "no cgemm_"},
		{"an epilogue of the table", gemm.F32, gemm.EpilogueBias, "run kernel=reference", true, "epilogue"},
		{"an epilogue outside the table", gemm.F32, "swish", "run kernel=reference", true, "epilogue"},
		{"a command", gemm.F32, "", "runs kernel=reference", false, "no command runs"},
		{"a kind of kernel", gemm.F32, "", "run kernel=other", false, "does not know other"},
		{"a missing field", gemm.F32, "", "run", false, "no field kernel"},
	} {
		job := testenv.Job(tc.dtype, "NN", 4, 4, 4)
		job.Epilogue = tc.epilogue
		s := NewSession(Setup{Command: []string{program}, Threads: 1, Limit: time.Minute}, job)
		_, err := s.Ask(t.Context(), time.Minute, tc.command)
		s.Close()
		if err == nil || !strings.Contains(err.Error(), tc.reason) || errors.As(err, new(*search.Failure)) != tc.isFailure {
			t.Errorf("%s: got %v, want %q", tc.name, err, tc.reason)
		}
	}
}
