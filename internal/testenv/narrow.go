package testenv

import (
	"os"
	"path/filepath"
	"regexp"

	"gemmtune/internal/base/layout"
)

var forkParameters = regexp.MustCompile(`(?m)^( *)(- )?ForkParameters:.*\n(?: *- \w+: \[.*\n)+`)

// NarrowSpaces leaves two candidates in each config of a work folder. A search then ends by running out of them,
// so under a long budget its outcome does not depend on how busy the machine is.
func NarrowSpaces(work string) error {
	paths, err := filepath.Glob(filepath.Join(layout.Work(work).Configs(), "*.yaml"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		const few = "${1}${2}ForkParameters: [{Form: [baked, outer]}, {VectorBits: [128]}, {ThreadTile: [[2, 4]]}, {Split: [none]}]\n"
		if err := os.WriteFile(path, forkParameters.ReplaceAll(text, []byte(few)), 0o666); err != nil {
			return err
		}
	}
	return nil
}
