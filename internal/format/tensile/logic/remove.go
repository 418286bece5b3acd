package logic

import (
	"fmt"
	"os"
	"slices"

	"gemmtune/internal/base/fault"
)

// Removed says what left a file.
type Removed struct {
	Rows []Row
	// Solutions counts the kernels that no row needs any more.
	Solutions int
	// Left is the number of rows that stay.
	Left int
	// Warnings name the sizes that Remove was given and the file did not have.
	Warnings []string
}

// Filter keeps the rows that keep accepts, and the solutions that they use.
func (f *File) Filter(keep func(Row) bool) (Removed, error) {
	if err := f.needTable(); err != nil {
		return Removed{}, err
	}
	var removed Removed
	f.Rows = slices.DeleteFunc(f.Rows, func(row Row) bool {
		if keep(row) {
			return false
		}
		removed.Rows = append(removed.Rows, row)
		return true
	})
	removed.Left = len(f.Rows)
	if len(removed.Rows) > 0 {
		removed.Solutions = f.dropUnused()
	}
	return removed, nil
}

// Remove drops every row of the given sizes. A size of four numbers stands for all leading dimensions, and so
// does a row of four.
func (f *File) Remove(sizes []Size) (Removed, error) {
	listed, present := newSizeSet(), newSizeSet()
	for _, size := range sizes {
		listed.add(size)
	}
	for _, row := range f.Rows {
		present.add(row.Size)
	}
	removed, err := f.Filter(func(row Row) bool { return !listed.matches(row.Size) })
	for _, size := range sizes {
		if !present.matches(size) {
			removed.Warnings = append(removed.Warnings, fmt.Sprintf("%s has no row for %s", f.Path, size))
		}
	}
	return removed, err
}

// sizeSet holds sizes as they were given, and without their leading dimensions.
type sizeSet struct{ given, trimmed map[string]bool }

func newSizeSet() sizeSet { return sizeSet{map[string]bool{}, map[string]bool{}} }

func (s sizeSet) add(size Size) {
	s.given[size.String()] = true
	s.trimmed[size.Trimmed().String()] = true
}

func (s sizeSet) matches(size Size) bool {
	return s.given[size.String()] || s.given[size.Trimmed().String()] || s.trimmed[size.String()]
}

// Remove writes the logic file in to out without the sizes that a CSV file lists; see ReadSizes. out may be in.
func Remove(in, out, sizesPath string) (Removed, error) {
	sizes, err := ReadSizes(sizesPath)
	if err != nil {
		return Removed{}, err
	}
	if target, err := os.Stat(out); err == nil {
		if list, err := os.Stat(sizesPath); target.IsDir() || err == nil && os.SameFile(target, list) {
			return Removed{}, fault.Input("%s is a folder or the list of sizes; name a file for the logic to be written to", out)
		}
	}
	f, err := Read(in)
	if err != nil {
		return Removed{}, err
	}
	removed, err := f.Remove(sizes)
	if err != nil {
		return Removed{}, err
	}
	return removed, f.Write(out)
}
