package logic

import (
	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
)

// The least number of elements in the list form, and how many of them precede the solutions.
const (
	listElements = 9
	headElements = 5
)

// elements are the parts of a logic file, whichever form it has. An absent part is nil.
type elements struct {
	dict                                        bool
	version, schedule, architecture, cus, apu   *yaml.Node
	devices, problemType, solutions, table      *yaml.Node
	ranges, tiles, metric, matching, alt, round *yaml.Node
}

// findElements finds the parts of a file in list or dict form.
func findElements(doc yamlfile.File) (elements, error) {
	root := doc.Root
	list := items(root)
	switch {
	case yamlfile.Get(root, "ArchitectureName") != nil && yamlfile.Get(root, "ProblemType") != nil:
		return dictElements(doc)
	case len(list) < 2 || yamlfile.Get(list[0], "MinimumRequiredVersion") == nil || yamlfile.Resolve(list[1]).Kind != yaml.ScalarNode:
		return elements{}, doc.Errorf(root, "%w, which starts with MinimumRequiredVersion and a schedule name; "+
			"use the files in 3_LibraryLogic or in rocBLAS's Logic folder", ErrNotLogic)
	case len(list) < listElements:
		return elements{}, doc.Errorf(list[len(list)-1], "the file ends after %d of at least %d elements, so it was cut short; "+
			"restore it or tune again", len(list), listElements)
	}
	at := func(i int) *yaml.Node {
		if i >= len(root.Content) {
			return nil
		}
		return root.Content[i]
	}
	e := elements{
		version: yamlfile.Get(at(0), "MinimumRequiredVersion"), schedule: at(1), architecture: at(2), devices: at(3),
		problemType: at(4), solutions: at(5), table: at(7), ranges: at(8), tiles: at(9), metric: at(10), alt: at(11),
		matching: at(12), round: at(13),
	}
	if name := yamlfile.Get(at(2), "Architecture"); name != nil {
		e.architecture = name
		e.cus = yamlfile.Get(at(2), "CUCount")
		e.apu = yamlfile.Get(at(2), "IsAPU")
	}
	return e, nil
}

func dictElements(doc yamlfile.File) (elements, error) {
	get := func(key string) *yaml.Node { return yamlfile.Get(doc.Root, key) }
	e := elements{
		dict: true, version: get("MinimumRequiredVersion"), schedule: get("ScheduleName"), architecture: get("ArchitectureName"),
		cus: get("CUCount"), apu: get("IsAPU"), devices: get("DeviceNames"), problemType: get("ProblemType"),
		solutions: get("Solutions"), metric: get("PerfMetric"), alt: get("Fp16AltImpl"), round: get("Fp16AltImplRound"),
		matching: get("LibraryType"),
	}
	if e.solutions == nil {
		return e, doc.Errorf(doc.Root, "the key Solutions is missing; restore the file or tune again")
	}
	if kind := text(e.matching); kind == "" || kind == "Matching" {
		e.table = yamlfile.Get(get("Library"), "table")
		e.matching = yamlfile.Get(get("Library"), "distance")
		if e.table == nil {
			return e, doc.Errorf(doc.Root, "the key Library has no table; restore the file or tune again")
		}
	}
	return e, nil
}

func (e elements) tileIndices() []*yaml.Node {
	return items(yamlfile.Get(e.tiles, "TileSelectionIndices"))
}

// tilesEditable reports whether tile selection can be renumbered without changing anything else.
func (e elements) tilesEditable() bool { return len(e.tileIndices()) == 0 || editableInPlace(e.tiles) }
