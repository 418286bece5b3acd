package shim

import (
	"context"

	"gemmtune/internal/base/cc"
)

// The variables that name a tally's file to the recorder and to libgemmtune.so, and a profile's file to the recorder.
const (
	ProfileVariable = "GEMMTUNE_PROFILE"
	RecordVariable  = "GEMMTUNE_RECORD"
	StatsVariable   = "GEMMTUNE_STATS"
)

// BLASHooks are the recorder's units for CBLAS and Fortran calls.
func BLASHooks() []cc.Unit { return []cc.Unit{unit("recorder.c"), unit("fallback.c"), unit("plain.c")} }

// BuildRecorder links units of hooks with what find.h, route.h, profile.h and tally.h declare. It returns the library's path in the cache.
func BuildRecorder(ctx context.Context, compiler cc.Compiler, hooks []cc.Unit) (string, error) {
	common := []cc.Unit{unit("find.c"), unit("route.c"), unit("vendor_blas.c"), unit("profile.c"), unit("tally.c", `-DVARIABLE="`+RecordVariable+`"`)}
	objects, err := compiler.Objects(ctx, append(common, hooks...))
	if err != nil {
		return "", err
	}
	// find.c knows the recorder by this name.
	name := "gemmtune-recorder-" + compiler.Key(objects...) + ".so"
	return compiler.Link(ctx, name, objects, append([]string{"-shared"}, LinkFlags...)...)
}
