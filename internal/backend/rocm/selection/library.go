package selection

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/tensile"
)

// writeEntries writes the winners where a config's logic goes, and gives the files as the work folder stores them. A
// group counts to the config of its heaviest problem.
func (t *Tuner) writeEntries(configs []tensile.Config, groups []*group) (files []string, err error) {
	byConfig := map[string][]override.Entry{}
	for _, g := range groups {
		if tr := g.winner(); tr != nil {
			config := g.problems[0].config
			byConfig[config] = append(byConfig[config], g.entry(tr.Solution))
		}
	}
	for _, c := range configs {
		path := filepath.Join(t.Work.Logic(c.Path), "entries.json")
		if entries := byConfig[c.Path]; len(entries) > 0 {
			err = errors.Join(err, fileio.WriteJSON(path, entries))
			files = append(files, t.Work.Rel(path))
		} else {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return files, err
}

// Build makes a work folder's library of the tuned entries, less those with a withdrawn problem. It gives the files.
func Build(work layout.Work, target override.Target, tuning backend.Tuning) (override.Set, []string, error) {
	set := override.Set{Target: target}
	for _, name := range tuning.Logic {
		entries, err := fileio.ReadJSON[[]override.Entry](work.Path(name))
		if err != nil {
			return set, nil, err
		}
		set.Entries = append(set.Entries, entries...)
	}
	set.Entries = slices.DeleteFunc(set.Entries, func(e override.Entry) bool { return slices.ContainsFunc(tuning.Withdrawn, e.Has) })
	if _, err := os.Stat(filepath.Join(work.Library(), override.SetFile)); err != nil {
		// A Tensile library that the other method left must not stay beside the files.
		if err := os.RemoveAll(work.Library()); err != nil {
			return set, nil, err
		}
	}
	files, err := set.Write(work.Library())
	return set, files, err
}
