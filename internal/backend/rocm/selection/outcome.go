package selection

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
)

func (t *Tuner) addOutcomes(problems []*problem, result *backend.Tuning) {
	left := 0
	for _, p := range problems {
		o := backend.Outcome{Job: p.Job}
		o.Status, o.Reason = p.status()
		if o.Status == gemm.Tuned {
			o.Solution = p.group.describeWinner()
		} else {
			t.Log.Detailf("tune: %s keeps the default: %s", p.Problem, o.Reason)
		}
		if p.group != nil && p.group.retry {
			left++
		}
		result.Outcomes = append(result.Outcomes, o)
	}
	if left > 0 {
		result.Pending = english.Plural(left, "problem was", "problems were") + " left for the next run"
		t.Log.Warnf("%s; the same command goes on from here", result.Pending)
	}
}

func (g *group) describeWinner() string {
	s := g.winner().Solution
	text := fmt.Sprintf("%s solution %d", g.library, s.Index)
	if others := len(g.supported()) - 1; others > 0 {
		text += ", shared with " + english.Plural(others, "other problem", "")
	}
	return strings.TrimSuffix(text+": "+s.Kernel, ": ")
}

// status says what came of a problem, and why where it was not tuned.
func (p *problem) status() (status gemm.Status, reason string) {
	g := p.group
	switch {
	case p.skipped != "":
		return gemm.Skipped, p.skipped
	case p.ranking != nil && p.ranking.Unsupported != "":
		return gemm.Skipped, p.ranking.Unsupported
	case g.unfinished != "":
		return gemm.Skipped, g.unfinished
	case len(g.unsearched()) > 0:
		return gemm.Skipped, g.sharing(p, g.unsearched()[0]) + ", whose search failed"
	case g.decisive() == nil && len(p.ranking.Solutions) == 0:
		return gemm.Reference, "the search named no solution that an override file can choose"
	case g.decisive() == nil:
		return gemm.Reference, fmt.Sprintf("the search found no solution of %s that is faster than the default", g.library)
	}
	tr := *g.decisive()
	speedup, objector := tr.Verdicts[p.ID()].Speedup, g.objector(tr)
	switch {
	case g.objection(tr, p) != "":
		return gemm.Reference, g.objection(tr, p)
	case objector != nil:
		return gemm.Reference, g.sharing(p, objector) + ", where " + g.objection(tr, objector)
	case speedup.Wins():
		return gemm.Tuned, ""
	case g.winner() != nil:
		return gemm.Reference, fmt.Sprintf("%s's override file gives it solution %d of another problem, which is as fast as the default here (%.2fx)",
			g.library, tr.Index, speedup.Median)
	}
	return gemm.Reference, fmt.Sprintf("solution %d is no faster than %s's default (%.2fx)", tr.Index, g.library, speedup.Median)
}

// sharing says that a problem has its entry in common with another, and how that one differs.
func (g *group) sharing(p, other *problem) string {
	return fmt.Sprintf("%s's override file cannot tell it from the same size with %s", g.library, difference(p.Problem, other.Problem))
}

// difference names what the other of two problems with one size has instead.
func difference(p, other gemm.Problem) string {
	var words []string
	note := func(differs bool, format string, args ...any) {
		if differs {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	note(p.Kind != other.Kind, "the type %s", other.Name())
	note(p.BetaClass != other.BetaClass, "beta %s", other.BetaClass)
	note(p.Epilogue != other.Epilogue && other.Epilogue == "", "no epilogue")
	note(p.Epilogue != other.Epilogue && other.Epilogue != "", "the epilogue %s", other.Epilogue)
	note(p.Options != other.Options, "the options [%s]", other.Words())
	note(p.A() != other.A() || p.B() != other.B() || p.C() != other.C() || p.D() != other.D(),
		"the leading dimensions %d %d %d %d and strides %d %d %d %d",
		other.LDA, other.LDB, other.LDC, other.LDD, other.StrideA, other.StrideB, other.StrideC, other.StrideD)
	return strings.Join(words, ", ")
}
