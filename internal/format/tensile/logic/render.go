package logic

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
)

// Bytes is the file's text. What has not changed keeps the text that it was read with, apart from solution
// numbers; a file with no change is returned byte for byte.
func (f *File) Bytes() ([]byte, error) {
	if f.unedited() {
		return f.source.data, nil
	}
	l, err := f.source.layout()
	if err != nil {
		return nil, err
	}
	r := &renderer{layout: l, file: f, defined: map[string]*yaml.Node{}}
	r.out.Grow(len(l.text) + len(l.text)/8)
	type part struct {
		section
		length int
		write  func(i int)
	}
	parts := []part{{l.solutionList, len(f.Solutions), r.solution}, {l.rowList, len(f.Rows), r.row}}
	slices.SortFunc(parts, func(a, b part) int { return a.start - b.start })
	at := 0
	for _, p := range parts {
		r.copy(at, p.start)
		r.list(p.section, p.length, p.write)
		at = p.end
	}
	r.copy(at, len(l.text), r.tileEdits()...)

	out := r.out.Bytes()
	if first, _, _ := bytes.Cut(f.source.data, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		out = bytes.ReplaceAll(out, []byte("\n"), []byte("\r\n"))
	}
	if bytes.HasPrefix(f.source.data, byteOrderMark) {
		out = slices.Concat(byteOrderMark, out)
	}
	return out, r.err
}

func (f *File) unedited() bool {
	src := f.source
	if src.table == nil {
		return true
	}
	for i, s := range f.Solutions {
		if s.place != (place{src, i}) {
			return false
		}
	}
	for i, row := range f.Rows {
		if row.place != (place{src, i}) || !row.sameProblemAndSpeed() || row.Solution != src.rows[i].Solution {
			return false
		}
	}
	return len(f.Solutions) == len(items(src.solutions)) && len(f.Rows) == len(src.rows)
}

// sameProblemAndSpeed compares a row with what was read in its place.
func (r Row) sameProblemAndSpeed() bool {
	read := r.source.rows[r.at]
	return slices.Equal(r.Size, read.Size) && r.Speed == read.Speed && slices.Equal(r.Extra, read.Extra)
}

// renderer writes a file from the text that it was read with.
type renderer struct {
	*layout
	file *File
	out  bytes.Buffer
	err  error
	// defined holds the anchors that the output has so far.
	defined map[string]*yaml.Node
	// margin indents the items of the current list. pending is the text to write before the next dash.
	margin, pending string
}

// edit gives a plain scalar a new value.
type edit struct {
	node  *yaml.Node
	value int
}

func (r *renderer) list(s section, length int, write func(i int)) {
	r.margin = strings.Repeat(" ", s.indent)
	r.pending = ""
	before := r.text[bytes.LastIndexByte(r.text[:s.start], '\n')+1 : s.start]
	switch {
	case length == 0 && len(bytes.TrimSpace(before)) == 0:
		r.out.WriteString("  []\n") // A list may be level with its key, but [] may not.
	case length == 0:
		r.out.WriteString("[]\n")
	case bytes.ContainsRune(before, ':'):
		depth, _ := firstCharacter(before)
		r.out.Truncate(len(bytes.TrimRight(r.out.Bytes(), " ")))
		r.margin = strings.Repeat(" ", depth)
		r.pending = "\n" + r.margin
	}
	for i := range length {
		write(i)
		r.pending = r.margin
	}
}

func (r *renderer) solution(i int) {
	s := r.file.Solutions[i]
	if s.source == r.file.source {
		item := r.solutionList.spans[s.at]
		index := yamlfile.Get(item.node, "SolutionIndex")
		switch {
		case index == nil || index.Value == strconv.Itoa(i):
			r.copyItem(item)
			return
		case item.node.Anchor == "" && index.Tag == "!!int" && editableInPlace(index) && slices.Contains(item.node.Content, index):
			r.copyItem(item, edit{index, i})
			return
		}
	}
	node := withKey(s.Node, "SolutionIndex", yamlfile.Scalar(strconv.Itoa(i)))
	data, err := yamlfile.Encode(yamlfile.Sequence(yamlfile.Expand(node)))
	r.writeItem(string(data), err)
}

func (r *renderer) row(i int) {
	row := r.file.Rows[i]
	if row.source == r.file.source && row.sameProblemAndSpeed() {
		item := r.rowList.spans[row.at]
		switch {
		case row.Solution == row.source.rows[row.at].Solution:
			r.copyItem(item)
			return
		case item.node.Kind == yaml.SequenceNode && item.node.Anchor == "" && editableInPlace(item.node.Content[1]):
			r.copyItem(item, edit{item.node.Content[1].Content[0], row.Solution})
			return
		}
	}
	r.writeItem(row.text())
}

func (r *renderer) tileEdits() []edit {
	if len(r.file.tiles) == 0 || !r.tilesEditable() {
		return nil
	}
	number := map[*Solution]int{}
	for i, s := range r.file.Solutions {
		number[s] = i
	}
	var edits []edit
	for i, n := range r.tileIndices() {
		edits = append(edits, edit{n, number[r.file.tiles[i]]})
	}
	return edits
}

// copyItem writes an item with the text that it had.
func (r *renderer) copyItem(item span, edits ...edit) {
	if item.comments < item.line {
		r.out.Write(r.text[item.comments:item.line])
		r.pending = r.margin
	}
	r.out.WriteString(r.pending)
	r.copy(item.dash, item.end, edits...)
}

// writeItem indents and writes a newly encoded item.
func (r *renderer) writeItem(item string, err error) {
	r.err = cmp.Or(r.err, err)
	for line := range strings.Lines(item) {
		r.out.WriteString(r.pending)
		r.out.WriteString(line)
		r.pending = r.margin
	}
}

func (r *renderer) copy(from, to int, edits ...edit) {
	for _, e := range edits {
		at := r.offset(e.node)
		r.copyText(from, at)
		r.out.WriteString(strconv.Itoa(e.value))
		from = at + len(e.node.Value)
	}
	r.copyText(from, to)
}

// copyText copies a part of the source. Where an anchor was dropped with its solution or row, the first alias
// to it gets the anchor and the value.
func (r *renderer) copyText(from, to int) {
	first, _ := slices.BinarySearchFunc(r.marks, from, func(m mark, offset int) int { return m.offset - offset })
	for _, m := range r.marks[first:] {
		if m.offset >= to {
			break
		}
		n := m.node
		switch {
		case n.Kind != yaml.AliasNode:
			r.defined[n.Anchor] = n
		case r.defined[n.Value] != n.Alias:
			value, err := yamlfile.OneLine(n.Alias)
			r.err = cmp.Or(r.err, err)
			r.out.Write(r.text[from:m.offset])
			r.out.WriteString("&" + n.Value + " " + value)
			from = m.offset + len("*") + len(n.Value)
			r.defined[n.Value] = n.Alias
		}
	}
	r.out.Write(r.text[from:to])
}
