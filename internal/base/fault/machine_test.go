package fault

import (
	"errors"
	"testing"
)

func TestMachineFailure(t *testing.T) {
	for _, tc := range []struct {
		output            string
		machine, noMemory bool
	}{
		{"k.c: Assembler messages:\nFatal error: can't write 512 bytes to section .text: 'No space left on device'\n", true, false},
		{"/usr/bin/ld: final link failed: Disk quota exceeded", true, false},
		{"gcc: fatal error: Killed signal terminated program cc1", true, true},
		{"cc1: out of memory allocating 65536 bytes after a total of 0 bytes", true, true},
		{"virtual memory exhausted: Cannot allocate memory", true, true},
		{"signal: killed", true, true},
		{"hipErrorOutOfMemory", true, true},
		{"k.c:12:3: error: 'asm' operand has impossible constraints", false, false},
		{"signal: segmentation fault", false, false},
	} {
		err := MachineFailure(tc.output)
		if (err != nil) != tc.machine || errors.Is(err, ErrNoMemory) != tc.noMemory {
			t.Errorf("%q gave %v", tc.output, err)
		}
	}
}
