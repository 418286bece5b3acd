package workload

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/shell"
)

// Files lists, in order, the files that Read would read. A path that is not a folder is itself the list.
// In a folder, network picks by the path below it, and hidden entries and work folders are left out.
func Files(path, network string) ([]string, error) {
	files, _, err := listFiles(path, network)
	return files, err
}

func listFiles(root, network string) (files []string, leftOut int, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, 0, fault.Input("cannot read the log: %w; name a log file or a folder of logs", err)
	}
	if !info.IsDir() {
		return []string{root}, 0, nil
	}
	targets := map[string]bool{} // a link such as latest.log must not count its target twice
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		path, hidden := filepath.Join(root, name), strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (hidden || hasType(filepath.Join(path, ".gemmtune"), fs.ModeDir)) {
			return fs.SkipDir
		}
		if hidden || !hasType(path, 0) {
			return nil
		}
		if !strings.Contains(name, network) {
			leftOut++
			return nil
		}
		target, err := filepath.EvalSymlinks(path)
		if err == nil && !targets[target] {
			targets[target] = true
			files = append(files, path)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, 0, fault.Input("cannot read the folder %s: %w", root, err)
	case len(files) == 0 && leftOut > 0:
		return nil, 0, fault.Input("%s: no file has %q in its name; change or drop --network", root, network)
	case len(files) == 0:
		return nil, 0, fault.Input("%s: the folder holds no log; to record one, run "+
			"`gemmtune record -o %s -- COMMAND`, or set ROCBLAS_LAYER=2 on ROCm", root, shell.Path(filepath.Join(root, "app.log")))
	}
	slices.Sort(files)
	return files, leftOut, nil
}

// hasType follows links. The type of a regular file is 0.
func hasType(path string, want fs.FileMode) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == want
}
