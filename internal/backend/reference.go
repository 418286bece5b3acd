package backend

import (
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
