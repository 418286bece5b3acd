package backend

import (
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

// Emulator is a Backend that can build f32 products from narrower pieces, as --emulate-f32 allows.
type Emulator interface {
	// Emulating reports whether the flag is given, and the device has such kernels.
	Emulating() bool
	// GainsFromEmulation reports whether such a kernel is likely to win a problem on this device, flag or no flag.
	GainsFromEmulation(gemm.Problem) bool
	ContentsLister
}

// ContentsLister tells what the built library serves.
type ContentsLister interface {
	LibraryContents() (Contents, error)
}

// Emulating reports whether --emulate-f32 is in effect.
func Emulating(b Backend) bool {
	e, ok := b.(Emulator)
	return ok && e.Emulating()
}

// CheckEmulation refuses a library that was built under --emulate-f32, once the folder's last run no longer asks for that.
func (m Manifest) CheckEmulation(work layout.Work, asked bool) error {
	if m.EmulateF32 && !asked {
		return fault.Input("the library of %s was built with --emulate-f32, and the last run was without it; `%s` builds one that does not emulate",
			work, work.RunCommand())
	}
	return nil
}
