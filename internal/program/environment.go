package program

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"gemmtune/internal/fault"
)

// Variable is one change to a program's environment.
type Variable struct {
	Name, Value string
	// Prepend puts the value at the head of a list that the variable may already hold.
	Prepend bool
}

// Environment is the changes that a program is run with.
type Environment []Variable

// preload loads a library before all others.
func preload(path string) (Environment, error) {
	// The loader splits LD_PRELOAD at blanks and colons, and LD_LIBRARY_PATH at colons and semicolons. Neither has an escape.
	switch {
	case !strings.ContainsAny(path, " :"):
		return Environment{{"LD_PRELOAD", path, true}}, nil
	case !strings.ContainsAny(path, ":;"):
		return Environment{{"LD_LIBRARY_PATH", filepath.Dir(path), true}, {"LD_PRELOAD", filepath.Base(path), true}}, nil
	}
	return nil, fault.Input("the loader cannot preload %s, because of the colon or semicolon in its path; use another folder", path)
}

// applied is our own environment with the changes.
func (e Environment) applied() []string {
	all := os.Environ()
	for _, v := range e {
		if old := os.Getenv(v.Name); v.Prepend && old != "" {
			v.Value += ":" + old
		}
		all = slices.DeleteFunc(all, func(pair string) bool { return strings.HasPrefix(pair, v.Name+"=") })
		all = append(all, v.Name+"="+v.Value)
	}
	return all
}

// Script is the changes as lines for a POSIX shell.
func (e Environment) Script() string {
	var out strings.Builder
	for _, v := range e {
		fmt.Fprintf(&out, "export %s=%s", v.Name, shellescape.Quote(v.Value))
		if v.Prepend {
			fmt.Fprintf(&out, `"${%[1]s:+:$%[1]s}"`, v.Name)
		}
		out.WriteByte('\n')
	}
	return out.String()
}
