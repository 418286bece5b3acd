package logic

import (
	"io"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/base/fault"
)

// FuzzEdit holds that any text is refused as bad input, or keeps its other rows when the first is removed and the file is saved.
func FuzzEdit(f *testing.F) {
	flow := sample{
		solutions: []string{"Name: a, ThreadTile: &tile [4, 4]", "Name: b, ThreadTile: *tile"},
		rows:      []string{"[8, 8, 1, 8], [0, 200.0]", "[16, 8, 1, 8], [1, 300.0]"},
	}.String()
	block := strings.NewReplacer(
		"{Name: b, ThreadTile: *tile, SolutionIndex: 1}", "Name: b # tuned by hand\n    SolutionIndex: 1",
		"[[16, 8, 1, 8], [1, 300.0]]", "- [16, 8, 1, 8]\n    - [1, 300.0]",
	).Replace(flow)
	f.Add(flow)
	f.Add(block)
	f.Add("ArchitectureName: gfx906\nProblemType: " + sgemmNN + "\nSolutions:\n- &first {Name: a}\n# Why b won.\n- Name: |\n    b\n  Base: *first\n" +
		"Library:\n  table:\n  - [&size [8, 8, 1, 8], [0, 5]]\n  - [*size, [1, 6]]\n  distance: Equality\n")
	f.Add("\ufeff" + strings.ReplaceAll(block, "\n", "\r\n"))

	f.Fuzz(func(t *testing.T, text string) {
		refused := func(err error) bool {
			if err != nil && fault.ExitStatus(err) != fault.ExitInput {
				t.Fatalf("%v is not marked as bad input", err)
			}
			return err != nil
		}
		file, err := Parse("logic.yaml", []byte(text))
		if refused(err) || refused(file.Print(io.Discard, true)) || len(file.Rows) == 0 {
			return
		}
		file.Rows = slices.Delete(file.Rows, 0, 1)
		file.dropUnused()
		saved, err := file.Bytes()
		if refused(err) {
			return
		}
		wantList(t, "rows", table(parse(t, string(saved))), table(file))
	})
}
