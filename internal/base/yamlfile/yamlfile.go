// Package yamlfile reads YAML that users may have edited, within limits and with errors that name file and
// line. It also writes YAML, from values or node by node.
package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
)

// Limits on one document. The largest logic file that rocBLAS ships has under 10 MiB and nests 12 deep.
const (
	MaxBytes = 64 << 20
	MaxDepth = 64
	// MaxAliasNodes bounds what aliases add to a document when they are written out.
	MaxAliasNodes = 4_000_000
)

// File is a parsed document.
type File struct {
	Path string
	// Document holds Root and the comments around it.
	Document *yaml.Node
	// Root is a null scalar in a file with no content.
	Root *yaml.Node
}

// ReadBytes reads a file of at most MaxBytes.
func ReadBytes(path string) ([]byte, error) {
	return fileio.ReadBytes(path, fileio.Limit{Bytes: MaxBytes, Kind: "a YAML file", Remedy: "split it"})
}

// Read reads and parses a file.
func Read(path string) (File, error) {
	data, err := ReadBytes(path)
	if err != nil {
		return File{}, err
	}
	return Parse(path, data)
}

// Parse parses the text of the file at path.
func Parse(path string, data []byte) (File, error) {
	f := File{Path: path, Document: new(yaml.Node), Root: &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1}}
	data, err := io.ReadAll(fileio.DecodeText(bytes.NewReader(data)))
	if err != nil {
		return f, f.Explain(err)
	}
	// With CRLF, yaml.v3 takes each comment line for a paragraph of its own.
	decoder := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))))
	if err := decoder.Decode(f.Document); errors.Is(err, io.EOF) {
		return f, nil
	} else if err != nil {
		return f, f.Explain(err)
	}
	f.Root = f.Document.Content[0]
	for {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return f, f.Explain(err)
		}
		if next.Content[0].Tag != "!!null" {
			return f, f.Errorf(&next, "a second YAML document starts here; keep one document in a file")
		}
	}
	g := guard{file: f, anchors: map[*yaml.Node]extent{}}
	_, err = g.measure(f.Root, 1)
	return f, err
}

// Errorf reports bad input at a node.
func (f File) Errorf(at *yaml.Node, format string, args ...any) error {
	return fault.Input("%s:%d: "+format, append([]any{f.Path, at.Line}, args...)...)
}

var linePrefix = regexp.MustCompile(`(?s)^yaml: (?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`)

// Explain rewords an error of yaml.v3 about this file.
func (f File) Explain(err error) error {
	where, cause := f.Path, err.Error()
	if m := linePrefix.FindStringSubmatch(cause); m != nil {
		where = strings.TrimSuffix(where+":"+m[1], ":")
		cause = m[2]
	}
	return fault.Input("%s: %s; correct the YAML there", where, cause)
}

// Resolve follows an alias.
func Resolve(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// Get is the value of a key, or nil where n is no mapping or lacks the key.
func Get(n *yaml.Node, key string) *yaml.Node {
	n = Resolve(n)
	if n == nil || n.Kind != yaml.MappingNode {
		return nil
	}
	for i := 0; i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return Resolve(n.Content[i+1])
		}
	}
	return nil
}

// OnlyKeys refuses a mapping that has a key twice, or any other key than those given.
func (f File) OnlyKeys(n *yaml.Node, known ...string) error {
	n = Resolve(n)
	if n.Kind != yaml.MappingNode {
		return nil
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		if !slices.Contains(known, key.Value) {
			return f.Errorf(key, "the key %q is unknown here; use one of %s", key.Value, strings.Join(known, ", "))
		}
		if seen[key.Value] {
			return f.Errorf(key, "the key %q stands twice; keep one", key.Value)
		}
		seen[key.Value] = true
	}
	return nil
}
