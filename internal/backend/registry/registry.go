// Package registry lists the back ends, and chooses among them. No other package imports one.
package registry

import (
	"cmp"
	"context"
	"slices"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/cpu"
	"gemmtune/internal/backend/cuda"
	"gemmtune/internal/backend/rocm"
	"gemmtune/internal/base/fault"
)

// Auto is the value of --backend that leaves the choice to Choose.
const Auto = "auto"

// All gives the back ends. Auto takes the last one that detects its hardware.
func All() []backend.Driver {
	return []backend.Driver{
		cpu.Driver{},
		cuda.Driver{},
		rocm.Driver{},
	}
}

// Names lists the back ends' names.
func Names() (names []string) {
	for _, d := range All() {
		names = append(names, d.Name())
	}
	return names
}

// Choices lists the values of --backend, for help texts and messages.
func Choices() string { return english.WordSeries(append([]string{Auto}, Names()...), "or") }

// CheckChoice refuses a value of --backend that is neither Auto nor a back end's name.
func CheckChoice(choice string) error {
	if choice != Auto && !slices.Contains(Names(), choice) {
		return fault.Input("--backend is %q; use %s", choice, Choices())
	}
	return nil
}

// Find gives the back end with a name.
func Find(name string) (backend.Driver, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return nil, fault.Input("this release has no %s back end; use --backend %s", name, english.WordSeries(Names(), "or"))
	}
	return All()[i], nil
}

// Choose settles the back end, and says why. asked is the value of --backend, and kept is the work folder's back end or "".
func Choose(ctx context.Context, asked, kept string, options backend.Options) (name, reason string, err error) {
	owner, flag := selectingFlag(options)
	switch {
	case flag != "" && asked != Auto && asked != owner:
		return "", "", fault.Input("%s belongs to the %s back end; drop it, or drop --backend %s", flag, owner, asked)
	case flag != "" && kept != "" && kept != owner:
		return "", "", fault.Input("the work folder belongs to the %s back end; use another folder for %s", kept, flag)
	case flag != "" && asked == Auto:
		return owner, flag + " selects it", nil
	case asked != Auto && kept != "" && asked != kept:
		return "", "", fault.Input("the work folder belongs to the %s back end; use another folder for --backend %s", kept, asked)
	case asked != Auto:
		return asked, "asked for with --backend", nil
	case kept != "":
		return kept, "the work folder keeps its back end", nil
	case options.Origin.Backend != "":
		return options.Origin.Backend, "the log was recorded on it", nil
	}
	name, reason = detect(ctx)
	return name, reason, nil
}

// detect takes the preferred back end that is usable. Where it passes over a device, the reason is what that one lacks.
func detect(ctx context.Context) (name, reason string) {
	for _, d := range slices.Backward(All()) {
		usable, why := d.Detect(ctx)
		reason = cmp.Or(reason, why)
		if usable {
			return d.Name(), reason
		}
	}
	return "", reason
}

// Open opens a back end by name.
func Open(ctx context.Context, name string, options backend.Options) (backend.Backend, error) {
	if err := refuseForeignFlags(name, options); err != nil {
		return nil, err
	}
	d, err := Find(name)
	if err != nil {
		return nil, err
	}
	return d.Open(ctx, options)
}
