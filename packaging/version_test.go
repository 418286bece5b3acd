// Package packaging_test tests the scripts of `make dist`.
package packaging_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func TestTheVersionFollowsGit(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "packaging"), os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	const commit = "git -c user.name=test -c user.email=test@example.org commit -q --allow-empty -m step"
	for _, step := range []struct{ commands, want string }{
		{"true", `0\.0\.0\+unknown`},
		{"git init -q && git add . && " + commit, `0\.0\.0\+1\.g\w+`},
		{"git tag v1.2.0-rc1", `1\.2\.0~rc1`},
		{commit + " && git tag v1.2.0", `1\.2\.0`},
		{commit + " && git tag nightly", `1\.2\.0\+1\.g\w+`},
		{"echo >>packaging/control", `1\.2\.0\+1\.g\w+\.dirty`},
	} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", step.commands+" && packaging/version.sh")
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		out, err := cmd.CombinedOutput()
		if err != nil || !regexp.MustCompile(`\A`+step.want+`\n\z`).Match(out) {
			t.Fatalf("after %s: got %q, %v; want %s", step.commands, out, err, step.want)
		}
	}
}
