package registry

import (
	"iter"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fault"
)

// Implementing yields the back ends whose drivers have the methods of T, by name.
func Implementing[T any]() iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for _, d := range All() {
			if t, ok := d.(T); ok && !yield(d.Name(), t) {
				return
			}
		}
	}
}

// NormalizeFlags has each back end check its own flags.
func NormalizeFlags(flags backend.Flags) error {
	for _, owner := range Implementing[backend.FlagOwner]() {
		if err := owner.NormalizeFlags(flags); err != nil {
			return err
		}
	}
	return nil
}

// selectingFlag gives a flag that selects a back end, with that back end's name, or "".
func selectingFlag(options backend.Options) (name, flag string) {
	for name, owner := range Implementing[backend.FlagOwner]() {
		if flag, _ := owner.GivenFlags(options.Flags()); flag != "" {
			return name, flag
		}
	}
	return "", ""
}

// refuseForeignFlags refuses a flag that the chosen back end could only ignore.
func refuseForeignFlags(chosen string, options backend.Options) error {
	for name, owner := range Implementing[backend.FlagOwner]() {
		if _, flag := owner.GivenFlags(options.Flags()); flag != "" && name != chosen {
			return fault.Input("%s belongs to the %s back end, and this run is on %s; add --backend %[2]s, or drop %[1]s", flag, name, chosen)
		}
	}
	return nil
}
