// Package choose picks a back end and opens it. It is the only package that knows them by name.
package choose

import (
	"context"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu"
	"gemmtune/internal/fault"
)

// Auto leaves the choice to Name.
const Auto = "auto"

// Name settles the back end, and says why. kept is the one that the work folder has, or "".
func Name(asked, kept string) (name, reason string, err error) {
	switch {
	case asked != Auto && kept != "" && asked != kept:
		return "", "", fault.Input("the work folder belongs to the %s back end; use another folder for --backend %s", kept, asked)
	case asked != Auto:
		return asked, "asked for with --backend", nil
	case kept != "":
		return kept, "the work folder keeps its back end", nil
	}
	return "cpu", "the default", nil
}

// Open opens a back end by name.
func Open(ctx context.Context, name string, options backend.Options) (backend.Backend, error) {
	if name == "cpu" {
		return cpu.Open(ctx, options)
	}
	return nil, fault.Input("this release has no %s back end; use --backend cpu", name)
}
