package catalog

import (
	"slices"

	"github.com/vmihailenco/msgpack/v5"
)

// predicate is a condition in the tree. The kind of its value depends on its type.
type predicate struct {
	Type  string             `msgpack:"type"`
	Value msgpack.RawMessage `msgpack:"value"`
}

// applyTo records the condition in a table that lies below it.
func (p predicate) applyTo(t *Table) error {
	switch p.Type {
	case "And":
		var all []predicate
		if err := msgpack.Unmarshal(p.Value, &all); err != nil {
			return err
		}
		for _, inner := range all {
			if err := inner.applyTo(t); err != nil {
				return err
			}
		}
	case "AMDGPU":
		var inner predicate
		if err := msgpack.Unmarshal(p.Value, &inner); err != nil {
			return err
		}
		return inner.applyTo(t)
	case "Processor":
		return msgpack.Unmarshal(p.Value, &t.Processor)
	case "CUCount":
		return msgpack.Unmarshal(p.Value, &t.CUCount)
	case "IsAPU":
		var number int // Tensile passes on what the logic has, a number or a flag value.
		var flag bool
		if msgpack.Unmarshal(p.Value, &number) != nil {
			if err := msgpack.Unmarshal(p.Value, &flag); err != nil {
				return err
			}
		}
		t.APU = new(flag || number != 0)
	case "CUEfficiency", "Fp16AltImpl", "Fp16AltImplRound", "Experimental":
		if !slices.Contains(t.Modes, p.Type) {
			t.Modes = append(slices.Clip(t.Modes), p.Type)
		}
	}
	return nil
}
