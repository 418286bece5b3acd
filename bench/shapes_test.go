package bench

import (
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

type shape struct {
	dtype          gemm.DType
	ops            string
	m, n, k, batch int64
	beta           gemm.Scalar
}

type group struct {
	name   string
	shapes []shape
}

// groups are sizes from BERT, DLRM, ResNet, Inception, HPL and DeepBench, with LLM decoding and tiny products.
var groups = []group{
	{"large", []shape{
		{gemm.F32, "NN", 768, 512, 3072, 1, 0}, {gemm.F32, "TN", 768, 1280, 768, 1, 0}, {gemm.F32, "NT", 1024, 1024, 512, 1, 1},
		{gemm.F32, "NN", 2048, 512, 512, 1, 0}, {gemm.F32, "NN", 1568, 384, 832, 1, 0}, {gemm.F64, "NT", 1792, 1281, 256, 1, 1},
		{gemm.F64, "NN", 1536, 1153, 384, 1, 1},
	}},
	{"medium", []shape{
		{gemm.F32, "TN", 512, 2048, 49, 1, 1}, {gemm.F32, "TN", 64, 64, 3136, 1, 1}, {gemm.F32, "TN", 288, 64, 1225, 1, 1},
		{gemm.F32, "NT", 5329, 448, 64, 1, 0}, {gemm.F32, "NN", 100, 512, 2048, 1, 1}, {gemm.F32, "TN", 1024, 200, 560, 1, 1},
		{gemm.F32, "NT", 768, 768, 32, 1, 0},
	}},
	{"skinny", []shape{
		{gemm.F32, "TN", 768, 16, 768, 1, 0}, {gemm.F32, "NT", 13, 512, 32768, 1, 0}, {gemm.F32, "NN", 1024, 25, 1024, 1, 0},
		{gemm.F32, "NN", 4096, 1, 2048, 1, 0}, {gemm.F32, "NN", 35, 700, 2048, 1, 0}, {gemm.F32, "NN", 1760, 16, 1760, 1, 0},
		{gemm.F32, "NN", 512, 16, 512, 1, 0},
	}},
	{"batched", []shape{
		{gemm.F32, "TN", 128, 128, 64, 96, 0}, {gemm.F32, "NN", 64, 128, 128, 96, 0}, {gemm.F32, "TN", 41, 41, 64, 776, 0},
		{gemm.F32, "NT", 64, 23, 23, 1360, 0}, {gemm.F32, "NT", 49, 832, 256, 32, 0},
	}},
	{"decode", []shape{
		{gemm.F32, "TN", 4096, 1, 4096, 1, 0}, {gemm.F32, "TN", 4096, 4, 4096, 1, 0}, {gemm.F32, "TN", 11008, 8, 4096, 1, 0},
		{gemm.F32, "TN", 4096, 16, 4096, 1, 0}, {gemm.F32, "NN", 4096, 4, 4096, 1, 0},
	}},
	{"tiny", []shape{
		{gemm.F64, "NN", 8, 8, 8, 1, 1}, {gemm.F64, "NN", 23, 23, 23, 1, 1}, {gemm.F64, "NT", 32, 32, 32, 1, 1},
		{gemm.F64, "TN", 13, 5, 26, 1, 0}, {gemm.F64, "NN", 64, 64, 64, 1, 0}, {gemm.F32, "NN", 16, 16, 16, 1, 0},
	}},
}

// jobs gives each shape about the same work, so that the budget is spread over all of them.
func (g group) jobs() []gemm.Job {
	var jobs []gemm.Job
	for _, s := range g.shapes {
		j := testenv.Job(s.dtype, s.ops, s.m, s.n, s.k)
		j.Batch, j.Beta, j.BetaClass = s.batch, s.beta, gemm.ClassOf(s.beta, 0)
		j.Problem = j.Packed()
		j.Calls = int64(1e12 / (j.Flops() + 4*j.Bytes()))
		jobs = append(jobs, j)
	}
	return jobs
}
