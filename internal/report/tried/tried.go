// Package tried keeps what `gemmtune try` last measured on a work folder's library, for exec and the reports.
package tried

import (
	"path/filepath"
	"slices"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/tensile/catalog"
	"gemmtune/internal/report"
)

// Build identifies a library. Both digests are quick even for Tensile's thousands of files.
type Build struct {
	// Library changes with its code or its entries, and Entries only with those.
	Library string `json:"library"`
	Entries string `json:"entries,omitempty"`
}

type record struct {
	Build
	Program report.Program `json:"program"`
}

// BuildOf describes a folder's library as it is now.
func BuildOf(work layout.Work) Build {
	files, _ := layout.Files(work.Library())
	// Override files have no catalog, and are themselves the list of entries.
	hasCatalog := slices.ContainsFunc(files, catalog.IsMain)
	var all, entries []string
	for _, path := range files {
		isCode := filepath.Base(path) == layout.SharedLibrary
		listsEntries := catalog.IsMain(path) || !hasCatalog && path != work.Manifest()
		if !isCode && !listsEntries {
			continue
		}
		digest, _ := fileio.Digest(path)
		all = append(all, digest)
		if !isCode {
			entries = append(entries, digest)
		}
	}
	return Build{Library: fileio.Key(all...), Entries: fileio.Key(entries...)}
}

// Read gives the result for the library as it is now, or nil.
func Read(work layout.Work) *report.Program {
	r, err := fileio.ReadJSON[record](work.Tried())
	if err != nil || r.Library != BuildOf(work).Library {
		return nil
	}
	return &r.Program
}

// TurnedOff gives the entries that made the program slower, or says that the whole library did. That outlasts a rebuild
// of the same entries, as after an upgrade, although the figures do not.
func TurnedOff(work layout.Work) (entries []string, whole bool) {
	r, err := fileio.ReadJSON[record](work.Tried())
	if err != nil {
		return nil, false
	}
	if now := BuildOf(work); r.Library != now.Library && r.Entries != now.Entries {
		return nil, false
	}
	return r.Program.EntriesOff, r.Program.Verdict == report.Slower
}

// Write keeps a result for the build that it was measured on.
func Write(work layout.Work, measured Build, p report.Program) error {
	return fileio.WriteJSON(work.Tried(), record{measured, p})
}
