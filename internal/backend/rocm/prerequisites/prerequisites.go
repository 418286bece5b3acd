// Package prerequisites finds out what Tensile and AMD's benchmark programs lack on this machine, and installs it.
package prerequisites

import (
	"cmp"
	"context"
	"fmt"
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

// table is configs/rocm/prerequisites.yaml, which explains the fields.
type table struct {
	Managers      []manager
	Prerequisites []prerequisite
}

type manager struct {
	Program string
	Install []string
}

type prerequisite struct {
	Program, Module, Package string
	Method                   string
	Headers                  []string
	ROCm                     bool
	Except                   map[string]string
}

func (p prerequisite) String() string {
	switch {
	case p.Module != "":
		return "Python's " + p.Module
	case p.Program != "":
		return p.Program
	}
	return p.Headers[0]
}

func (p prerequisite) installed(ctx context.Context) bool {
	if p.Program != "" {
		return child.Find(p.Program) != ""
	}
	if p.Module != "" {
		_, err := child.Command{Args: []string{"python3", "-c", "import " + p.Module}, Limit: time.Minute}.Output(ctx)
		return err == nil
	}
	dirs := append(filepath.SplitList(os.Getenv("CPATH")), "/usr/include", "/usr/local/include")
	for _, root := range child.Roots() {
		dirs = append(dirs, filepath.Join(root, "include"), filepath.Join(root, "lib", "llvm", "include"))
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return slices.ContainsFunc(p.Headers, func(header string) bool {
			found, _ := filepath.Glob(filepath.Join(dir, header))
			return len(found) > 0
		})
	})
}

// Install shows the commands that install what a method lacks, and runs them unless dry. It does not look for the
// programs in have.
func Install(ctx context.Context, log *progress.Log, dry bool, method string, have ...string) error {
	var all table
	if err := yaml.Unmarshal(configs.ROCmPrerequisites, &all); err != nil {
		return err
	}
	notInstalled := func(list []prerequisite) []prerequisite {
		return slices.DeleteFunc(slices.Clone(list), func(p prerequisite) bool { return slices.Contains(have, p.Program) || p.installed(ctx) })
	}
	missing := notInstalled(slices.DeleteFunc(all.Prerequisites, func(p prerequisite) bool { return cmp.Or(p.Method, method) != method }))
	if len(missing) == 0 || ctx.Err() != nil {
		log.Printf("dependencies: all are installed")
		return ctx.Err()
	}
	log.Printf("dependencies: missing are %s", names(missing))
	at := slices.IndexFunc(all.Managers, func(m manager) bool { return child.First(m.Program) != "" })
	if at < 0 {
		return fmt.Errorf("there is no apt-get, dnf or zypper to install with; install %s yourself", names(missing))
	}
	// ROCm's packages get their own command, since a manager installs nothing if it does not know one package.
	for _, rocm := range []bool{false, true} {
		if err := all.Managers[at].install(ctx, log, missing, rocm, dry); err != nil {
			return err
		}
	}
	if left := notInstalled(missing); !dry && len(left) > 0 {
		log.Warnf("the packages are installed, but these are still not found: %s; check PATH, ROCM_PATH and which python3 runs", names(left))
	}
	return nil
}

func (m manager) install(ctx context.Context, log *progress.Log, missing []prerequisite, rocm, dry bool) error {
	var packages []string
	for _, p := range missing {
		if name := cmp.Or(p.Except[m.Program], p.Package); p.ROCm == rocm && !slices.Contains(packages, name) {
			packages = append(packages, name)
		}
	}
	if len(packages) == 0 {
		return nil
	}
	args := slices.Concat([]string{m.Program}, m.Install, packages)
	if os.Geteuid() != 0 {
		args = slices.Insert(args, 0, "sudo")
	}
	log.Printf("dependencies: %s", child.Command{Args: args})
	if dry {
		return nil
	}
	// It stays on the terminal, where sudo asks for a password, and is never killed halfway through a package.
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		remedy := "update its package lists"
		if rocm {
			remedy = "add AMD's ROCm repository to it"
		}
		return cmp.Or(ctx.Err(), fmt.Errorf("%s failed (%w); %s, or install %s yourself", m.Program, err, remedy, strings.Join(packages, ", ")))
	}
	return nil
}

func names(list []prerequisite) string {
	var all []string
	for _, p := range list {
		all = append(all, p.String())
	}
	return strings.Join(all, ", ")
}
