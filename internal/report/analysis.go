package report

import (
	"cmp"
	"math"
	"slices"

	"gemmtune/internal/gemm"
)

const defaultSolution = "gemmtune's default solution"

// analysis is a run with its rows checked, grouped and summed. The page's template uses what is exported.
type analysis struct {
	Backend, Device string
	Facts, Tags     []Fact
	// Notes has one of each kind of note.
	Notes, allNotes []string
	Doubts          []string
	recording       *Recording
	program         *Program
	columns         []column

	// Entries keep the order of the run's rows.
	Entries []entry
	Wrong   []entry
	// Skips has the commonest reason first.
	Skips     []skip
	skipCount int
	// Headline is vendor, or fallback where no row at all was timed against a vendor library.
	Headline comparison

	// Between sums the valid sizes of Run.Between. allBetween has the wrong and the invalid ones too.
	Between    comparison
	allBetween []entry

	library    string
	bandwidth  float64
	emulateF32 bool
	// vendor is against the vendor library, and fallback against the default solution.
	vendor, fallback comparison
}

// comparison sums the verified entries that were timed against one reference.
type comparison struct {
	Against string
	Default bool
	// Entries has those that took most time first.
	Entries           []entry
	Tuned             int
	BeforeUS, AfterUS float64
	Weighted, Geomean *float64
}

// skip is the problems that were skipped for one reason.
type skip struct {
	Reason string
	Labels []string
}

func analyze(r Run) analysis {
	a := analysis{
		Backend: oneLine(r.Backend), Device: oneLine(r.Device), library: oneLine(r.Reference),
		Tags: r.Tags, bandwidth: r.Bandwidth, columns: r.allColumns(), emulateF32: r.EmulateF32,
		Facts: []Fact{}, recording: r.Recording, program: r.Program, Entries: newEntries(r.Rows),
	}
	for _, f := range r.Facts {
		a.Facts = append(a.Facts, Fact{oneLine(f.Name), oneLine(f.Value)})
	}
	for _, note := range r.Notes {
		a.allNotes = append(a.allNotes, oneLine(note))
	}
	a.Notes = foldNotes(a.allNotes)
	for _, doubt := range r.Doubts {
		a.Doubts = append(a.Doubts, oneLine(doubt))
	}

	var vendor, fallback, skipped []entry
	timedAgainstVendor := false
	for _, e := range a.Entries {
		switch {
		case e.Status == gemm.Skipped:
			skipped = append(skipped, e)
			continue
		case e.Wrong:
			a.Wrong = append(a.Wrong, e)
		case e.AgainstDefault:
			fallback = append(fallback, e)
		default:
			vendor = append(vendor, e)
		}
		timedAgainstVendor = timedAgainstVendor || !e.AgainstDefault
	}
	a.Skips = byReason(skipped)
	a.skipCount = len(skipped)
	a.vendor = newComparison(cmp.Or(a.library, "the vendor library"), vendor)
	a.fallback = newComparison(defaultSolution, fallback)
	a.fallback.Default = true
	a.Headline = a.vendor
	if !timedAgainstVendor && len(skipped) < len(a.Entries) {
		a.Headline = a.fallback
	}
	a.addBetween(r.Between)
	return a
}

func newEntries(rows []Row) []entry {
	entries := make([]entry, len(rows))
	for i, row := range rows {
		entries[i] = newEntry(row)
	}
	label(entries)
	return entries
}

func newComparison(against string, entries []entry) comparison {
	slices.SortStableFunc(entries, byTimeTaken)
	c := comparison{Against: against, Entries: entries}
	sumOfLogs := 0.0
	for _, e := range entries {
		c.BeforeUS += e.beforeUS()
		c.AfterUS += e.afterUS()
		sumOfLogs += math.Log(*e.Speedup)
		if e.Status == gemm.Tuned {
			c.Tuned++
		}
	}
	if c.AfterUS > 0 {
		c.Weighted = new(c.BeforeUS / c.AfterUS)
	}
	if len(entries) > 0 {
		c.Geomean = new(math.Exp(sumOfLogs / float64(len(entries))))
	}
	return c
}

func byReason(entries []entry) []skip {
	var skips []skip
	index := map[string]int{}
	for _, e := range entries {
		i, seen := index[e.Reason]
		if !seen {
			i = len(skips)
			index[e.Reason] = i
			skips = append(skips, skip{Reason: e.Reason})
		}
		skips[i].Labels = append(skips[i].Labels, e.Label)
	}
	slices.SortStableFunc(skips, func(x, y skip) int { return cmp.Compare(len(y.Labels), len(x.Labels)) })
	return skips
}

// Comparisons are those that hold a problem, the vendor library's first.
func (a analysis) Comparisons() []comparison {
	return slices.DeleteFunc([]comparison{a.vendor, a.fallback}, func(c comparison) bool { return len(c.Entries) == 0 })
}

// verified lists the entries of both comparisons.
func (a analysis) verified() []entry { return slices.Concat(a.vendor.Entries, a.fallback.Entries) }

// AllFacts are the run's facts, after its back end, device and reference, and before its tags.
func (a analysis) AllFacts() []Fact {
	return slices.Concat([]Fact{{"Back end", a.Backend}, {"Device", a.Device}, {"Reference", a.Headline.Against}}, a.Facts, a.Tags)
}

// first is the first n of a list, or all of a shorter one.
func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }
