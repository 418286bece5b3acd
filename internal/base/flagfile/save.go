package flagfile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"
	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/yamlfile"
)

// Save writes the flags that were set, but for those named, as a file that Apply reads back.
func Save(path string, flags *pflag.FlagSet, except ...string) (err error) {
	settings := &yaml.Node{Kind: yaml.MappingNode}
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed || flag.Name == Flag || slices.Contains(except, flag.Name) {
			return
		}
		scalar := func(value string) *yaml.Node {
			value, failure := seenFrom(filepath.Dir(path), flag, value)
			err = errors.Join(err, failure)
			n := &yaml.Node{Kind: yaml.ScalarNode, Value: value}
			if n.ShortTag() == "!!null" {
				n.Tag = "!!str"
			}
			return n
		}
		value := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			for _, item := range list.GetSlice() {
				value.Content = append(value.Content, scalar(item))
			}
		} else {
			value = scalar(flag.Value.String())
		}
		settings.Content = append(settings.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: flag.Name}, value)
	})
	data, failure := yamlfile.Encode(settings)
	if err = errors.Join(err, failure); err != nil {
		return err
	}
	return fileio.Write(path, data)
}

// seenFrom makes a relative path relative to a folder, and leaves any other value alone.
func seenFrom(dir string, flag *pflag.Flag, value string) (string, error) {
	_, isPath := flag.Annotations[pathMark]
	_, isLibrary := flag.Annotations[libraryMark]
	if _, err := os.Stat(value); value == "" || filepath.IsAbs(value) || !isPath && (!isLibrary || err != nil) {
		return value, nil
	}
	dir, errDir := filepath.Abs(dir)
	value, errValue := filepath.Abs(value)
	value, err := filepath.Rel(dir, value)
	return value, errors.Join(errDir, errValue, err)
}
