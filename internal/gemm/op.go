package gemm

// Real is the transposition without its conjugation.
func (op Op) Real() Op {
	if op == ConjTrans {
		return Trans
	}
	return op
}

// Float8 reports whether the type is one of the 8-bit floats.
func (t DType) Float8() bool { return t == F8 || t == BF8 }
