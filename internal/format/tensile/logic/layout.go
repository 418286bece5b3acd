package logic

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
)

var byteOrderMark = []byte("\uFEFF")

// layout says where in a file's text its solutions, rows, anchors and aliases are.
type layout struct {
	*source
	// text has LF line ends, a last line end and no byte order mark.
	text  []byte
	lines []int
	// marks are the anchors and aliases, in order.
	marks                 []mark
	solutionList, rowList section
	// cursor is the last position looked up, so that a long line is walked once.
	cursor struct{ line, column, offset int }
}

type mark struct {
	offset int
	node   *yaml.Node
}

// section is a list whose items can be replaced as text.
type section struct {
	// start is at the first dash, or at the [] or null of an empty list. end is at the start of a line.
	start, end int
	indent     int
	spans      []span
}

// span holds the offsets of a list item: of the comments above it, of its first line, of its dash, and of its end.
type span struct {
	comments, line, dash, end int
	node                      *yaml.Node
}

// layout finds the parts of the text. A file in which they don't lie on lines of their own, such as JSON,
// is first written anew in block style.
func (src *source) layout() (*layout, error) {
	if l, ok := newLayout(src); ok {
		return l, nil
	}
	doc := src.File
	doc.Root = yamlfile.Expand(src.Root)
	e, err := findElements(doc)
	if err != nil {
		return nil, err
	}
	for _, n := range []*yaml.Node{doc.Root, yamlfile.Get(doc.Root, "Library"), e.solutions, e.table} {
		if n != nil {
			n.Style = 0
		}
	}
	data, err := yamlfile.Encode(doc.Root)
	if err != nil {
		return nil, err
	}
	rewritten, err := parseSource(src.Path, data)
	if err != nil {
		return nil, err
	}
	if l, ok := newLayout(rewritten); ok {
		return l, nil
	}
	return nil, fmt.Errorf("%s: cannot find the solutions and rows in the text", src.Path)
}

func newLayout(src *source) (*layout, bool) {
	text := bytes.TrimPrefix(src.data, byteOrderMark)
	if bytes.Contains(text, []byte("\r\n")) { // ReplaceAll would copy a large file for nothing.
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	// YAML counts these as line ends too.
	otherLineEnds := slices.ContainsFunc([]string{"\r", "\u0085", "\u2028", "\u2029"}, func(end string) bool {
		return bytes.Contains(text, []byte(end))
	})
	flowStyle := src.Root.Style != 0 || src.dict && yamlfile.Get(src.Root, "Library").Style != 0
	if !utf8.Valid(text) || otherLineEnds || flowStyle {
		return nil, false
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(slices.Clip(text), '\n')
	}
	l := &layout{source: src, text: text, lines: []int{0}}
	for line := range bytes.Lines(text) {
		l.lines = append(l.lines, l.lines[len(l.lines)-1]+len(line))
	}
	l.findMarks(src.Root)
	var solutionsOK, rowsOK bool
	l.solutionList, solutionsOK = l.section(src.solutions)
	l.rowList, rowsOK = l.section(src.table)
	return l, solutionsOK && rowsOK
}

// line counts from 1, as nodes do.
func (l *layout) line(n int) []byte { return l.text[l.lines[n-1]:l.lines[n]] }

func (l *layout) offset(n *yaml.Node) int {
	c := &l.cursor
	if c.line != n.Line || c.column > n.Column {
		c.line, c.column, c.offset = n.Line, 1, l.lines[n.Line-1]
	}
	for ; c.column < n.Column; c.column++ {
		_, width := utf8.DecodeRune(l.text[c.offset:])
		c.offset += width
	}
	return c.offset
}

func (l *layout) findMarks(n *yaml.Node) {
	if n.Kind == yaml.AliasNode || n.Anchor != "" {
		l.marks = append(l.marks, mark{l.offset(n), n})
	}
	for _, child := range n.Content {
		l.findMarks(child)
	}
}

func (l *layout) section(list *yaml.Node) (section, bool) {
	if list.Anchor != "" || list.Kind == yaml.AliasNode || list.Line >= len(l.lines) {
		return section{}, false
	}
	s := section{start: l.offset(list), end: l.lines[list.Line], indent: list.Column - 1}
	if len(list.Content) == 0 {
		value := string(bytes.TrimSpace(l.text[s.start:s.end]))
		return s, value == "[]" || value == "null"
	}
	if list.Style != 0 {
		return s, false
	}
	previous := list.Line - 1
	for i, item := range list.Content {
		line := item.Line
		for line > previous && !isDash(l.line(line), s.indent) {
			line--
		}
		if line == previous {
			return s, false
		}
		start := l.lines[line-1]
		next := span{comments: start, line: start, dash: start + s.indent, node: item}
		if i > 0 {
			next.comments = l.commentsStart(line, s.indent)
			s.spans[i-1].end = next.comments
		}
		s.spans = append(s.spans, next)
		previous = line
	}
	s.end = l.commentsStart(l.lineAfter(list), s.indent)
	s.spans[len(s.spans)-1].end = s.end
	return s, s.spans[0].dash == s.start && s.end > s.spans[len(s.spans)-1].dash
}

// lineAfter is the first line that is no part of a block list. Indentation can't tell, since the parser lets
// a wrapped value start in any column.
func (l *layout) lineAfter(list *yaml.Node) int {
	next, _ := following(l.Root, list)
	if next == nil {
		n := list.Line
		for n < len(l.lines) && !bytes.HasPrefix(l.line(n), []byte("...")) && !bytes.HasPrefix(l.line(n), []byte("---")) {
			n++
		}
		return n
	}
	n := min(next.Line, len(l.lines)-1)
	for !l.dict && !isDash(l.line(n), l.Root.Column-1) && n > list.Line {
		n--
	}
	return n
}

// following is the node that comes after target and all its content, searching below parent.
func following(parent, target *yaml.Node) (next *yaml.Node, found bool) {
	for i, child := range parent.Content {
		found = child == target
		if !found && child.Kind == yaml.MappingNode {
			next, found = following(child, target)
		}
		if found && next == nil && i+1 < len(parent.Content) {
			return parent.Content[i+1], true
		}
		if found {
			return next, true
		}
	}
	return nil, false
}

// commentsStart is the offset of the comments and blank lines directly above a line.
func (l *layout) commentsStart(line, indent int) int {
	for ; line > 1; line-- {
		if depth, first := firstCharacter(l.line(line - 1)); first != '\n' && (first != '#' || depth > indent) {
			break
		}
	}
	return l.lines[line-1]
}

func firstCharacter(line []byte) (column int, first rune) {
	rest := bytes.TrimLeft(line, " \t")
	return len(line) - len(rest), rune(rest[0])
}

// isDash reports whether a list item starts in a column of a line.
func isDash(line []byte, column int) bool {
	return len(line) > column+1 && line[column] == '-' && line[column+1] <= ' ' && len(bytes.Trim(line[:column], " -")) == 0
}
