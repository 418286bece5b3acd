package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// cuBLAS is the block that CUBLAS_LOGINFO_DBG=1 writes for a call: an "I!" line with the function, then an "i!" line for
// each argument.
var cuBLAS = format{newBlockReader: func(r *reader) blockReader { return &cuBLASReader{file: r} }, layers: []*layer{cuBLASLayer}}

var cuBLASLayer = &layer{name: "the cuBLAS log", repeats: []*layer{ltLayer}, lacksBeta: true}

const (
	cuBLASHead = "I! cuBLAS"
	// maxBlocks bounds the blocks that are open at once.
	maxBlocks = 1024
)

var (
	cuBLASFunction = regexp.MustCompile(`cublasStatus_t cublas(\w+)`)
	cuBLASGEMM     = regexp.MustCompile(`^(?:([SDCZH])gemm(?:3m)?|Gemm)(Batched|StridedBatched)?(Ex)?(?:_v2)?(?:_64)?$`)
	cuBLASRoutine  = regexp.MustCompile(`^([SDCZH][a-z]{3}|I[sdcz]a)`)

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
	// needed are the arguments that a whole block has.
	needed []argument
}

// start takes what a function's name says: its letter, which GemmEx lacks, and Batched or StridedBatched.
func (b *cuBLASBlock) start(letter, batching string) {
	b.values[argPrecision], b.values[argComputeType] = letter, letter
	b.values[argFunction] = anyStrided
	if batching == "Batched" {
		b.values[argFunction] = anyPointers
	}
	b.needed = []argument{argTransA, argTransB, argM, argN, argK, argLDA, argLDB, argLDC}
	if batching == "StridedBatched" {
		b.needed = append(b.needed, argStrideA, argStrideB, argStrideC)
	}
	if batching != "" {
		b.needed = append(b.needed, argBatch)
	}
	if letter == "" {
		b.needed = append(b.needed, argAType, argBType, argCType, argComputeType)
	}
}

type cuBLASReader struct {
	file *reader
	// blocks are the open ones, oldest first. Ranks that share a log take turns at any line.
	blocks []*cuBLASBlock
}

// blockOf finds the block for a line: that of its rank or, since a prefix may hold a time, the latest.
func (r *cuBLASReader) blockOf(prefix string) int {
	for i, b := range r.blocks {
		if b.prefix == prefix {
			return i
		}
	}
	return len(r.blocks) - 1
}

func (r *cuBLASReader) read(l line) bool {
	bang := strings.IndexByte(l.text, '!')
	if bang < 1 || isComment(l.text[:bang]) {
		return false
	}
	if prefix, head, opens := strings.Cut(l.text, cuBLASHead); opens {
		r.open(prefix, head, l.number)
		return true
	}
	prefix, body, found := strings.Cut(l.text, "i!")
	body = strings.TrimSpace(body)
	name, rest, isArgument := strings.Cut(body, ": type=")
	if !found || len(r.blocks) == 0 || !isArgument && !strings.HasPrefix(body, "Process=") {
		return false
	}
	i := r.blockOf(prefix)
	b := r.blocks[i]
	if !isArgument {
		if strings.Contains(body, "TF32_TENSOR_OP_MATH") && !strings.HasSuffix(b.values[argComputeType], "PEDANTIC") {
			b.set(argMathMode, "1")
		}
		if in, _ := typeNamed(cmp.Or(b.values[argAType], b.values[argPrecision])); in.Info().Real.Size() >= 4 && strings.Contains(body, "_EMULATED_") {
			b.fail("the handle's math mode emulates the type with narrower ones, and such calls are not tuned")
		}
		r.close(i)
	} else if l.end == whole {
		_, value, _ := strings.Cut(rest, "val=")
		value, _, _ = strings.Cut(value, "(")
		b.set(cuBLASArguments[name], strings.Clone(strings.TrimPrefix(value, "CUBLAS_OP_")))
	}
	return true
}

func (r *cuBLASReader) open(prefix, head string, number int) {
	r.file.sawRecord = true
	if i := r.blockOf(prefix); i >= 0 && r.blocks[i].prefix == prefix {
		r.close(i)
	} else if len(r.blocks) == maxBlocks {
		r.close(0)
	}
	// Other functions get a block too, so that their arguments go to no GEMM.
	b := &cuBLASBlock{prefix: strings.Clone(prefix), number: number}
	r.blocks = append(r.blocks, b)
	name := ""
	if function := cuBLASFunction.FindStringSubmatch(head); function != nil {
		name = strings.Clone(function[1])
	}
	switch parts := cuBLASGEMM.FindStringSubmatch(name); {
	case parts != nil:
		b.start(parts[1], parts[2])
	case strings.Contains(name, "Grouped"):
		r.file.take(call{reason: "a grouped GEMM is not tuned"}, number)
	case strings.Contains(strings.ToLower(name), "gemm"):
		r.file.take(call{reason: fmt.Sprintf("cublas%.60s is a form of GEMM that is not tuned", name)}, number)
	case cuBLASRoutine.MatchString(name) && !strings.HasPrefix(name, "Create") && !strings.HasPrefix(name, "Destroy"):
		r.file.take(notGEMM("cublas"+name), number)
	default:
		r.file.tally.otherLines++
	}
}

func (r *cuBLASReader) close(i int) {
	b := r.blocks[i]
	r.blocks = slices.Delete(r.blocks, i, i+1)
	if !b.has(argFunction) {
		return
	}
	for _, arg := range b.needed {
		if !b.has(arg) {
			b.fail("the cuBLAS call is cut off, and lacks its %s", spellings[arg][0])
		}
	}
	c := b.foreignCall()
	c.layer, c.caveat = cuBLASLayer, cuBLASCaveat
	r.file.take(c, b.number)
}

const cuBLASCaveat = "a cuBLAS log lacks the calls that go straight to cuBLASLt, and beta, which is taken as 0; " +
	"`gemmtune record` and CUBLASLT_LOG_LEVEL=2 show both"

func (r *cuBLASReader) finish() {
	for len(r.blocks) > 0 {
		r.close(0)
	}
}
