package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"gopkg.in/yaml.v3"

	"gemmtune/internal/backend/rocm/testdata/world"
)

type object = map[string]any

var (
	libraries = map[string]string{"gfx906": "vega20", "gfx908": "arcturus", "gfx90a": "aldebaran", "gfx942": "aquavanjaram942"}
	typeNames = []string{"Float", "Double", "ComplexFloat", "ComplexDouble", "Half", "Int8x4", "Int32", "BFloat16", "Int8"}
)

// table is a logic file as a row of the catalog's top node.
type table struct {
	rank int
	row  object
}

func createLibrary(args []string) {
	flags, rest := options(args, map[string]bool{"--merge-files": false, "--architecture": true, "--library-format": true, "--code-object-version": true}, 2)
	if len(rest) != 3 || rest[2] != "HIP" || flags["--library-format"] != "msgpack" {
		fail(2, "usage: TensileCreateLibrary LogicPath OutputPath {HIP}")
	}
	if flags["--code-object-version"] == "" {
		fail(1, "Traceback (most recent call last):\nKeyError: None")
	}
	leaveTrace()
	out := filepath.Join(rest[1], "library")
	write(filepath.Join(out, "TensileManifest.txt"), nil)
	var solutions []object
	var tables []table
	check(filepath.WalkDir(rest[0], func(path string, e fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".yaml") && !strings.Contains(path, "/experimental/") &&
			(strings.Contains(e.Name(), libraries[flags["--architecture"]]) || strings.Contains(e.Name(), "hip")) {
			tables = append(tables, readLogic(path, &solutions, strings.Contains(out, "trial")))
		}
		return err
	}))
	note("TensileCreateLibrary %d files", len(tables))
	slices.SortStableFunc(tables, func(a, b table) int { return a.rank - b.rank })
	var rows []object
	for _, t := range tables {
		rows = append(rows, t.row)
	}
	write(filepath.Join(out, "TensileLibrary_"+flags["--architecture"]+".co"), nil)
	write(filepath.Join(out, "TensileLibrary.dat"), must(msgpack.Marshal(object{"solutions": solutions, "library": object{"type": "Hardware", "rows": rows}})))
	check(os.RemoveAll(filepath.Join(filepath.Dir(rest[1]), "build_tmp")))
	fmt.Println("# Tensile Library Writer DONE")
}

func readLogic(path string, solutions *[]object, trial bool) table {
	var file []any
	if check(yaml.Unmarshal(must(os.ReadFile(path)), &file)); len(file) < 9 {
		fail(255, "Library logic file %s is missing required fields", path)
	}
	t, first := file[4].(object), len(*solutions)
	operation := fmt.Sprintf("Contraction_l_%s_%s_Cijk_Dijk", map[any]string{false: "Ailk", true: "Alik"}[t["TransposeA"]],
		map[any]string{false: "Bljk", true: "Bjlk"}[t["TransposeB"]])
	in, out := typeNames[t["DataType"].(int)], typeNames[t["DestDataType"].(int)]
	for _, s := range file[5].([]any) {
		*solutions = append(*solutions, object{"index": len(*solutions), "name": s.(object)["SolutionNameMin"], "problemType": object{
			"operationIdentifier": operation, "aType": in, "bType": in, "cType": out, "dType": out,
			"highPrecisionAccumulate": t["HighPrecisionAccumulate"] == true, "stridedBatched": t["StridedBatched"] != false}})
	}
	distance, rank, positions := "Euclidean", 1, []int{0, 1, 3}
	if len(file) > 12 && file[12] == "Equality" {
		distance, rank, positions = "Equality", 0, []int{0, 1, 2, 3}
	}
	var properties, entries []object
	for _, i := range positions {
		properties = append(properties, object{"type": []string{"FreeSizeA", "FreeSizeB", "BatchSize", "BoundSize"}[i]})
	}
	for _, row := range file[7].([]any) {
		size, winner := row.([]any)[0].([]any), row.([]any)[1].([]any)
		var key []any
		for _, i := range positions {
			key = append(key, size[i])
		}
		if trial || w.Faults[size[0].(int)] != world.Dropped {
			entries = append(entries, object{"key": key, "index": first + winner[0].(int), "speed": winner[1]})
		}
	}
	predicate := object{"type": "TruePred"}
	if target, counted := file[2].(object); counted {
		predicate = object{"type": "And", "value": []object{
			{"type": "Processor", "value": target["Architecture"]}, {"type": "CUCount", "value": cmp.Or(target["CUCount"], any(0))}}}
	} else if rank += 4; file[2] != "fallback" {
		predicate, rank = object{"type": "Processor", "value": file[2]}, rank-2
	}
	leaf := object{"type": "Matching", "distance": distance, "properties": properties, "table": entries}
	return table{rank, object{"predicate": predicate, "library": object{"type": "ProblemMap", "map": object{operation: leaf}}}}
}
