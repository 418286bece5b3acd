package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
)

// Fingerprint is a stage's inputs, kept by name so that a change can be named.
type Fingerprint struct {
	run   *Run
	parts parts
	// reopened is a reason to run that no input shows.
	reopened string
	err      error
}

type parts struct {
	Values map[string]string `json:"values"`
	Files  map[string]string `json:"files"`
}

func fingerprint(stage Stage, run *Run) Fingerprint {
	f := Fingerprint{run: run, parts: parts{map[string]string{}, map[string]string{}}}
	stage.Inputs(run, &f)
	if b, ok := run.Backend.(backend.Dependent); ok {
		facts, err := b.Inputs(stage.Name())
		f.Fail(err)
		for _, fact := range facts {
			f.Value(fact.Name, fact.Value)
		}
	}
	return f
}

// Value adds a setting or a version. An empty value is the same as none, so a new setting makes no folder stale.
func (f *Fingerprint) Value(name, value string) {
	if value != "" {
		f.parts.Values[name] = value
	}
}

// Machine adds the device, the tools and the vendor library.
func (f *Fingerprint) Machine() {
	for _, fact := range f.run.Backend.Machine().All() {
		f.Value(fact.Name, fact.Value)
	}
}

// File adds the content of a file under a name, if the file exists.
func (f *Fingerprint) File(name, path string) {
	digest, err := fileio.Digest(path)
	if err == nil {
		f.parts.Files[name] = digest
	} else if !errors.Is(err, fs.ErrNotExist) {
		f.Fail(err)
	}
}

// Files adds files of the work folder.
func (f *Fingerprint) Files(paths ...string) {
	for _, path := range paths {
		f.File(f.run.Work.Rel(path), path)
	}
}

// Folder adds the files of a folder in the work folder.
func (f *Fingerprint) Folder(dir string) {
	paths, err := layout.Files(dir)
	f.Fail(err)
	f.Files(paths...)
}

// Reopen makes the stage stale although its inputs are the same.
func (f *Fingerprint) Reopen(why string) { f.reopened = why }

// Fail notes that an input could not be read, unless err is nil.
func (f *Fingerprint) Fail(err error) { f.err = cmp.Or(f.err, err) }

// changes names what differs from an earlier fingerprint, or gives "".
func (p parts) changes(old parts) string {
	var changes []string
	for _, name := range differing(old.Values, p.Values) {
		changes = append(changes, fmt.Sprintf("%s changed from %s to %s", name,
			cmp.Or(old.Values[name], "unset"), cmp.Or(p.Values[name], "unset")))
	}
	for _, name := range differing(old.Files, p.Files) {
		switch {
		case old.Files[name] == "":
			changes = append(changes, name+" is new")
		case p.Files[name] == "":
			changes = append(changes, name+" is gone")
		default:
			changes = append(changes, name+" changed")
		}
	}
	const named = 4
	if len(changes) > named {
		changes = append(changes[:named], fmt.Sprintf("and %d more", len(changes)-named))
	}
	return strings.Join(changes, "; ")
}

func differing(a, b map[string]string) []string {
	all := map[string]string{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return a[name] == b[name] })
}
