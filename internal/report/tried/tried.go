// Package tried keeps what `gemmtune try` last measured on a work folder's library, for exec and the reports.
package tried

import (
	"path/filepath"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/tensile/catalog"
	"gemmtune/internal/report"
)

// record holds for one build of the library.
type record struct {
	LibraryDigest string         `json:"library"`
	Program       report.Program `json:"program"`
}

// LibraryDigest identifies a build by its code and its catalog, which is quick even for Tensile's thousands of files.
func LibraryDigest(work layout.Work) string {
	var digests []string
	files, _ := layout.Files(work.Library())
	for _, path := range files {
		if filepath.Base(path) == layout.SharedLibrary || catalog.IsMain(path) {
			digest, _ := fileio.Digest(path)
			digests = append(digests, digest)
		}
	}
	return fileio.Key(digests...)
}

// Read gives the result for the library as it is now, or nil.
func Read(work layout.Work) *report.Program {
	r, err := fileio.ReadJSON[record](work.Tried())
	if err != nil || r.LibraryDigest != LibraryDigest(work) {
		return nil
	}
	return &r.Program
}

// Write keeps a result for the library that had a digest when it was measured.
func Write(work layout.Work, libraryDigest string, p report.Program) error {
	return fileio.WriteJSON(work.Tried(), record{libraryDigest, p})
}
