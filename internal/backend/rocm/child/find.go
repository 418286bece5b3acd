package child

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
)

// Roots are the ROCm installations: those in ROCM_PATH, or else the usual one.
func Roots() []string { return filepath.SplitList(cmp.Or(os.Getenv("ROCM_PATH"), "/opt/rocm")) }

// Folders are where the ROCm installations keep their programs.
func Folders() (folders []string) {
	for _, root := range Roots() {
		for _, dir := range []string{"bin", "lib/llvm/bin", "llvm/bin"} {
			folders = append(folders, filepath.Join(root, dir))
		}
	}
	return folders
}

// Find looks for a program where Tensile does: in the ROCm installation, then on PATH. It gives "" for none.
func Find(name string) string {
	var places []string
	for _, folder := range Folders() {
		places = append(places, filepath.Join(folder, name))
	}
	return First(append(places, name)...)
}

// First is the absolute path of the first of these that is a program, or "".
func First(places ...string) string {
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			path, _ = filepath.Abs(path)
			return path
		}
	}
	return ""
}
