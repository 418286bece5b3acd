package rocblasbench

import (
	"fmt"
	"slices"
	"strings"
)

// FromMonorepo reports whether the version is one that AMD builds from ROCm/rocm-libraries: 5.1, of ROCm 7.1, or later.
func (p Program) FromMonorepo() bool {
	var major, minor int
	_, _ = fmt.Sscanf(p.Version, "%d.%d", &major, &minor) // An unknown version stays 0.0.
	return slices.Compare([]int{major, minor}, []int{5, 1}) >= 0
}

// BuildCommit is the commit that was checked out for the build, and may be abbreviated. In the monorepo RocBLASCommit is
// only the last that changed rocBLAS's folder, and the Tensile beside it may have changed since.
func (p Program) BuildCommit() string {
	if inVersion := submatch(versionCommit, p.Version); p.FromMonorepo() && !strings.HasPrefix(p.RocBLASCommit, inVersion) {
		return inVersion
	}
	return p.RocBLASCommit
}
