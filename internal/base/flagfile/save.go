package flagfile

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"
	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/yamlfile"
)

// Save writes the flags that were set, but for those named, as a file that Apply reads back.
func Save(path string, flags *pflag.FlagSet, except ...string) error {
	settings := yamlfile.Mapping()
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != Flag && !slices.Contains(except, flag.Name) {
			value, err := valueNode(flag, filepath.Dir(path))
			errs = append(errs, err)
			yamlfile.Set(settings, flag.Name, value)
		}
	})
	if err := errors.Join(errs...); err != nil {
		return err
	}
	data, err := yamlfile.Encode(settings)
	if err != nil {
		return err
	}
	return fileio.Write(path, data)
}

// valueNode is a flag's value for a file in dir.
func valueNode(flag *pflag.Flag, dir string) (*yaml.Node, error) {
	values := []string{flag.Value.String()}
	list, isList := flag.Value.(pflag.SliceValue)
	if isList {
		values = list.GetSlice()
	}
	items := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, value := range values {
		value, err := relativeTo(dir, flag, value)
		if err != nil {
			return nil, err
		}
		item := yamlfile.Scalar(value)
		if item.ShortTag() == "!!null" {
			item.Tag = "!!str"
		}
		items.Content = append(items.Content, item)
	}
	if isList {
		return items, nil
	}
	return items.Content[0], nil
}

// relativeTo makes a relative path relative to dir, and leaves any other value alone.
func relativeTo(dir string, flag *pflag.Flag, value string) (string, error) {
	if value == "" || filepath.IsAbs(value) || !namesFile(flag, value) {
		return value, nil
	}
	dir, errDir := filepath.Abs(dir)
	value, errValue := filepath.Abs(value)
	value, err := filepath.Rel(dir, value)
	return value, errors.Join(errDir, errValue, err)
}
