package registry

import (
	"testing"

	"gemmtune/internal/backend"
)

func TestEveryDriverSaysHowProgramsReachItsLibrary(t *testing.T) {
	for _, d := range All() {
		_, preloaded := d.(backend.Preloaded)
		_, vendorLoaded := d.(backend.VendorLoaded)
		if preloaded == vendorLoaded {
			t.Errorf("%s must be either Preloaded or VendorLoaded", d.Name())
		}
		if found, err := Find(d.Name()); err != nil || found != d {
			t.Errorf("Find(%q) = %v, %v", d.Name(), found, err)
		}
	}
}
