package library

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/fileio"
)

// kernels is the content of shim.KernelsFile.
type kernels struct {
	Table shim.Table
	// Objects are by the symbol that each defines. Libraries that have the same kernel have the same symbol for it.
	Objects map[string][]byte
}

func encodeKernels(table shim.Table, symbols, objects []string) (_ []byte, err error) {
	k := kernels{Table: table, Objects: map[string][]byte{}}
	for i, symbol := range symbols {
		if k.Objects[symbol], err = os.ReadFile(objects[i]); err != nil {
			return nil, err
		}
	}
	return json.Marshal(k)
}

// Relink is backend.Relinker's.
func Relink(ctx context.Context, compiler cc.Compiler, libraries []backend.BuiltLibrary) ([]string, []backend.Contents, error) {
	var tables []shim.Table
	var contents []backend.Contents
	code := map[string][]byte{}
	for _, l := range libraries {
		k, err := fileio.ReadJSON[kernels](filepath.Join(l.Dir, shim.KernelsFile))
		if err != nil {
			return nil, nil, err
		}
		t := k.Table.Without(shim.ParseOff(l.Off))
		tables, contents = append(tables, t), append(contents, contentsOf(t))
		maps.Copy(code, k.Objects)
	}
	// A small call takes the first entry that it finds. One for fewer threads is the safer, since it needs no others.
	slices.SortStableFunc(tables, func(a, b shim.Table) int {
		return cmp.Or(cmp.Compare(len(b.Features), len(a.Features)), cmp.Compare(a.Threads, b.Threads))
	})
	runtime, err := shim.BundleObjects(ctx, compiler, tables)
	if err != nil {
		return nil, nil, err
	}
	objects, err := unpack(compiler, code)
	return slices.Concat(runtime, objects), contents, err
}

// unpack puts objects into the cache, where a file's name must follow from its content.
func unpack(compiler cc.Compiler, code map[string][]byte) (paths []string, err error) {
	files := map[string][]byte{}
	for _, object := range code {
		files[fileio.Key(string(object))+".o"] = object
	}
	tree := cc.NewTree(files)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path, err := compiler.Path(tree, name)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func contentsOf(t shim.Table) (c backend.Contents) {
	for _, e := range t.Entries[:t.Exact] {
		c.Entries = append(c.Entries, e.Problem)
	}
	for _, r := range t.Regions {
		c.Regions = append(c.Regions, r.Area())
	}
	return c
}
