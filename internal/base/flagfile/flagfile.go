// Package flagfile sets flags from a YAML file, so that every flag is a setting too and none can be left out.
package flagfile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
)

// Flag names the file. It is no setting itself.
const Flag = "config"

const (
	pathMark    = "flagfile_path"
	libraryMark = "flagfile_library"
)

// MarkPaths makes the file's values for these flags relative to the file.
func MarkPaths(flags *pflag.FlagSet, names ...string) { mark(flags, pathMark, names) }

// MarkLibraries is MarkPaths for flags that also take a bare name, which the dynamic loader looks up.
func MarkLibraries(flags *pflag.FlagSet, names ...string) { mark(flags, libraryMark, names) }

func mark(flags *pflag.FlagSet, mark string, names []string) {
	for _, name := range names {
		flags.Lookup(name).Annotations = map[string][]string{mark: {}}
	}
}

// namesFile reports whether the flag takes paths, or takes libraries and path exists.
func namesFile(flag *pflag.Flag, path string) bool {
	if flag.Annotations[libraryMark] != nil {
		_, err := os.Stat(path)
		return err == nil
	}
	return flag.Annotations[pathMark] != nil
}

// Apply sets each flag that the file names and the command line did not.
// A key is a flag's name, in any letter case and with _ or - between its words.
// check validates the flags. It is called after each setting, so that its error gets that line.
func Apply(path string, flags *pflag.FlagSet, check func() error) error {
	f, err := yamlfile.Read(path)
	if err != nil || f.Root.Tag == "!!null" {
		return err
	}
	if f.Root.Kind != yaml.MappingNode {
		return f.Errorf(f.Root, "this is no list of settings; write one on each line, as in `budget: 10m`")
	}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != Flag && flag.Name != "help" {
			names = append(names, flag.Name)
		}
	})
	for pair := range slices.Chunk(f.Root.Content, 2) {
		name := strings.ToLower(strings.TrimLeft(pair[0].Value, "-"))
		name = strings.ReplaceAll(name, "_", "-")
		if slices.Contains(names, name) {
			pair[0].Value = name
		}
	}
	if err := f.OnlyKeys(f.Root, names...); err != nil {
		return err
	}
	for pair := range slices.Chunk(f.Root.Content, 2) {
		flag := flags.Lookup(pair[0].Value)
		value := yamlfile.Resolve(pair[1])
		items, fits := items(flag, value)
		if !fits {
			return f.Errorf(pair[0], "%s takes a single value: %s", flag.Name, flag.Usage)
		}
		if flag.Changed || value.Tag == "!!null" {
			continue
		}
		for _, item := range items {
			if err := flags.Set(flag.Name, text(flag, item, filepath.Dir(path))); err != nil {
				return f.Errorf(item, "%s cannot be %q: %s", flag.Name, item.Value, explain(flag, err))
			}
		}
		if err := check(); err != nil {
			return f.Errorf(value, "%w", err)
		}
	}
	return nil
}

// items are the scalars of a value. Only a flag that holds a list takes several, as a sequence or between commas.
func items(flag *pflag.Flag, value *yaml.Node) (scalars []*yaml.Node, fits bool) {
	_, isList := flag.Value.(pflag.SliceValue)
	switch {
	case !isList:
		return []*yaml.Node{value}, value.Kind == yaml.ScalarNode
	case value.Kind == yaml.ScalarNode:
		for part := range strings.SplitSeq(value.Value, ",") {
			scalars = append(scalars, &yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(part), Line: value.Line})
		}
		return scalars, true
	}
	for _, item := range value.Content {
		item = yamlfile.Resolve(item)
		if item.Kind != yaml.ScalarNode {
			return nil, false
		}
		scalars = append(scalars, item)
	}
	return scalars, value.Kind == yaml.SequenceNode
}

// text is a value as it would be typed on the command line.
func text(flag *pflag.Flag, value *yaml.Node, dir string) string {
	var on bool
	if flag.NoOptDefVal != "" && value.Decode(&on) == nil { // yes, no, on and off too
		if on {
			return flag.NoOptDefVal
		}
		return flag.DefValue
	}
	if value.Value == "" || filepath.IsAbs(value.Value) {
		return value.Value
	}
	isLibraryPath := flag.Annotations[libraryMark] != nil && strings.Contains(value.Value, "/")
	if isLibraryPath || namesFile(flag, filepath.Join(dir, value.Value)) {
		return dir + "/" + value.Value
	}
	return value.Value
}

func explain(flag *pflag.Flag, err error) string {
	switch flag.Value.Type() {
	case "duration":
		return "use a time with its unit, such as 90s or 10m"
	case "int":
		return "use a whole number"
	case "float64":
		return "use a number such as 0.97"
	case "bool":
		return "use true or false"
	}
	return errors.Unwrap(err).Error()
}
