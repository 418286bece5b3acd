package catalog

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
)

// document is a catalog file or one of its lazy parts. Row is a row of its tables: tableRow when it is read,
// and sizeRow when it is written.
type document[Row any] struct {
	Version   string     `msgpack:"version,omitempty"`
	Solutions []Solution `msgpack:"solutions"`
	Library   *node[Row] `msgpack:"library"`
}

// node is any node of the library tree; its type says which fields it has.
type node[Row any] struct {
	Type       string             `msgpack:"type"`
	Rows       []branch[Row]      `msgpack:"rows,omitempty"`
	Property   *property          `msgpack:"property,omitempty"`
	Map        nodeMap[Row]       `msgpack:"map,omitempty"`
	Value      msgpack.RawMessage `msgpack:"value,omitempty"`
	Index      int64              `msgpack:"index,omitempty"`
	Distance   string             `msgpack:"distance,omitempty"`
	Properties []property         `msgpack:"properties,omitempty"`
	Table      []Row              `msgpack:"table,omitempty"`
}

type branch[Row any] struct {
	Predicate predicate  `msgpack:"predicate"`
	Library   *node[Row] `msgpack:"library"`
}

type property struct {
	Type  string `msgpack:"type"`
	Index int    `msgpack:"index"`
}

// tableRow names its solution by index or, in older catalogs, by a node of type Single.
type tableRow struct {
	Key   []int64         `msgpack:"key"`
	Index *int64          `msgpack:"index"`
	Value *node[tableRow] `msgpack:"value"`
	Speed float64         `msgpack:"speed"`
}

// Read reads a catalog and the lazy parts beside it. A folder stands for all the catalogs in it.
func Read(path string) (*Catalog, error) {
	paths := []string{path}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if paths, err = find(path); err != nil {
			return nil, err
		}
	}
	r := reader{catalog: &Catalog{Path: path}, seen: map[string]bool{}}
	for _, file := range paths {
		if err := r.read(file, Table{}); err != nil {
			return nil, err
		}
	}
	return r.catalog, nil
}

// IsMain reports whether a file is named as a catalog, and not as a lazy part of one.
func IsMain(path string) bool {
	name := filepath.Base(path)
	return strings.HasSuffix(name, ".dat") && !strings.HasPrefix(name, "TensileLibrary_Type_")
}

// find lists the catalogs in a folder, without their lazy parts.
func find(dir string) ([]string, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	var paths []string
	for _, f := range files {
		if IsMain(f.Name()) {
			paths = append(paths, filepath.Join(dir, f.Name()))
		}
	}
	if paths == nil {
		return nil, fault.Input("%s holds no catalog (.dat); name the folder `library` that TensileCreateLibrary wrote", dir)
	}
	return paths, nil
}

type reader struct {
	catalog *Catalog
	seen    map[string]bool
}

// part is a file that is being walked.
type part struct {
	path      string
	solutions map[int64]*Solution
}

func damaged(path, format string, args ...any) error {
	return fault.Input("%s: "+format+"; build the library again", append([]any{path}, args...)...)
}

// read adds a file's tables. above holds the conditions on the way to it.
func (r *reader) read(path string, above Table) error {
	if r.seen[path] { // Several rows may name one part, and a damaged part may name itself.
		return nil
	}
	r.seen[path] = true
	doc, err := decode(path)
	if err != nil {
		return err
	}
	c := r.catalog
	c.Files = append(c.Files, path)
	c.Version = cmp.Or(c.Version, doc.Version)
	p := part{path, map[int64]*Solution{}}
	for i := range doc.Solutions {
		s := &doc.Solutions[i]
		c.Solutions = append(c.Solutions, s)
		p.solutions[s.Index] = s
	}
	return r.walk(p, doc.Library, above)
}

func decode(path string) (document[tableRow], error) {
	var doc document[tableRow]
	data, err := fileio.ReadBytes(path, fileio.Limit{Bytes: MaxBytes, Kind: "a catalog", Remedy: "build with --separate-architectures"})
	if err != nil {
		return doc, err
	}
	err = checkShape(data)
	switch {
	case errors.Is(err, errNoMap):
		return doc, fault.Input("%s: not a MessagePack catalog; name a TensileLibrary .dat file, built with --library-format=msgpack", path)
	case err != nil:
		return doc, damaged(path, "%w", err)
	}
	if err := msgpack.Unmarshal(data, &doc); err != nil {
		return doc, damaged(path, "a value is not what a Tensile catalog has in its place (%w)", err)
	}
	if doc.Library == nil {
		return doc, damaged(path, "the key `library` is missing")
	}
	return doc, nil
}

// walk goes by the type of each node, since the depth differs between versions of Tensile.
func (r *reader) walk(p part, n *node[tableRow], at Table) error {
	if n == nil || n.Type == "" {
		return damaged(p.path, "a node of the library tree is missing or has no type")
	}
	switch n.Type {
	case "Hardware", "Problem":
		for _, row := range n.Rows {
			below := at
			if err := row.Predicate.applyTo(&below); err != nil {
				return damaged(p.path, "a predicate has a value of the wrong kind (%w)", err)
			}
			if err := r.walk(p, row.Library, below); err != nil {
				return err
			}
		}
		return nil
	case "ProblemMap":
		for _, operation := range slices.Sorted(maps.Keys(n.Map)) {
			at.Operation = operation
			if err := r.walk(p, n.Map[operation], at); err != nil {
				return err
			}
		}
		return nil
	case "Placeholder":
		return r.readPart(p, n, at)
	}
	return r.addLeaf(p, n, at)
}

func (r *reader) readPart(p part, n *node[tableRow], at Table) error {
	var name string
	if err := msgpack.Unmarshal(n.Value, &name); err != nil || name == "" || name != filepath.Base(name) {
		return damaged(p.path, "a lazy part has the name %q, which is not a file name", name)
	}
	path := filepath.Join(filepath.Dir(p.path), name+".dat")
	if _, err := os.Stat(path); err != nil {
		return fault.Input("%s: its lazy part %s.dat is missing; copy the whole library folder, or build it again", p.path, name)
	}
	return r.read(path, at)
}

func (r *reader) addLeaf(p part, n *node[tableRow], table Table) error {
	table.Matching = cmp.Or(n.Distance, n.Type)
	for _, property := range n.Properties {
		table.Properties = append(table.Properties, property.Type)
	}
	if n.Type == "Single" {
		n.Table = []tableRow{{Value: n}}
	}
	for _, row := range n.Table {
		if row.Value != nil {
			row.Index = &row.Value.Index
		}
		switch {
		case len(row.Key) != len(table.Properties):
			return damaged(p.path, "the key %v is in a table whose keys have %d numbers", row.Key, len(table.Properties))
		case row.Index == nil:
			return damaged(p.path, "the entry for %v names no solution", row.Key)
		case p.solutions[*row.Index] == nil:
			return damaged(p.path, "the entry for %v names solution %d, which the file does not have", row.Key, *row.Index)
		}
		table.Entries = append(table.Entries, Entry{row.Key, row.Speed, p.solutions[*row.Index]})
	}
	slices.SortStableFunc(table.Entries, func(a, b Entry) int { return slices.Compare(a.Key, b.Key) })
	r.catalog.Tables = append(r.catalog.Tables, table)
	return nil
}
