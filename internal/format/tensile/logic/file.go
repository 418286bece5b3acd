// Package logic reads, merges and edits Tensile's library logic: the solutions of one architecture and
// problem type, and the winner for each tuned size.
//
// A file is written by copying the text of everything that did not change, so a diff shows only the edit.
// File's methods work in memory; Merge, Massage, Combine and Remove work on paths and write all or nothing.
package logic

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/yamlfile"
)

// ErrNotLogic marks valid YAML that is something other than library logic.
var ErrNotLogic = errors.New("not Tensile library logic")

// File is one logic file, in list or dict form.
type File struct {
	Header
	// Path is where the file was read from.
	Path      string
	Solutions []*Solution
	Rows      []Row

	source *source
	// tiles are the solutions that tile selection names, in its order.
	tiles []*Solution
}

// source is a file as it was read. Edits never change it.
type source struct {
	yamlfile.File
	elements
	data []byte
	rows []Row
}

// Read reads a logic file.
func Read(path string) (*File, error) {
	data, err := yamlfile.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads the text of the logic file at path. The File keeps data.
func Parse(path string, data []byte) (*File, error) {
	src, err := parseSource(path, data)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, source: src}
	if f.Header, err = src.header(); err != nil {
		return nil, err
	}
	for _, read := range []func() error{f.readSolutions, f.readRows, f.readTiles} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func parseSource(path string, data []byte) (*source, error) {
	doc, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	e, err := findElements(doc)
	return &source{File: doc, elements: e, data: data}, err
}

func (f *File) readSolutions() error {
	src := f.source
	if !isList(src.solutions) {
		return src.Errorf(src.solutions, "the solutions must be a list; restore the file or tune again")
	}
	for i, n := range items(src.solutions) {
		solution := yamlfile.Resolve(n)
		if solution.Kind != yaml.MappingNode {
			return src.Errorf(n, "solution %d must be a mapping of parameters; restore the file or tune again", i)
		}
		if again := repeatedKey(solution, "SolutionIndex"); again != nil {
			return src.Errorf(again, "a second SolutionIndex in one solution; put back the dash that starts the next solution")
		}
		f.Solutions = append(f.Solutions, &Solution{Node: solution, place: place{src, i}, byTensile: f.byTensile()})
	}
	return nil
}

func (f *File) readRows() error {
	src := f.source
	if !isList(src.table) {
		return src.Errorf(src.table, "the table of sizes must be a list; write [] for none")
	}
	src.rows = make([]Row, len(items(src.table)))
	for i, n := range items(src.table) {
		row, ok := parseRow(yamlfile.Resolve(n))
		switch {
		case !ok:
			return src.Errorf(n, "a row must be [[M, N, batch, K, ...], [solution, speed]] with numbers in each place; correct or delete it")
		case math.IsNaN(row.Speed) || math.IsInf(row.Speed, -1):
			return src.Errorf(n, "the speed of %v is not finite; delete the row or tune it again", row.Size)
		case row.Solution < 0 || row.Solution >= len(f.Solutions):
			return src.Errorf(n, "the row for %v names solution %d, but the file has %s, numbered from 0; correct or delete the row",
				row.Size, row.Solution, count(len(f.Solutions), "solution"))
		}
		row.place = place{src, i}
		src.rows[i] = row
	}
	f.Rows = slices.Clone(src.rows)
	return nil
}

func (f *File) readTiles() error {
	for _, n := range f.source.tileIndices() {
		i, ok := integer(n)
		if !ok || i < 0 || i >= int64(len(f.Solutions)) {
			return f.source.Errorf(n, "tile selection names solution %s, but the file has %s; delete that entry",
				n.Value, count(len(f.Solutions), "solution"))
		}
		f.tiles = append(f.tiles, f.Solutions[i])
	}
	return nil
}

// HasRangeLogic reports whether the file has the nested thresholds of old Tensile, which name solutions by
// number. Such a file keeps all its solutions.
func (f *File) HasRangeLogic() bool { return len(items(f.source.ranges)) > 0 }

// Write saves the file at path, atomically.
func (f *File) Write(path string) error {
	data, err := f.Bytes()
	if err != nil {
		return err
	}
	return fileio.Write(path, data)
}

// differs reports whether data is other than what was read.
func (f *File) differs(data []byte) bool { return !bytes.Equal(data, f.source.data) }

// needTable fails for a file that has no table of sizes.
func (f *File) needTable() error {
	if f.source.table == nil {
		return f.source.Errorf(f.source.Root, "a %s library has no table of sizes to edit; leave this file out", f.Matching)
	}
	return nil
}

// dropUnused removes the solutions that nothing names, and returns how many.
func (f *File) dropUnused() int {
	if f.HasRangeLogic() || !f.source.tilesEditable() {
		return 0
	}
	used := make(map[*Solution]bool, len(f.Solutions))
	for _, s := range f.tiles {
		used[s] = true
	}
	for _, row := range f.Rows {
		used[f.Solutions[row.Solution]] = true
	}
	var kept []*Solution
	number := make([]int, len(f.Solutions))
	for i, s := range f.Solutions {
		number[i] = len(kept)
		if used[s] {
			kept = append(kept, s)
		}
	}
	for i := range f.Rows {
		f.Rows[i].Solution = number[f.Rows[i].Solution]
	}
	f.Solutions = kept
	return len(number) - len(kept)
}

func count(n int, noun string) string { return fmt.Sprint(n, " ", english.PluralWord(n, noun, "")) }
