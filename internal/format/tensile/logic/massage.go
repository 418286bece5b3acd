package logic

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/yamlfile"
)

// Massaged says what massage added to a file.
type Massaged struct {
	Solutions, Rows int
}

// needsTwin reports whether the kernel assumes ldc = ldd, as all do that predate the parameter LdcEqualsLdd.
func (s *Solution) needsTwin() bool {
	return s.byTensile && s.Get("PackBatchDims") != "1" && (s.Get("LdcEqualsLdd") == "" || s.on("LdcEqualsLdd"))
}

func (s *Solution) twin() *Solution {
	no := yamlfile.Scalar("false")
	twin := s.edited("LdcEqualsLdd", no)
	if s.Get("ReplacementKernel") != "" {
		twin = twin.edited("ReplacementKernel", no)
	}
	return twin
}

// Massage trims the sizes, and gives each kernel that assumes ldc = ldd a twin that does not, with the same
// rows. Twins that are there already are not made again.
func (f *File) Massage() Massaged {
	if f.source.table == nil || !f.byTensile() {
		return Massaged{}
	}
	solutions, rows := len(f.Solutions), len(f.Rows)
	existing := newPool(f).number
	twins := map[int]int{}
	for i, s := range f.Solutions[:solutions] {
		if !s.needsTwin() {
			continue
		}
		twin := s.twin()
		at, made := existing[twin.fingerprint()]
		if !made {
			at = len(f.Solutions)
			f.Solutions = append(f.Solutions, twin)
		}
		twins[i] = at
	}
	type entry struct{ problem, kernel string }
	listed := map[entry]bool{}
	for i, row := range f.Rows {
		f.Rows[i] = row.trimmed()
		listed[entry{f.Rows[i].key(), f.Solutions[row.Solution].fingerprint()}] = true
	}
	for _, row := range f.Rows[:rows] {
		twin, ok := twins[row.Solution]
		if ok && !listed[entry{row.key(), f.Solutions[twin].fingerprint()}] {
			f.Rows = append(f.Rows, row.withSolution(twin))
		}
	}
	return Massaged{len(f.Solutions) - solutions, len(f.Rows) - rows}
}

// MassagedFile is one logic file that Massage wrote.
type MassagedFile struct {
	Path string
	Massaged
	// Changed is false where the file was copied byte for byte.
	Changed bool
}

// MassageReport says what Massage did.
type MassageReport struct {
	// Files are the logic files that were chosen for massage.
	Files []MassagedFile
	Output
}

// Massage writes the tree inDir to outDir with its logic massaged. Where only is not nil it chooses the files,
// by their path below inDir and their header; the rest are copied. outDir may be inDir.
func Massage(ctx context.Context, inDir, outDir string, only func(path string, h Header) bool) (MassageReport, error) {
	var report MassageReport
	in, err := readFolder(ctx, inDir)
	if err != nil {
		return report, err
	}
	if !slices.ContainsFunc(in.entries, entry.isLogic) {
		return report, fault.Input("%s holds no logic files; name a folder with Tensile's .yaml logic in it", inDir)
	}
	out, err := newStaging(outDir, in)
	if err != nil {
		return report, err
	}
	defer out.discard()
	for _, e := range in.entries {
		if err := ctx.Err(); err != nil {
			return report, err
		}
		if !e.isLogic() || only != nil && !only(e.name, *e.header) {
			continue
		}
		f, err := Read(e.path)
		if err != nil {
			return report, err
		}
		done := MassagedFile{Path: filepath.Join(outDir, e.name), Massaged: f.Massage()}
		if done.Changed, err = out.putIfChanged(e.name, f); err != nil {
			return report, fmt.Errorf("cannot massage %s: %w", e.path, err)
		}
		report.Files = append(report.Files, done)
	}
	report.Output, err = out.commit(ctx)
	return report, err
}
