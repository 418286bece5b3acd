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

// narrow notes the condition in the table below it.
func (p predicate) narrow(t *Table) error {
	switch p.Type {
	case "And":
		var all []predicate
		if err := msgpack.Unmarshal(p.Value, &all); err != nil {
			return err
		}
		for _, inner := range all {
			if err := inner.narrow(t); err != nil {
				return err
			}
		}
	case "AMDGPU":
		var inner predicate
		if err := msgpack.Unmarshal(p.Value, &inner); err != nil {
			return err
		}
		return inner.narrow(t)
	case "Processor":
		return msgpack.Unmarshal(p.Value, &t.Processor)
	case "CUCount":
		return msgpack.Unmarshal(p.Value, &t.CUCount)
	case "IsAPU":
		var number int // Tensile passes on what the logic has, a number or a truth value.
		var truth bool
		if msgpack.Unmarshal(p.Value, &number) != nil {
			if err := msgpack.Unmarshal(p.Value, &truth); err != nil {
				return err
			}
		}
		t.APU = new(truth || number != 0)
	case "CUEfficiency", "Fp16AltImpl", "Fp16AltImplRound", "Experimental":
		if !slices.Contains(t.Modes, p.Type) {
			t.Modes = append(slices.Clip(t.Modes), p.Type)
		}
	}
	return nil
}
