package main

import (
	"github.com/rogpeppe/go-internal/testscript"

	"gemmtune/internal/testenv"
)

// narrow is the script command `narrow WORKING_DIR LOG_PATH`: it provisions a folder, and narrows its spaces.
func narrow(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("gemmtune", args[0], args[1], "--until", "provision", "--backend", "cpu"))
	ts.Check(testenv.NarrowSpaces(ts.MkAbs(args[0])))
}
