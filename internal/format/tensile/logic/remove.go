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
	if removed.Left = len(f.Rows); len(removed.Rows) > 0 {
		removed.Solutions = f.dropUnused()
	}
	return removed, nil
}

// Remove drops every row of the given sizes. A size of four numbers stands for all leading dimensions, and so
// does a row of four.
func (f *File) Remove(sizes []Size) (Removed, error) {
	exact, byTrimmed := map[string]bool{}, map[string]bool{}
	for _, size := range sizes {
		exact[size.String()], byTrimmed[size.Trimmed().String()] = true, true
	}
	gone, goneTrimmed := map[string]bool{}, map[string]bool{}
	removed, err := f.Filter(func(row Row) bool {
		whole, short := row.Size.String(), row.Size.Trimmed().String()
		if !exact[whole] && !exact[short] && !byTrimmed[whole] {
			return true
		}
		gone[whole], goneTrimmed[short] = true, true
		return false
	})
	for _, size := range sizes {
		if whole := size.String(); !gone[whole] && !goneTrimmed[whole] && !gone[size.Trimmed().String()] {
			removed.Warnings = append(removed.Warnings, fmt.Sprintf("%s has no row for %s", f.Path, size))
		}
	}
	return removed, err
}

// Filter writes the logic file in to out with only the rows that keep accepts. out may be in.
func Filter(in, out string, keep func(Row) bool) (Removed, error) {
	return rewrite(in, out, func(f *File) (Removed, error) { return f.Filter(keep) })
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
	return rewrite(in, out, func(f *File) (Removed, error) { return f.Remove(sizes) })
}

func rewrite(in, out string, change func(*File) (Removed, error)) (Removed, error) {
	f, err := Read(in)
	if err != nil {
		return Removed{}, err
	}
	removed, err := change(f)
	if err != nil {
		return Removed{}, err
	}
	return removed, f.Write(out)
}
