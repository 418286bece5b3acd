package backend

import (
	"fmt"
	"os"
	"strings"
)

// NoReference as the reference compares with gemmtune's default solution, whatever the machine has.
const NoReference = "none"

// NamesFile reports whether a reference is a path, not a name for the dynamic loader to look up.
func NamesFile(reference string) bool {
	_, err := os.Stat(reference)
	return reference != NoReference && (err == nil || strings.Contains(reference, "/"))
}

// Why the library that a log names is not the reference. A log's word alone must load no code.
const (
	NotRecordedHere = "it was not recorded here; name it with --reference if you trust it"
	AnotherNamed    = "--reference names another"
)

// NotProgramsLibrary is the doubt about a reference that stands in for the recorded program's library.
func NotProgramsLibrary(programs, reference, why string) string {
	return fmt.Sprintf("The program's own BLAS is not the reference: it calls %s, and %s stands in for that (%s).", programs, reference, why)
}
