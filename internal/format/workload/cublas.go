package workload

import (
	"regexp"
	"strings"
)

// CUBLAS_LOGINFO_DBG=1 writes a call as a block: an "I!" line with the function, then an "i!" line for each argument.
const (
	cuBLASHead = "I! cuBLAS"
	// maxBlocks bounds the blocks that are open at once.
	maxBlocks = 1024
)

var (
	cuBLASFunction = regexp.MustCompile(`cublasStatus_t cublas(\w+)`)
	cuBLASGEMM     = regexp.MustCompile(`^(?:([SDCZH])gemm(?:3m)?|Gemm)(Batched|StridedBatched)?(Ex)?(?:_v2)?(?:_64)?$`)
	cuBLASRoutine  = regexp.MustCompile(`^([SDCZH][a-z]{3}|I[sdcz]a|Gemm)`)

	cuBLASArguments = map[string]argument{
		"transa": argTransA, "transb": argTransB, "m": argM, "n": argN, "k": argK, "lda": argLDA, "ldb": argLDB, "ldc": argLDC,
		"Atype": argAType, "Btype": argBType, "Ctype": argCType, "computeType": argComputeType,
		"strideA": argStrideA, "strideB": argStrideB, "strideC": argStrideC, "batchCount": argBatch,
	}
)

// cuBLASBlock is a GEMM whose lines are being read.
type cuBLASBlock struct {
	arguments
	// prefix is what a launcher put before its first line.
	prefix string
	number int
	// last is the argument that a whole block ends with.
	last argument
}

// cuBLASBlocks are the open blocks, oldest first. Ranks that share a log take turns at any line.
type cuBLASBlocks []*cuBLASBlock

// of finds the block for a line: that of its rank or, since a prefix may hold a time, the latest.
func (blocks cuBLASBlocks) of(prefix string) int {
	for i, b := range blocks {
		if b.prefix == prefix {
			return i
		}
	}
	return len(blocks) - 1
}

// readCuBLAS reports whether the line is of a block.
func (r *reader) readCuBLAS(l line) bool {
	bang := strings.IndexByte(l.text, '!')
	if bang < 1 || isComment(l.text[:bang]) {
		return false
	}
	if prefix, head, opens := strings.Cut(l.text, cuBLASHead); opens {
		r.openCuBLAS(prefix, head, l.number)
		return true
	}
	prefix, body, found := strings.Cut(l.text, "i!")
	body = strings.TrimSpace(body)
	name, rest, isArgument := strings.Cut(body, ": type=")
	if !found || len(r.cuBLAS) == 0 || !isArgument && !strings.HasPrefix(body, "Process=") {
		return false
	}
	i := r.cuBLAS.of(prefix)
	b := r.cuBLAS[i]
	if !isArgument {
		if strings.Contains(body, "TF32_TENSOR_OP_MATH") && !strings.HasSuffix(b.values[argComputeType], "PEDANTIC") {
			b.set(argMathMode, "1")
		}
		r.closeCuBLAS(i)
	} else if _, value, _ := strings.Cut(rest, "val="); l.end == whole {
		value, _, _ = strings.Cut(value, "(")
		b.set(cuBLASArguments[name], strings.Clone(strings.TrimPrefix(value, "CUBLAS_OP_")))
	}
	return true
}

func (r *reader) openCuBLAS(prefix, head string, number int) {
	r.sawRecord = true
	if i := r.cuBLAS.of(prefix); i >= 0 && r.cuBLAS[i].prefix == prefix {
		r.closeCuBLAS(i)
	} else if len(r.cuBLAS) == maxBlocks {
		r.closeCuBLAS(0)
	}
	// Other functions get a block too, so that their arguments go to no GEMM.
	b, name := &cuBLASBlock{prefix: strings.Clone(prefix), number: number}, ""
	r.cuBLAS = append(r.cuBLAS, b)
	if function := cuBLASFunction.FindStringSubmatch(head); function != nil {
		name = strings.Clone(function[1])
	}
	switch parts := cuBLASGEMM.FindStringSubmatch(name); {
	case parts != nil:
		b.values[argPrecision], b.values[argFunction], b.last = parts[1], anyStrided, argLDC
		if parts[2] == "Batched" {
			b.values[argFunction] = anyPointers
		}
		if parts[1] == "" {
			b.last = argComputeType
		} else if b.values[argComputeType] = parts[1]; parts[2] != "" {
			b.last = argBatch
		}
	case strings.Contains(name, "Grouped"):
		r.take(call{reason: "a grouped GEMM is not tuned"}, number)
	case cuBLASRoutine.MatchString(name) && !strings.HasPrefix(name, "Create") && !strings.HasPrefix(name, "Destroy"):
		r.take(notGEMM("cublas"+name), number)
	default:
		r.tally.otherLines++
	}
}

func (r *reader) closeCuBLAS(i int) {
	b := r.cuBLAS[i]
	if r.cuBLAS = append(r.cuBLAS[:i], r.cuBLAS[i+1:]...); !b.has(argFunction) {
		return
	}
	if !b.has(b.last) {
		b.fail("the cuBLAS call is cut off before its %s", spellings[b.last][0])
	}
	c := b.foreignCall()
	c.layer, c.caveat = cuBLASLayer, cuBLASCaveat
	r.take(c, b.number)
}

const cuBLASCaveat = "a cuBLAS log lacks the calls that go straight to cuBLASLt, and beta, which is taken as 0; " +
	"`gemmtune record` and CUBLASLT_LOG_LEVEL=2 show both"

func (r *reader) endCuBLAS() {
	for len(r.cuBLAS) > 0 {
		r.closeCuBLAS(0)
	}
}
