// Package launch is the C code that runs a CUDA plan. The worker and libgemmtune.so are both built on it.
package launch

import (
	"embed"

	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/cc"
)

//go:embed c
var embedded embed.FS

// Sources are its files, with the headers that they include.
var Sources = shim.Sources.With(kernel.Sources).With(cc.Embedded(embedded))

// Units makes units of some files of a tree, with their symbols hidden.
func Units(tree *cc.Tree, files ...string) (units []cc.Unit) {
	for _, file := range files {
		units = append(units, cc.Unit{Tree: tree, File: file, Flags: []string{"-fvisibility=hidden"}})
	}
	return units
}
