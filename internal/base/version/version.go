// Package version says which gemmtune this is.
package version

import (
	"runtime/debug"
	"strings"
)

// fromGit is set by the Makefile, through the linker, to what packaging/version.sh prints.
var fromGit string

// String is the version without a leading v, as in 1.2.0 or, four commits later, 1.2.0+4.g7df30c2. A plain `go build`
// gives Go's own spelling of the commit, and "unknown" where Go did not see one.
func String() string {
	if fromGit != "" {
		return fromGit
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return "unknown"
}
