package cpu

import (
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"
)

// Dependencies implements backend.DependencyFinder.
func (Driver) Dependencies(library string, loaded, variables []string) (files, settings []string) {
	// Tuning sets the threads itself, and must not fill a log.
	settings = slices.DeleteFunc(variables, func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return strings.HasSuffix(name, "_NUM_THREADS") || strings.HasSuffix(name, "_NT") || strings.Contains(name, "VERBOSE")
	})
	slices.Sort(settings)
	return sharedDependencies(library, loaded), settings
}

// sharedObject is what the loader reads of a file.
type sharedObject struct {
	needed           []string
	imports, exports map[string]bool
}

// readObject gives an empty object for a file that cannot be read.
func readObject(path string) sharedObject {
	o := sharedObject{imports: map[string]bool{}, exports: map[string]bool{}}
	file, err := elf.Open(path)
	if err != nil {
		return o
	}
	defer file.Close()
	o.needed, _ = file.ImportedLibraries()
	symbols, _ := file.DynamicSymbols()
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF {
			o.exports[s.Name] = true
		} else if elf.ST_BIND(s.Info) != elf.STB_WEAK {
			o.imports[s.Name] = true
		}
	}
	return o
}

// linkGroup is a library with those that it cannot run without.
type linkGroup struct {
	// loaded are all the program's objects.
	loaded           []string
	paths            []string
	imports, exports map[string]bool
}

func (g *linkGroup) add(path string, o sharedObject) {
	g.paths = append(g.paths, path)
	for name := range o.exports {
		g.exports[name] = true
		delete(g.imports, name)
	}
	for name := range o.imports {
		if !g.exports[name] {
			g.imports[name] = true
		}
	}
	for _, name := range o.needed {
		at := slices.IndexFunc(g.loaded, func(loaded string) bool { return filepath.Base(loaded) == name })
		if at >= 0 && !slices.Contains(g.paths, g.loaded[at]) {
			g.add(g.loaded[at], readObject(g.loaded[at]))
		}
	}
}

func (g *linkGroup) importsFrom(o sharedObject) bool {
	for name := range g.imports {
		if o.exports[name] {
			return true
		}
	}
	return false
}

// sharedDependencies picks the loaded objects that a library uses and that another process might not find: those that it names, and
// those that only define its symbols, as MKL's layers do for each other.
func sharedDependencies(library string, loaded []string) []string {
	g := linkGroup{loaded: loaded, imports: map[string]bool{}, exports: map[string]bool{}}
	g.add(library, readObject(library))
	objects := map[string]sharedObject{}
	for grown := true; grown; {
		grown = false
		for _, path := range loaded {
			if len(g.imports) == 0 || slices.Contains(g.paths, path) {
				continue
			}
			if _, read := objects[path]; !read {
				objects[path] = readObject(path)
			}
			if g.importsFrom(objects[path]) {
				g.add(path, objects[path])
				grown = true
			}
		}
	}
	return slices.DeleteFunc(g.paths[1:], func(path string) bool { return isSystemLibrary(path, loaded) })
}

// isSystemLibrary reports whether an object is the loader or lies beside the C library, where every process finds it.
func isSystemLibrary(path string, loaded []string) bool {
	libc := slices.IndexFunc(loaded, func(p string) bool { return filepath.Base(p) == "libc.so.6" })
	return strings.HasPrefix(filepath.Base(path), "ld-linux") || libc >= 0 && filepath.Dir(path) == filepath.Dir(loaded[libc])
}
