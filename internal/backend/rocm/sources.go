package rocm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/backend/rocm/checkout"
	"gemmtune/internal/backend/rocm/driver"
	"gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/backend/rocm/library"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
)

// AMD's repositories. The monorepo has both projects from ROCm 7.1 on, whose rocBLAS is 5.1.
const (
	rocBLASURL  = "https://github.com/ROCm/rocBLAS.git"
	tensileURL  = "https://github.com/ROCm/Tensile.git"
	monorepoURL = "https://github.com/ROCm/rocm-libraries.git"
)

// sources are the checkouts at hand.
type sources struct {
	// rocBLAS is its top folder, or "". tensile may be nil.
	rocBLAS                      string
	tensile                      *driver.Tensile
	rocBLASCommit, tensileCommit string
	// bundled says that Tensile is the one beside rocBLAS in the monorepo.
	bundled bool
}

// locate finds the checkouts that the user gave, which must be good, and the clones that earlier runs made.
func (b *Backend) locate() error {
	o, s := b.ROCm, sources{}
	var err error
	if s.rocBLAS, err = library.RocBLAS(cmp.Or(o.RocBLASPath, b.Work.RocBLAS())); err != nil && o.RocBLASPath != "" {
		return err
	}
	dir := cmp.Or(o.TensilePath, b.Work.Tensile())
	if top, mono := strings.CutSuffix(s.rocBLAS, "/"+library.MonorepoFolder); mono && o.TensilePath+o.TensileURL+o.TensileRef == "" && !b.builtWithPinnedTensile(s.rocBLAS) {
		if _, err := os.Stat(filepath.Join(top, driver.MonorepoFolder)); err == nil {
			dir, s.bundled = top, true
		}
	}
	if s.tensile, err = driver.Open(dir); err != nil && (o.TensilePath != "" || s.bundled && o.RocBLASPath != "") {
		return err
	} else if err == nil {
		s.tensileCommit = checkout.Head(strings.TrimSuffix(s.tensile.Root, "/"+driver.MonorepoFolder))
	}
	if s.rocBLAS != "" {
		s.rocBLASCommit = checkout.Head(strings.TrimSuffix(s.rocBLAS, "/"+library.MonorepoFolder))
	}
	b.sources = s
	return nil
}

// wantRocBLAS is the rocBLAS to clone, or nil where there is no need or nothing tells which.
func (b *Backend) wantRocBLAS() *checkout.Version {
	o := b.ROCm
	want := &checkout.Version{URLs: []string{rocBLASURL, monorepoURL}, Ref: cmp.Or(o.RocBLASRef, b.bench.BuildCommit())}
	if o.RocBLASRef == "" && want.Ref != b.bench.RocBLASCommit {
		want.Nearby = b.bench.RocBLASCommit
	}
	if b.bench.FromMonorepo() {
		slices.Reverse(want.URLs)
	}
	switch {
	case o.RocBLASURL != "":
		want.URLs = []string{o.RocBLASURL}
	case o.RocBLASPath != "" || want.Ref == "" || b.Base != "" && o.TensilePath != "":
		return nil
	}
	return want
}

// wantTensile is the Tensile to clone, or nil. It may depend on the rocBLAS at hand.
func (b *Backend) wantTensile() *checkout.Version {
	o := b.ROCm
	tag := ""
	if b.sources.rocBLAS != "" && (b.noBench == nil || o.RocBLASPath == "" || o.TensileURL != "") {
		tag = pinnedTensile(b.sources.rocBLAS)
	}
	want := &checkout.Version{URLs: []string{cmp.Or(o.TensileURL, tensileURL)}, Ref: cmp.Or(o.TensileRef, b.bench.TensileCommit, tag)}
	if o.TensilePath != "" || b.sources.bundled || want.Ref+o.TensileURL == "" {
		return nil
	}
	return want
}

// origin is how sources.json records a checkout.
type origin struct {
	Path string `json:"path"`
	checkout.Record
}

// Provision implements backend.Provisioner.
func (b *Backend) Provision(ctx context.Context) ([]string, error) {
	if err := adoptMethod(b.Work, flags.Generate); err != nil {
		return nil, err
	}
	record := b.Work.Path("sources.json")
	paths := []string{record}
	for _, clone := range []struct {
		name, dir string
		want      func() *checkout.Version
		check     func(string) error
	}{
		{"rocblas", b.Work.RocBLAS(), b.wantRocBLAS, func(dir string) error { _, err := library.RocBLAS(dir); return err }},
		{"tensile", b.Work.Tensile(), b.wantTensile, func(dir string) error { _, err := driver.Open(dir); return err }},
	} {
		want := clone.want()
		if want == nil {
			continue
		}
		if err := checkout.Ensure(ctx, clone.dir, *want, b.Log); err != nil {
			return nil, fmt.Errorf("%w\nname another source with --%s-url and --%[2]s-ref, or a checkout with --%[2]s-path", err, clone.name)
		}
		if err := errors.Join(clone.check(clone.dir), b.locate()); err != nil {
			return nil, err
		}
		paths = append(paths, clone.dir)
	}
	if name := b.libraryName(); name != b.gpu.Library && !b.generator.Source {
		return nil, fault.Input("this rocBLAS calls the GPU %s, not %s; its clone is kept, so run the same command again", name, b.gpu.Library)
	}
	if err := b.checkSources(true); err != nil {
		return nil, err
	}
	b.announce()
	return paths, fileio.WriteJSON(record, b.origins())
}

func (b *Backend) origins() map[string]origin {
	all := map[string]origin{}
	note := func(name, root, folder, commit string) {
		record, _ := checkout.ReadRecord(strings.TrimSuffix(root, "/"+folder))
		record.Commit = commit
		all[name] = origin{b.Work.Rel(root), record}
		b.Log.Printf("provision: %s is %s, at %s", name, root, cmp.Or(commit, "no known commit"))
	}
	if s := b.sources; s.rocBLAS != "" {
		note("rocBLAS", s.rocBLAS, library.MonorepoFolder, s.rocBLASCommit)
	}
	if s := b.sources; s.tensile != nil {
		note("Tensile", s.tensile.Root, driver.MonorepoFolder, s.tensileCommit)
	}
	return all
}
