package logic

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// Size is [M, N, batch, K], or that followed by ldd, ldc, lda and ldb.
type Size []int64

// SizeOf is the eight-number size of a problem.
func SizeOf(p gemm.Problem) Size { return tensile.Exact(p) }

// Trimmed is the size without its four leading dimensions.
func (s Size) Trimmed() Size {
	if len(s) < 8 {
		return s
	}
	return s[:len(s)-4]
}

// String writes the size as logic files do.
func (s Size) String() string {
	out := []byte{'['}
	for i, n := range s {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = strconv.AppendInt(out, n, 10)
	}
	return string(append(out, ']'))
}

// place is the file and the position from which a solution or row was read. A new one has no source.
type place struct {
	source *source
	at     int
}

// Row names the winner for one size.
type Row struct {
	Size Size
	// Solution is a position in the file's Solutions.
	Solution int
	// Speed is in the file's Unit.
	Speed float64
	// Extra holds the row's elements after the second: in gemmtune's own logic, a mapping with the rest of the
	// problem. They are part of the row's key, and such a row is never trimmed.
	Extra []*yaml.Node

	place
	node *yaml.Node
}

func parseRow(n *yaml.Node) (Row, bool) {
	parts := items(n)
	if len(parts) < 2 || len(items(parts[0])) < 3 || len(items(parts[1])) < 2 {
		return Row{}, false
	}
	row := Row{Size: make(Size, len(items(parts[0]))), Extra: parts[2:], node: n}
	for i, number := range items(parts[0]) {
		var ok bool
		row.Size[i], ok = integer(number)
		if !ok || row.Size[i] < 0 {
			return row, false
		}
	}
	winner := items(parts[1])
	solution, ok := integer(winner[0])
	speed, err := parseSpeed(text(winner[1]))
	row.Solution, row.Speed = int(solution), speed
	return row, ok && err == nil
}

// measuredSpeed is 0 where the speed is infinite, and so says nothing about its unit.
func (r Row) measuredSpeed() float64 {
	if math.IsInf(r.Speed, 1) {
		return 0
	}
	return r.Speed
}

func (r Row) trimmed() Row {
	if len(r.Extra) == 0 {
		r.Size = r.Size.Trimmed()
	}
	return r
}

// withSolution is a new row for the same problem and speed.
func (r Row) withSolution(number int) Row {
	r.Solution = number
	r.place = place{}
	return r
}

// key is the same text for rows that answer the same problem.
func (r Row) key() string {
	key := r.Size.String()
	for _, n := range r.Extra {
		key += canonical(n)
	}
	return key
}

// text writes the row as a list item, in the style that it was read in. It does without the YAML encoder, since a
// merge may write tens of thousands of rows.
func (r Row) text() (string, error) {
	var afterSpeed []*yaml.Node
	if r.node != nil {
		afterSpeed = items(r.node.Content[1])[2:]
	}
	winner, errWinner := appendOneLine([]string{strconv.Itoa(r.Solution), formatSpeed(r.Speed)}, afterSpeed)
	parts, errExtra := appendOneLine([]string{r.Size.String(), "[" + strings.Join(winner, ", ") + "]"}, r.Extra)
	err := cmp.Or(errWinner, errExtra)
	if r.node != nil && r.node.Style&yaml.FlowStyle != 0 {
		return "- [" + strings.Join(parts, ", ") + "]\n", err
	}
	return "- - " + strings.Join(parts, "\n  - ") + "\n", err
}

func appendOneLine(texts []string, nodes []*yaml.Node) ([]string, error) {
	for _, n := range nodes {
		text, err := yamlfile.OneLine(n)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// infinite is the speed of a size whose time Tensile measured as 0. rocBLAS ships such rows.
const infinite = ".inf"

func parseSpeed(text string) (float64, error) {
	if strings.EqualFold(strings.TrimPrefix(text, "+"), infinite) {
		return math.Inf(1), nil
	}
	return strconv.ParseFloat(text, 64)
}

func formatSpeed(speed float64) string {
	if math.IsInf(speed, 1) {
		return infinite
	}
	return yamlfile.Float(speed, 'f')
}
