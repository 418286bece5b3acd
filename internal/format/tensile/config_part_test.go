package tensile

import (
	"testing"

	"gemmtune/internal/gemm"
)

func TestPartKeepsUnknownKeysAndResolvesAliases(t *testing.T) {
	c, err := ParseConfig("c.yaml", []byte(`GlobalParameters: {Device: 3, SolutionImportanceMin: 1.0e-05}
BenchmarkProblems:
- - {DataType: s, Fp16AltImpl: true}
  - ForkParameters: &space [{DepthU: [8, 16]}] # a note
    BenchmarkFinalParameters: [{ProblemSizes: [{Exact: [1, 2, 1, 3]}]}]
  - ForkParameters: *space
    CustomKernels: ["*"]
    BenchmarkFinalParameters: [{ProblemSizes: [{Exact: [4, 5, 1, 6]}, {Exact: [7, 8, 1, 9]}]}]
LibraryClient:
`))
	if err != nil {
		t.Fatal(err)
	}
	got, err := c.Part(c.Groups[1], []gemm.Problem{c.Groups[1].Jobs[1].Problem}, []Setting{{"Device", "0"}})
	const want = `GlobalParameters:
  Device: 0
  SolutionImportanceMin: 1.0e-05
BenchmarkProblems:
  - - DataType: s
      Fp16AltImpl: true
    - ForkParameters:
        - DepthU: [8, 16]
      CustomKernels: ['*']
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [7, 8, 1, 9, 7, 7, 7, 8]
`
	if err != nil || string(got) != want {
		t.Errorf("got %v:\n%s\nwant:\n%s", err, got, want)
	}
}
