package logic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/format/tensile/catalog"
)

// Show describes logic files, .dat catalogs, or all of both in a tree; with sizes it lists each row too.
// It returns a warning for each YAML file in a tree that is not logic.
func Show(ctx context.Context, w io.Writer, paths []string, sizes bool) (warnings []string, err error) {
	s := shower{w: w, sizes: sizes}
	for _, path := range paths {
		if err := s.show(ctx, path); err != nil {
			return s.warnings, err
		}
	}
	return s.warnings, nil
}

type shower struct {
	w        io.Writer
	sizes    bool
	shown    int
	warnings []string
}

func (s *shower) show(ctx context.Context, path string) error {
	tree, err := listFolder(path)
	if err != nil {
		return err
	}
	before := s.shown
	for _, e := range tree.entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		var file interface{ Print(io.Writer, bool) error }
		named := e.path == path
		switch {
		case catalog.IsMain(e.name) || named && strings.EqualFold(filepath.Ext(e.name), ".dat"):
			file, err = catalog.Read(e.path)
		case isYAML(e.name) || named:
			file, err = Read(e.path)
		default:
			continue
		}
		if !named && errors.Is(err, ErrNotLogic) {
			s.warnings = append(s.warnings, e.path+" is not logic")
			continue
		} else if err != nil {
			return err
		}
		if s.shown++; s.shown > 1 {
			fmt.Fprintln(s.w)
		}
		if err := file.Print(s.w, s.sizes); err != nil {
			return err
		}
	}
	if s.shown == before {
		return fault.Input("%s holds no logic and no catalog; name a .yaml or .dat file, or a folder with one", path)
	}
	return nil
}
