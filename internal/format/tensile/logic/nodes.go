package logic

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
)

// items are the members of a list. Any other node has none.
func items(n *yaml.Node) []*yaml.Node {
	n = yamlfile.Resolve(n)
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

// isList counts null as an empty list.
func isList(n *yaml.Node) bool {
	n = yamlfile.Resolve(n)
	return n == nil || n.Kind == yaml.SequenceNode || n.Tag == "!!null"
}

// text is a scalar's value, and empty for null or anything else.
func text(n *yaml.Node) string {
	n = yamlfile.Resolve(n)
	if n == nil || n.Tag == "!!null" {
		return ""
	}
	return n.Value
}

func integer(n *yaml.Node) (int64, bool) {
	i, err := strconv.ParseInt(text(n), 10, 64)
	return i, err == nil
}

// repeatedKey is the second place at which a mapping has key, or nil.
func repeatedKey(mapping *yaml.Node, key string) *yaml.Node {
	seen := false
	for i := 0; i < len(mapping.Content); i += 2 {
		if n := mapping.Content[i]; n.Value == key {
			if seen {
				return n
			}
			seen = true
		}
	}
	return nil
}

// canonical is the same text for values that Tensile takes as equal: true is 1, 2.0 is 2, keys have no order.
func canonical(n *yaml.Node) string {
	n = yamlfile.Resolve(n)
	if n == nil {
		return "null"
	}
	var parts []string
	switch n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, canonical(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			parts = append(parts, canonical(n.Content[i])+":"+canonical(n.Content[i+1]))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ",") + "}"
	}
	switch n.Tag {
	case "!!null":
		return "null"
	case "!!int":
		return n.Value
	case "!!float":
		if x, err := strconv.ParseFloat(n.Value, 64); err == nil {
			return strconv.FormatFloat(x, 'f', -1, 64)
		}
	}
	if n.Style == 0 { // Tensile reads YAML 1.1, which has more words for a truth value.
		switch n.Value {
		case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
			return "1"
		case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
			return "0"
		}
	}
	if _, whole := integer(n); whole {
		return n.Value
	}
	return strconv.Quote(n.Value)
}

// truthy reports whether Python would take the value as true.
func truthy(n *yaml.Node) bool {
	switch canonical(n) {
	case "null", "0", `""`, "[]", "{}":
		return false
	}
	return true
}

// editableInPlace reports whether n has no anchor, alias, tag or quotes, so that its numbers can be replaced as text.
func editableInPlace(n *yaml.Node) bool {
	return n.Kind != yaml.AliasNode && n.Anchor == "" && n.Style&^yaml.FlowStyle == 0 &&
		!slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !editableInPlace(child) })
}

// withKey copies a mapping and sets a key in the copy. A new key goes where Tensile's sorting puts it.
func withKey(mapping *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	out := *mapping
	out.Content = slices.Clone(mapping.Content)
	at := len(out.Content)
	for i := at - 2; i >= 0; i -= 2 {
		if name := out.Content[i].Value; name == key {
			out.Content[i+1] = value
			return &out
		} else if name > key {
			at = i
		}
	}
	out.Content = slices.Insert(out.Content, at, yamlfile.Scalar(key), value)
	return &out
}
