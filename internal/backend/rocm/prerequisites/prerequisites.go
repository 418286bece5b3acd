// Package prerequisites finds out what Tensile and rocblas-bench lack on this machine, and installs it.
package prerequisites

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"gemmtune/configs"
	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/base/progress"
)

// list is configs/rocm/needs.yaml, which explains the fields.
type list struct {
	Managers []manager `yaml:"managers"`
	Needs    []need    `yaml:"needs"`
}

type manager struct {
	Program string   `yaml:"program"`
	Install []string `yaml:"install"`
}

type need struct {
	Program  string            `yaml:"program"`
	Module   string            `yaml:"module"`
	Headers  []string          `yaml:"headers"`
	ROCm     bool              `yaml:"rocm"`
	Packages map[string]string `yaml:"packages"`
}

func (n need) String() string {
	switch {
	case n.Module != "":
		return "Python's " + n.Module
	case n.Program != "":
		return n.Program
	}
	return n.Headers[0]
}

func (n need) met(ctx context.Context) bool {
	if n.Program != "" {
		return child.Find(n.Program) != ""
	}
	if n.Module != "" {
		_, err := child.Command{Args: []string{"python3", "-c", "import " + n.Module}, Limit: time.Minute}.Output(ctx)
		return err == nil
	}
	dirs := append(filepath.SplitList(os.Getenv("CPATH")), "/usr/include", "/usr/local/include")
	for _, root := range child.Roots() {
		dirs = append(dirs, filepath.Join(root, "include"), filepath.Join(root, "lib", "llvm", "include"))
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return slices.ContainsFunc(n.Headers, func(header string) bool {
			found, _ := fs.Glob(os.DirFS(dir), header)
			return len(found) > 0
		})
	})
}

// Install shows the commands that install what is missing, and runs them unless dry. It does not look for the
// programs in have.
func Install(ctx context.Context, log *progress.Log, dry bool, have ...string) error {
	var all list
	if err := yaml.Unmarshal(configs.ROCmNeeds, &all); err != nil {
		return err
	}
	unmet := func(needs []need) []need {
		return slices.DeleteFunc(slices.Clone(needs), func(n need) bool { return slices.Contains(have, n.Program) || n.met(ctx) })
	}
	missing := unmet(all.Needs)
	if len(missing) == 0 || ctx.Err() != nil {
		log.Printf("dependencies: all are installed")
		return ctx.Err()
	}
	log.Printf("dependencies: missing are %s", names(missing))
	at := slices.IndexFunc(all.Managers, func(m manager) bool { return child.First(m.Program) != "" })
	if at < 0 {
		return fmt.Errorf("there is no apt-get, dnf or zypper to install with; install %s yourself", names(missing))
	}
	// ROCm's packages go apart, since one that the manager does not know makes it install none.
	for _, rocm := range []bool{false, true} {
		if err := all.Managers[at].install(ctx, log, missing, rocm, dry); err != nil {
			return err
		}
	}
	if left := unmet(missing); !dry && len(left) > 0 {
		log.Warnf("the packages are installed, but these are still not found: %s; check PATH, ROCM_PATH and which python3 runs", names(left))
	}
	return nil
}

func (m manager) install(ctx context.Context, log *progress.Log, missing []need, rocm, dry bool) error {
	var packages []string
	for _, n := range missing {
		if n.ROCm == rocm {
			packages = append(packages, n.Packages[m.Program])
		}
	}
	if len(packages) == 0 {
		return nil
	}
	args := slices.Concat([]string{m.Program}, m.Install, packages)
	if os.Geteuid() != 0 {
		args = slices.Insert(args, 0, "sudo")
	}
	if log.Printf("dependencies: %s", child.Command{Args: args}); dry {
		return nil
	}
	// It stays on the terminal, where sudo asks for a password, and is never killed halfway through a package.
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		remedy := map[bool]string{false: "update its package lists", true: "add AMD's ROCm repository to it"}[rocm]
		return cmp.Or(ctx.Err(), fmt.Errorf("%s failed (%w); %s, or install %s yourself", m.Program, err, remedy, strings.Join(packages, ", ")))
	}
	return nil
}

func names(needs []need) string {
	var all []string
	for _, n := range needs {
		all = append(all, n.String())
	}
	return strings.Join(all, ", ")
}
