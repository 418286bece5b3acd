package report

import (
	"slices"
	"strings"

	"gemmtune/internal/base/fault"
)

// LibraryKey is the name of the condition that states the vendor library.
const LibraryKey = "vendor_library"

// TimingFact says what lay between the timed calls, and TimingKey is its condition. Without it they were back to back.
const (
	TimingFact = "call timing"
	TimingKey  = "call_timing"
)

// conditionFacts are the facts that two runs must share to be compared. The CPU model is among them because
// clouds give different CPUs one name.
var conditionFacts = []string{"CPU model", "threads", "initialization", TimingFact}

func factKey(name string) string { return strings.ToLower(strings.ReplaceAll(name, " ", "_")) }

// Conditions are what a run was measured under, by the names of their columns. Every run has the same names.
func (r Run) Conditions() []Fact {
	all := []Fact{{"backend", oneLine(r.Backend)}, {"device", oneLine(r.Device)}}
	for _, name := range conditionFacts {
		all = append(all, Fact{factKey(name), oneLine(Value(r.Facts, name))})
	}
	return append(all, Fact{LibraryKey, oneLine(r.Reference)})
}

// Value returns the value of the named fact, or "".
func Value(facts []Fact, name string) string {
	if at := slices.IndexFunc(facts, func(f Fact) bool { return f.Name == name }); at >= 0 {
		return facts[at].Value
	}
	return ""
}

// allColumns are those of a problem, and then those that repeat the run's conditions and tags in each row.
// The errors of emulation come last, in a run that allows it.
func (r Run) allColumns() []column {
	all := slices.Clone(columns)
	for _, f := range slices.Concat(r.Conditions(), r.Tags) {
		all = append(all, keyColumn(f.Name, func(*entry) cell { return text(f.Value) }))
	}
	if r.EmulateF32 {
		all = append(all, emulationColumns...)
	}
	return all
}

// hasColumn compares names as ReadCSV does, ignoring case and taking a space for _.
func (r Run) hasColumn(name string) bool {
	return slices.ContainsFunc(append(r.allColumns(), emulationColumns...), func(c column) bool { return factKey(c.key) == factKey(name) })
}

// ParseTags reads the value of --tags.
func ParseTags(list string) ([]Fact, error) { return ParseTagsBeside(list, Run{}.hasColumn) }

// ParseTagsBeside is ParseTags for a file with other columns. taken is asked in lower case, with _ for a blank.
func ParseTagsBeside(list string, taken func(column string) bool) (tags []Fact, err error) {
	for item := range strings.SplitSeq(list, ",") {
		name, value, paired := strings.Cut(item, ":")
		name = oneLine(name)
		switch {
		case name == "" && !paired:
		case name == "" || !paired:
			return nil, fault.Input("--tags has %q; write each tag as NAME:VALUE, with commas between them", item)
		case taken(factKey(name)) || slices.ContainsFunc(tags, func(tag Fact) bool { return factKey(tag.Name) == factKey(name) }):
			return nil, fault.Input("--tags: there is a column %q already; give the tag another name", name)
		default:
			tags = append(tags, Fact{name, oneLine(value)})
		}
	}
	return tags, nil
}
