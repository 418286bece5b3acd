package fault

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// ErrNoMemory marks work that failed for lack of memory. It may succeed later, so it is never stored as a result.
var ErrNoMemory = errors.New("out of memory")

var (
	// The kernel's last resort is SIGKILL, which gcc, clang, shells and Go each report in their own words.
	noMemory = regexp.MustCompile(`(?im)^.*(out ?of ?memory|cannot allocate memory|memory exhausted|bad_alloc|MemoryError|status_memory_error|` +
		`failed to map segment|(^| )killed( |$)).*$`)
	noResource = regexp.MustCompile(`(?im)^.*(no space left on device|disk quota exceeded|file too large|file size limit exceeded|` +
		`read-only file system|input/output error|stale file handle|too many open files|resource temporarily unavailable).*$`)
)

// MachineFailure gives the line of a program's output that blames the machine, such as a full disk, or nil.
// The program must have run in the C locale.
func MachineFailure(output string) error {
	if line := noResource.FindString(output); line != "" {
		return errors.New(strings.TrimSpace(line))
	}
	if line := noMemory.FindString(output); line != "" {
		return fmt.Errorf("%w (%s)", ErrNoMemory, strings.TrimSpace(line))
	}
	return nil
}
