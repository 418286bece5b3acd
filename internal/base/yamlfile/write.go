package yamlfile

import (
	"bytes"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Encode writes a value or a node with the indentation of Tensile's files.
func Encode[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// OneLine writes a node in flow style, with its aliases written out.
func OneLine(n *yaml.Node) (string, error) {
	list := Sequence(Expand(n))
	list.Style = yaml.FlowStyle
	data, err := Encode(list)
	return strings.TrimSuffix(strings.TrimPrefix(string(data), "["), "]\n"), err
}

// Float writes x in a format of strconv.FormatFloat, always with a point: PyYAML reads 1e-05 as a string.
func Float(x float64, format byte) string {
	mantissa, exponent, scientific := strings.Cut(strconv.FormatFloat(x, format, -1, 64), "e")
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	if scientific {
		return mantissa + "e" + exponent
	}
	return mantissa
}

// Node converts a value to a node.
func Node[T any](value T) (*yaml.Node, error) {
	n := new(yaml.Node)
	return n, n.Encode(value)
}

// Flow converts a value to a node that is written on one line.
func Flow[T any](value T) (*yaml.Node, error) {
	n, err := Node(value)
	n.Style = yaml.FlowStyle
	return n, err
}

// Scalar is written without quotes where YAML allows, so 8 is read back as a number.
func Scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// Sequence returns a list in block style.
func Sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// Mapping returns an empty mapping in block style.
func Mapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

// Pair returns a mapping with one key.
func Pair(key string, value *yaml.Node) *yaml.Node {
	m := Mapping()
	Set(m, key, value)
	return m
}

// Set replaces the value of a key, or adds the key at the end. A nil value changes nothing.
func Set(mapping *yaml.Node, key string, value *yaml.Node) {
	if value == nil {
		return
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			mapping.Content[i+1] = value
			return
		}
	}
	mapping.Content = append(mapping.Content, Scalar(key), value)
}

// Expand copies a node with its aliases written out and without comments, so that it can stand anywhere.
func Expand(n *yaml.Node) *yaml.Node {
	n = Resolve(n)
	out := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
	if n.Tag == "!!null" {
		out.Value = "null"
	}
	for _, child := range n.Content {
		out.Content = append(out.Content, Expand(child))
	}
	return out
}
