package workload

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func TestEveryRowOfTheTablesIsRead(t *testing.T) {
	for _, row := range gemm.Types() {
		for _, word := range append(strings.Fields(row.Aliases), row.Name, row.Letter) {
			w := readText(t, lines("m,n,k,type", "4,3,2,"+word))
			if len(w.Problems) != 1 || w.Problems[0].AType != row.Type || w.Problems[0].ComputeType != row.Accumulator {
				t.Errorf("%s reads as %+v", word, w)
			}
		}
		for _, epilogue := range gemm.Epilogues() {
			job := testenv.Job(row.Type, "NT", 4, 3, 2)
			job.Epilogue, job.Callers = epilogue.Name, gemm.ViaRocBLAS
			if w := readText(t, lines(BenchLine(job))); len(w.Problems) != 1 || w.Problems[0] != job {
				t.Errorf("%s reads as %+v", BenchLine(job), w)
			}
		}
	}
}

func TestUnknownTypesAndEpiloguesAreSkipped(t *testing.T) {
	checkTexts(t, []textCase{
		{"a type", lines(strings.Replace(logged(8), "f32_r", "f4_r", 1)), "!1"},
		{"an epilogue", lines(logged(8) + " --epilogue swish"), "!1"},
		{"an activation", lines("hipblaslt-bench -m 8 -n 8 -k 8 --bias_vector --activation_type swish"), "!1"},
	})
}

// A format needs nothing but its entry in the list, even one that repeats the calls of another log.
func TestANewFormat(t *testing.T) {
	madeUp := &layer{name: "the made-up log", repeats: []*layer{benchLayer}, lacksBeta: true}
	parse := func(text string) call {
		var a arguments
		a.setAll([]argument{argUnknown, argM, argN, argK}, strings.Fields(text))
		c := a.foreignCall()
		c.layer = madeUp
		return c
	}
	listed := formats
	t.Cleanup(func() { formats = listed })
	formats = append(slices.Clone(listed), &format{find: marked("MADE_UP "), parse: parse, layers: []*layer{madeUp}})

	w := readText(t, lines(logged(8), "MADE_UP 8 32 16", "3: MADE_UP 4 32 16"))
	if digest(w) != "4*1 8*1" || !strings.Contains(fmt.Sprint(w.Notes), "the made-up log repeats 1 call") {
		t.Errorf("got %s, with the notes %q", digest(w), w.Notes)
	}
}
