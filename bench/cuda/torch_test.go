package cuda

import (
	"flag"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/tuning/measure"
)

var (
	script = flag.String("script", "../../examples/torch_models.py", "the PyTorch program")
	turns  = flag.Int("turns", 3, "how often each side runs it")
)

// agreement is how far a model's outputs may be from plain PyTorch's, by their norm: a few roundings of its type.
var agreement = map[string]float64{"decoder": 2e-2, "perceptron": 1e-5}

type steps struct{ eager, graph []float64 }

// BenchmarkPyTorch records, tunes and runs a program that knows nothing of gemmtune. The two sides take turns.
func BenchmarkPyTorch(b *testing.B) {
	cudatest.NeedGPU(b)
	if err := exec.CommandContext(b.Context(), "python3", "-c", "import importlib.util as u; assert u.find_spec('torch')").Run(); err != nil {
		b.Skip("this needs PyTorch")
	}
	dir := folder(b)
	log, work, outputs := filepath.Join(dir, "torch.log"), filepath.Join(dir, "torch.work"), filepath.Join(dir, "outputs.pt")
	command(b, *program, "record", "-o", log, "--", "python3", *script, "--save", outputs)
	tune(b, work, log)
	plain, tuned := map[string]steps{}, map[string]steps{}
	for turn := range *turns {
		read(b, plain, command(b, "python3", *script, "--compare", outputs))
		args := []string{"exec", work, "--", "python3", *script, "--compare", outputs}
		if turn == 0 {
			args = slices.Insert(args, 1, "--stats")
		}
		read(b, tuned, command(b, *program, args...))
	}
	fmt.Println("\n| model | eager, plain | eager, tuned | graph, plain | graph, tuned |\n" + strings.Repeat("| --- ", 5) + "|")
	for _, name := range slices.Sorted(maps.Keys(plain)) {
		pair := func(before, after []float64) string {
			return fmt.Sprintf("%.0f µs | %.0f µs (%.2f×)", measure.Median(before), measure.Median(after), measure.Median(before)/measure.Median(after))
		}
		fmt.Printf("| %s | %s | %s |\n", name, pair(plain[name].eager, tuned[name].eager), pair(plain[name].graph, tuned[name].graph))
	}
}

func read(b *testing.B, into map[string]steps, output string) {
	fmt.Print(output)
	for line := range strings.Lines(output) {
		var name string
		var eager, graph, distance float64
		if _, err := fmt.Sscanf(line, "%s eager_us %g graph_us %g distance %g", &name, &eager, &graph, &distance); err != nil {
			continue
		}
		if !(distance <= agreement[name]) {
			b.Errorf("the outputs of %s are %g from plain PyTorch's", name, distance)
		}
		into[name] = steps{append(into[name].eager, eager), append(into[name].graph, graph)}
	}
}
