package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gemmtune/internal/testenv"
)

// firstRelease is the commit of format version 1.
const firstRelease = "44dbd11"

// buildRelease builds gemmtune from a commit of this repository, once for each machine.
func buildRelease(t *testing.T, commit string) string {
	program := filepath.Join(testenv.Cache(), "gemmtune-"+commit)
	if _, err := os.Stat(program); err == nil {
		return program
	}
	if exec.CommandContext(t.Context(), "git", "cat-file", "-e", commit+"^{commit}").Run() != nil {
		t.Skipf("this checkout's history lacks %s", commit)
	}
	const script = `git -C ../.. archive "$1" | tar -x -C "$2" && go build -C "$2" -buildvcs=false -o "$3" ./cmd/gemmtune`
	if out, err := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", commit, t.TempDir(), program).CombinedOutput(); err != nil {
		t.Fatalf("cannot build %s: %v\n%s", commit, err, out)
	}
	return program
}

// TestWhatTheFirstReleaseStored has that release write the files itself, since results are keyed by the machine.
func TestWhatTheFirstReleaseStored(t *testing.T) {
	released := buildRelease(t, firstRelease)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "released"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("RELEASED", released)
			env.Setenv("CACHE", testenv.Cache())
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"narrow": narrow},
	})
}
