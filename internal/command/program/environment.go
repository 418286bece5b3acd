package program

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/shell"
)

// Variable is one change to a program's environment.
type Variable struct {
	Name, Value string
	// Prepend puts the value at the head of a list that the variable may already hold.
	Prepend bool
	// Unset takes the variable out.
	Unset bool
}

// Environment is the changes that a program is run with.
type Environment []Variable

// assignments reads NAME=VALUE pairs. A bare NAME takes the variable out.
func assignments(pairs []string) (env Environment) {
	for _, pair := range pairs {
		name, value, assigned := strings.Cut(pair, "=")
		env = append(env, Variable{Name: name, Value: value, Unset: !assigned})
	}
	return env
}

// preload loads a library before all others.
func preload(path string) (Environment, error) {
	// The loader splits LD_PRELOAD at blanks and colons, and LD_LIBRARY_PATH at colons and semicolons. Neither has an escape.
	switch {
	case !strings.ContainsAny(path, " :"):
		return Environment{{Name: "LD_PRELOAD", Value: path, Prepend: true}}, nil
	case !strings.ContainsAny(path, ":;"):
		return Environment{
			{Name: "LD_LIBRARY_PATH", Value: filepath.Dir(path), Prepend: true},
			{Name: "LD_PRELOAD", Value: filepath.Base(path), Prepend: true},
		}, nil
	}
	return nil, fault.Input("the loader cannot preload %s, because of the colon or semicolon in its path; use another folder", path)
}

// applied is our own environment with the changes.
func (e Environment) applied() []string {
	all := os.Environ()
	for _, v := range e {
		sameName := func(pair string) bool { return strings.HasPrefix(pair, v.Name+"=") }
		if at := slices.IndexFunc(all, sameName); v.Prepend && at >= 0 && all[at] != v.Name+"=" {
			v.Value += ":" + strings.TrimPrefix(all[at], v.Name+"=")
		}
		all = slices.DeleteFunc(all, sameName)
		if !v.Unset {
			all = append(all, v.Name+"="+v.Value)
		}
	}
	return all
}

// Script is the changes as lines for a POSIX shell.
func (e Environment) Script() string {
	var out strings.Builder
	for _, v := range e {
		fmt.Fprintf(&out, "export %s=%s", v.Name, shell.Join(v.Value))
		if v.Prepend {
			fmt.Fprintf(&out, `"${%[1]s:+:$%[1]s}"`, v.Name)
		}
		out.WriteByte('\n')
	}
	return out.String()
}
