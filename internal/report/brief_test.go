package report

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnAdvisedCommandStaysOnOneLine(t *testing.T) {
	command := "`gemmtune run '/" + strings.Repeat("long  name/", 20) + "' --redo=validate`"
	if table := write(t, Run{Doubts: []string{"Run " + command + "."}}).table; !strings.Contains(table, command) {
		t.Errorf("the command is broken in:\n%s", table)
	}
}

func TestTheBriefFormFitsHalfAScreenAndHidesNoWrongResult(t *testing.T) {
	r := longRun(500)
	for i := range int64(20) {
		r.Rows = append(r.Rows, skipped(1000+i, fmt.Sprint("reason ", i)))
	}
	r.Rows = append(r.Rows, wrong(timed(7, 1, 100, 50)))
	var out strings.Builder
	must(t, r.WriteBrief(&out))
	if lines := strings.Count(out.String(), "\n"); lines > 25 {
		t.Errorf("%d lines:\n%s", lines, &out)
	}
	for _, want := range []string{"599x100x50", "and 495 more", "and 18 more", "WRONG RESULT", "7x100x50", "Faster than OpenBLAS"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &out)
		}
	}
}

func TestAnIntervalOfTwentyDigitsIsNotPrinted(t *testing.T) {
	p := Program{Command: []string{"app"}, Verdict: Unclear, Speedup: 0.93, SpeedupLow: new(0.0), SpeedupHigh: new(4e25), Pairs: 2}
	if got := p.Sentence(); !strings.Contains(got, "0.93× (too few runs to bound it),") {
		t.Errorf("got %q", got)
	}
}
