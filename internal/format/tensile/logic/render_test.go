package logic

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"gemmtune/internal/base/yamlfile"
)

// drawFile writes a file in one of the many ways that YAML allows.
func drawFile(t *rapid.T, label string) string {
	chance := func(what string) bool { return rapid.Bool().Draw(t, label+" "+what) }
	upTo := func(what string, most int) int { return rapid.IntRange(0, most).Draw(t, label+" "+what) }
	anchored := map[string]bool{}
	share := func(name, value string) string {
		switch {
		case !chance("share"):
			return value
		case anchored[name]:
			return "*" + name
		}
		anchored[name] = true
		return "&" + name + " " + value
	}
	comment := func() string { return []string{"", "", "# né - x\n", "\n"}[upTo("comment", 3)] }
	var solutions, rows []string
	for i := range upTo("solutions", 4) {
		tile := upTo("tile", 2)
		keys := []string{fmt.Sprintf("Name: é%d", upTo("name", 3)), "ThreadTile: " + share(fmt.Sprint("tile", tile), fmt.Sprintf("[%d,\n      4]", tile)),
			fmt.Sprintf("SolutionIndex: %d", i), "Small: 1.0e-05", "ProblemType: " + share("type", sgemmNN)}
		if chance("flow") {
			solutions = append(solutions, "- {"+strings.Join(keys, ", ")+"}\n"+comment())
		} else {
			solutions = append(solutions, "- "+strings.Join(keys, "\n  ")+"\n"+comment())
		}
	}
	for range upTo("rows", 5) * min(1, len(solutions)) {
		m, solution := upTo("m", 3), upTo("solution", len(solutions)-1)
		size, winner := share(fmt.Sprint("size", m), fmt.Sprintf("[%d, 8, 1, 8, 8, 8, 8, 8]", m)), share(fmt.Sprint("win", solution), fmt.Sprintf("[%d, 2.5]", solution))
		style := []string{"- - %s\n  - %s\n", "- [%s, %s] # why\n", "-\n  - %s\n  - %s\n", "- [%s, %s, {Beta: \"0\"}]\n"}[upTo("style", 3)]
		rows = append(rows, fmt.Sprintf(style, size, winner)+comment())
	}
	list := func(members []string, first, margin string) string {
		if members == nil {
			return " []\n"
		}
		return first + strings.ReplaceAll(strings.TrimSuffix(strings.Join(members, ""), "\n"), "\n", "\n"+margin) + "\n"
	}
	var out string
	if chance("dict") {
		margin := strings.Repeat(" ", 2*upTo("margin", 1))
		parts := []string{"Solutions:" + list(solutions, "\n"+margin, margin),
			"Library:\n  table:" + list(rows, "\n  "+margin, "  "+margin) + "  distance: Euclidean\n"}
		first := upTo("order", 1)
		out = "ArchitectureName: gfx906\nProblemType: " + sgemmNN + "\n" + parts[first] + parts[1-first] + "LibraryType: Matching\n"
	} else {
		out = "---\n- {MinimumRequiredVersion: 4.33.0}\n- vega20\n- gfx906\n- []\n- " + sgemmNN + "\n-" + list(solutions, " ", "  ") +
			"- [2, 3, 0, 1]\n-" + list(rows, "\n  ", "  ") + "- null"
	}
	switch upTo("saved as", 5) {
	case 0:
		return "\uFEFF" + strings.ReplaceAll(out, "\n", "\r\n")
	case 1:
		var value any
		if err := yaml.Unmarshal([]byte(out), &value); err != nil {
			t.Fatalf("%v in\n%s", err, out)
		}
		return string(must(json.Marshal(value))(t))
	}
	return out
}

// content is everything that a file says, apart from its solutions' own numbers.
func content(f *File) []string {
	all := []string{f.String()}
	for _, s := range f.Solutions {
		all = append(all, canonical(withKey(s.Node, "SolutionIndex", yamlfile.Scalar("0"))))
	}
	for _, row := range f.Rows {
		all = append(all, fmt.Sprint(row.key(), row.Solution, row.Speed))
	}
	return all
}

func TestWhatIsWrittenIsWhatWasMeant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := drawFile(t, "base")
		f := parse(t, original)
		if got := string(must(f.Bytes())(t)); got != original {
			t.Fatalf("an untouched file became\n%s", got)
		}
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 2), 1, 3).Draw(t, "steps") {
			switch step {
			case 0:
				must(f.Merge(parse(t, drawFile(t, "tuned")), MergeOptions{NoTrim: rapid.Bool().Draw(t, "notrim")}))(t)
			case 1:
				must(f.Filter(func(Row) bool { return rapid.Bool().Draw(t, "keep") }))(t)
			case 2:
				f.Massage()
				once := must(f.Bytes())(t)
				again := parse(t, string(once))
				if again.Massage(); !bytes.Equal(must(again.Bytes())(t), once) {
					t.Fatalf("a second massage changed\n%s", once)
				}
			}
			saved := reread(t, f)
			wantList(t, "saved", content(saved), content(f))
			for i, s := range saved.Solutions {
				if s.Get("SolutionIndex") != fmt.Sprint(i) {
					t.Fatalf("solution %d has the index %s", i, s.Get("SolutionIndex"))
				}
			}
		}
	})
}

func TestDamagedTextIsRefusedOrSurvivesEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := drawFile(t, "file")
		at := rapid.IntRange(0, len(whole)).Draw(t, "at")
		junk := rapid.SampledFrom([]string{"", "-", " ", "\n", "\r", "[", "~", "#", "'", ": ", "\n- "}).Draw(t, "junk")
		f, err := Parse("logic.yaml", []byte(whole[:at]+junk+whole[min(len(whole), at+rapid.IntRange(0, 9).Draw(t, "cut")):]))
		if err != nil {
			wantInputError(t, err, "logic.yaml")
			return
		}
		if _, err := f.Filter(func(row Row) bool { return row.Size[0] != 0 }); err == nil {
			f.Massage()
			wantList(t, "saved", content(reread(t, f)), content(f))
		}
	})
}

func TestOnlyTheEditShowsInTheText(t *testing.T) {
	const head = "# licence\n- {MinimumRequiredVersion: 4.6.0}\n- vega20\n- gfx906\n- []\n- " + sgemmNN + "\n"
	f := parse(t, head+`- - SolutionIndex: 0
    ThreadTile: &id001 [2, 2]
  # the good one
  - SolutionIndex: 1
    Slope: 1.0e-05
    ThreadTile: *id001
    WorkGroup: *id001
- [2, 3, 0, 1]
- - - [8, 8, 1, 8]
    - [0, 1.50]
  - - [9,  9, 1, 9]  # by hand
    - [1, 2.50]
- null
`)
	must(f.Remove([]Size{{8, 8, 1, 8}}))(t)
	want := head + `-   # the good one
  - SolutionIndex: 0
    Slope: 1.0e-05
    ThreadTile: &id001 [2, 2]
    WorkGroup: *id001
- [2, 3, 0, 1]
- - - [9,  9, 1, 9]  # by hand
    - [0, 2.50]
- null
`
	if got := string(must(f.Bytes())(t)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
