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
	shown := 0
	for _, path := range paths {
		tree, err := listFolder(path)
		if err != nil {
			return warnings, err
		}
		before := shown
		for _, e := range tree.entries {
			if err := ctx.Err(); err != nil {
				return warnings, err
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
				warnings = append(warnings, e.path+" is not logic")
				continue
			}
			if err != nil {
				return warnings, err
			}
			if shown > 0 {
				fmt.Fprintln(w)
			}
			shown++
			if err := file.Print(w, sizes); err != nil {
				return warnings, err
			}
		}
		if shown == before {
			return warnings, fault.Input("%s holds no logic and no catalog; name a .yaml or .dat file, or a folder with one", path)
		}
	}
	return warnings, nil
}
