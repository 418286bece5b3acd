package gemm

// Real is the transposition without its conjugation.
func (op Op) Real() Op {
	if op == ConjTrans {
		return Trans
	}
	return op
}
