package workload

import (
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
)

// profile is an entry of the YAML list that ROCBLAS_LAYER=4 writes at exit. Entries are parsed one at a
// time, because the file around them is often not YAML.
var profile = format{find: findProfile, parse: parseProfile}

const (
	profileMarker = "rocblas_function"
	reasonAlias   = "a YAML alias to another entry is not followed; write the values out"
)

func findProfile(text string) (start, markerEnd int) {
	i := strings.Index(text, profileMarker)
	if i < 0 || !strings.HasPrefix(strings.TrimLeft(text[i+len(profileMarker):], "\"' \t"), ":") {
		return -1, -1
	}
	start = strings.LastIndexByte(text[:i], '{')
	if start < 0 {
		start = i
	}
	return start, i + len(profileMarker)
}

// profileAlias is an entry that takes its function from another.
var profileAlias = format{
	find: func(text string) (int, int) {
		name, isAlias := strings.CutPrefix(strings.TrimLeft(text, " "), "- *")
		if isAlias && identifier(name) == name {
			return marked("- *")(text)
		}
		return marked("<<: *")(text)
	},
	parse: func(string) call { return call{reason: reasonAlias} },
}

// opensEntry reports whether a line may start an entry that goes on in the next lines.
func opensEntry(text string) bool {
	text = strings.TrimSpace(text)
	item, dashed := strings.CutPrefix(text, "-")
	item = strings.TrimLeft(item, "[ \t")
	if strings.HasPrefix(item, "{") {
		return !strings.Contains(item, "}")
	}
	return dashed && (item == "" || item[0] == '&' || startsWithKey(item))
}

// continuesEntry reports whether a line belongs to the entry that has the given first and last lines.
func continuesEntry(first, last, text string) bool {
	body := strings.TrimSpace(text)
	switch {
	case strings.Contains(last, "}") && !isComment(last):
		return false
	case body == "" || body[0] == '#' || body[0] == '}':
		return true
	}
	indent := func(s string) int { return len(s) - len(strings.TrimLeft(s, " \t")) }
	// A wrapped flow mapping may break between a key and its value.
	return indent(text) > indent(first) && (startsWithKey(body) || strings.HasSuffix(last, ":") && body[0] != '-')
}

func startsWithKey(text string) bool {
	text = strings.TrimLeft(text, `"'`)
	key := identifier(text)
	return strings.HasPrefix(text, "<<:") ||
		key != "" && !isDigit(key[0]) && strings.HasPrefix(strings.TrimLeft(text[len(key):], `"' `), ":")
}

func parseProfile(text string) call {
	flow := strings.HasPrefix(strings.TrimLeft(text, "-[ \t\n"), "{")
	if flow {
		end := strings.IndexByte(text, '}')
		if end < 0 {
			return call{reason: "the profile entry is cut off before its closing brace", damaged: true}
		}
		text = text[strings.IndexByte(text, '{') : end+1]
	}
	a, ok := flatEntry(text)
	var last argument
	if !ok {
		a, last = yamlEntry(text)
		if !a.has(argFunction) && a.reason != "" {
			return call{reason: a.reason}
		}
	}
	if a.values[argFunction] == matmul {
		a.addPyTorchBias(text)
	}
	c := a.rocBLASCall()
	c.noBeta = !a.has(argBeta)
	if a.has(argCallCount) {
		c.layer = profileLayer
	}
	if !flow {
		switch {
		case a.lastIsCut(last):
			c.extent = cutNumber
		case a.has(argTransB) && (a.has(argCallCount) || a.has(argIters)):
			c.extent = full
		default:
			c.extent = sizesOnly
		}
	}
	return c
}

// flatEntry reads the flat one-line form that rocBLAS writes, many times faster than a YAML parser.
func flatEntry(text string) (a arguments, ok bool) {
	if len(text) < 2 || text[0] != '{' || strings.ContainsAny(text[1:len(text)-1], "{}[]&*!#\\\n") {
		return a, false
	}
	for pair := range strings.SplitSeq(text[1:len(text)-1], ",") {
		key, value, found := strings.Cut(pair, ":")
		if !found || strings.Contains(value, ":") {
			return a, false
		}
		key = strings.Trim(key, " \t\"'")
		a.setNamed(argumentNamed(key), key, strings.Trim(value, " \t\"'"))
	}
	return a, true
}

// yamlEntry reads an entry in any style of YAML, and gives its last key too.
func yamlEntry(text string) (a arguments, last argument) {
	f, err := yamlfile.Parse("", []byte(strings.ReplaceAll(text, "\t", "  ")))
	if err != nil {
		if strings.Contains(err.Error(), "unknown anchor") {
			a.fail(reasonAlias)
		}
		a.fail("the profile entry is not valid YAML, or is past the limits on nesting and aliases")
		return a, last
	}
	entry := f.Root
	if entry.Kind == yaml.SequenceNode && len(entry.Content) == 1 {
		entry = entry.Content[0]
	}
	for i := 0; entry.Kind == yaml.MappingNode && i < len(entry.Content); i += 2 {
		key, value := entry.Content[i].Value, yamlfile.Resolve(entry.Content[i+1])
		last = argumentNamed(key)
		if value.Kind != yaml.ScalarNode && (last != argUnknown || key == "<<") {
			a.fail("%s is a list or a mapping; write an entry with plain values for each problem", key)
		}
		a.setNamed(last, key, value.Value)
	}
	return a, last
}
