package backend

import "gemmtune/internal/gemm"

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
