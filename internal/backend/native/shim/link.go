package shim

import (
	"context"
	"slices"

	"gemmtune/internal/base/cc"
)

// Link makes a libgemmtune.so of the objects of one back end or several, and returns its path in the cache. It loads
// under glibc 2.28, however new this machine's is.
func Link(ctx context.Context, compiler cc.Compiler, objects []string) (string, error) {
	common, err := compiler.Objects(ctx, append(CommonUnits(), unit("glibc_c23.c")))
	if err != nil {
		return "", err
	}
	libdl, err := glibcStub(ctx, compiler, "libdl.so.2", "-DLIBDL")
	if err != nil {
		return "", err
	}
	libpthread, err := glibcStub(ctx, compiler, "libpthread.so.0")
	if err != nil {
		return "", err
	}
	exports, err := compiler.Path(Sources, "exports.map")
	if err != nil {
		return "", err
	}
	inputs := slices.Concat(common, objects, []string{libdl, libpthread})
	// nodelete: the pool's threads outlive a dlclose. now: binding lazily would take kilobytes of a caller's stack.
	flags := []string{"-shared", "-Wl,-soname," + LibraryFile, "-Wl,-z,nodelete", "-Wl,-z,now", "-Xlinker", "--version-script=" + exports}
	return compiler.Link(ctx, "library-"+compiler.Key(inputs...)+".so", inputs, flags...)
}

func glibcStub(ctx context.Context, compiler cc.Compiler, soname string, flags ...string) (string, error) {
	object, err := compiler.Object(ctx, cc.Unit{Tree: Sources, File: "glibc_stub.c", Flags: flags})
	if err != nil {
		return "", err
	}
	versions, err := compiler.Path(Sources, "glibc_stub.map")
	if err != nil {
		return "", err
	}
	return compiler.Link(ctx, "stub-"+compiler.Key(object)+".so", []string{object},
		"-shared", "-nostdlib", "-Wl,-soname,"+soname, "-Xlinker", "--version-script="+versions)
}
