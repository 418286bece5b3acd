package logic

import (
	"context"
	"path/filepath"
	"slices"
)

// MergedFile is one file of a result that new logic went into.
type MergedFile struct {
	// Path is the file in the output folder.
	Path string
	// Base is the file that it started from, and empty for a problem type that is new to the library.
	Base string
	// Tuned are the new files.
	Tuned []string
	Merged
}

// MergeReport says what Merge or Combine did.
type MergeReport struct {
	Files []MergedFile
	// Output's warnings include those of each file.
	Output
}

// Merge writes to outDir the library baseDir with the logic in newDir merged in. Both are searched with their
// subfolders, and files are matched by Identity. Base files that don't change are copied byte for byte, and new logic
// that has no base is added. outDir may be baseDir, but not inside either input. After an error outDir is as it was.
func Merge(ctx context.Context, baseDir, newDir, outDir string, opts MergeOptions) (MergeReport, error) {
	base, err := readFolder(ctx, baseDir)
	if err != nil {
		return MergeReport{}, err
	}
	tuned, err := readFolder(ctx, newDir)
	if err != nil {
		return MergeReport{}, err
	}
	return mergeFolders(ctx, base, tuned, []folder{tuned}, outDir, opts)
}

// Combine joins fresh tuning outputs, given as files or folders, into one file in outDir for each Identity.
// Sizes keep their leading dimensions, and of two rows for one size the faster stays.
func Combine(ctx context.Context, inputs []string, outDir string) (MergeReport, error) {
	all := folder{root: "the tuning output"}
	var folders []folder
	for _, input := range inputs {
		f, err := readFolder(ctx, input)
		if err != nil {
			return MergeReport{}, err
		}
		for _, e := range f.entries {
			e.name = filepath.Base(e.name)
			all.entries = append(all.entries, e)
		}
		folders = append(folders, f)
	}
	return mergeFolders(ctx, folder{}, all, folders, outDir, MergeOptions{sameUnit: true})
}

// mergeFolders merges tuned, whose files come from the folders inputs, into base.
func mergeFolders(ctx context.Context, base, tuned folder, inputs []folder, outDir string, opts MergeOptions) (MergeReport, error) {
	jobs, warnings, err := planMerge(base, tuned)
	if err != nil {
		return MergeReport{}, err
	}
	out, err := newStaging(outDir, base, inputs...)
	if err != nil {
		return MergeReport{}, err
	}
	defer out.discard()
	var report MergeReport
	for _, j := range jobs {
		if err := ctx.Err(); err != nil {
			return MergeReport{}, err
		}
		done, err := j.run(out, opts)
		if err != nil {
			return MergeReport{}, err
		}
		report.Files = append(report.Files, done)
		warnings = append(warnings, done.Warnings...)
	}
	if report.Output, err = out.commit(ctx); err != nil {
		return MergeReport{}, err
	}
	report.Warnings = append(warnings, report.Warnings...)
	return report, nil
}

func (j *mergeJob) run(out *staging, opts MergeOptions) (MergedFile, error) {
	done := MergedFile{Path: filepath.Join(out.dir, j.name), Base: j.base, Tuned: j.tuned}
	tuned, warnings, err := join(j.tuned, opts)
	if err != nil {
		return done, err
	}
	if j.base == "" {
		done.Merged = Merged{Policy: FasterWins, SolutionsAdded: len(tuned.Solutions), Warnings: warnings}
		for _, row := range tuned.Rows {
			done.Changes = append(done.Changes, Change{row.Size, Added, 0, row.Speed, tuned.Solutions[row.Solution].Name()})
		}
		return done, tuned.Write(out.stage(j.name))
	}
	base, err := Read(j.base)
	if err != nil {
		return done, err
	}
	if done.Merged, err = base.Merge(tuned, opts); err != nil {
		return done, err
	}
	done.Warnings = append(warnings, done.Warnings...)
	_, err = out.putIfChanged(j.name, base)
	return done, err
}

// join merges new files by speed, so that their order does not matter. It merges halves, to stay fast
// where there is a file for every few sizes.
func join(paths []string, opts MergeOptions) (*File, []string, error) {
	if len(paths) == 1 {
		f, err := Read(paths[0])
		return f, nil, err
	}
	first, firstWarnings, err := join(paths[:len(paths)/2], opts)
	if err != nil {
		return nil, nil, err
	}
	second, secondWarnings, err := join(paths[len(paths)/2:], opts)
	if err != nil {
		return nil, nil, err
	}
	sameUnit := opts.sameUnit || opts.Peak != nil
	merged, err := first.Merge(second, MergeOptions{Policy: FasterWins, NoTrim: true, SolutionTags: opts.SolutionTags, sameUnit: sameUnit})
	return first, slices.Concat(firstWarnings, secondWarnings, merged.Warnings), err
}
