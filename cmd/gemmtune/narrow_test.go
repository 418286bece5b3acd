package main

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"

	"gemmtune/internal/layout"
)

var forkParameters = regexp.MustCompile(`(?m)^( *)(- )?ForkParameters:.*\n(?: *- \w+: \[.*\n)+`)

// narrowSpaces leaves two candidates in each config of a work folder. A search then ends by running out of them,
// so under a long budget its outcome does not depend on how busy the machine is.
func narrowSpaces(work string) error {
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

// narrow is the script command `narrow WORKING_DIR LOG_PATH`: it provisions a folder, and narrows its spaces.
func narrow(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("gemmtune", args[0], args[1], "--until", "provision", "--backend", "cpu"))
	ts.Check(narrowSpaces(ts.MkAbs(args[0])))
}
