package rocm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/gemm"
)

// methodPath holds the method that a work folder's configs are for.
func methodPath(work layout.Work) string { return filepath.Join(work.State(), "method.json") }

// folderMethod is "" for a folder that has not been provisioned. Releases that had only generate noted none.
func folderMethod(work layout.Work) string {
	if method, err := fileio.ReadJSON[string](methodPath(work)); err == nil && slices.Contains([]string{flags.Generate, flags.Select}, method) {
		return method
	}
	if configs, _ := layout.YAMLFiles(work.Configs()); len(configs) > 0 {
		return flags.Generate
	}
	return ""
}

// chooseMethod goes by --method, the work folder, the other flags and the command, in that order.
func chooseMethod(options backend.Options) (string, error) {
	o := options.ROCm
	onlyGenerate, onlySelect := o.OnlyFor(flags.Generate), o.OnlyFor(flags.Select)
	if options.Base != "" {
		onlyGenerate = "--base"
	}
	implied := flags.Generate
	if onlyGenerate == "" && (onlySelect != "" || o.PreferSelect) {
		implied = flags.Select
	}
	const advice = "%s belongs to --method %s, and this run's method is %s; drop the flag, or give --method %[2]s"
	switch method := cmp.Or(o.Method, folderMethod(options.Work), implied); {
	case method == flags.Select && onlyGenerate != "":
		return "", fault.Input(advice, onlyGenerate, flags.Generate, method)
	case method == flags.Generate && onlySelect != "":
		return "", fault.Input(advice, onlySelect, flags.Select, method)
	default:
		return method, nil
	}
}

// adoptMethod makes a work folder one of a method. The configs of the other wait, with the user's edits, in a folder
// named for it.
func adoptMethod(work layout.Work, method string) error {
	if last := folderMethod(work); last != "" && last != method {
		if err := moveConfigs(work.Configs(), filepath.Join(work.Configs(), last)); err != nil {
			return err
		}
	}
	if err := fileio.WriteJSON(methodPath(work), method); err != nil {
		return err
	}
	waiting := filepath.Join(work.Configs(), method)
	err := moveConfigs(waiting, work.Configs())
	_ = os.Remove(waiting) // It stays if the user keeps other files there.
	return err
}

func moveConfigs(from, to string) error {
	paths, err := layout.YAMLFiles(from)
	for _, path := range paths {
		err = errors.Join(err, os.MkdirAll(to, 0o777), os.Rename(path, filepath.Join(to, filepath.Base(path))))
	}
	return err
}

// countCalling counts the jobs that call all of some libraries.
func countCalling(jobs []gemm.Job, libraries gemm.Callers) int {
	return len(slices.DeleteFunc(slices.Clone(jobs), func(j gemm.Job) bool { return j.Callers&libraries != libraries }))
}

// Advice implements backend.Advisor.
func (*Backend) Advice(jobs []gemm.Job) []string {
	n := countCalling(jobs, gemm.ViaHipBLASLt)
	if n == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the log has %s for hipBLASLt, whose calls a tuned rocBLAS does not change; tune them with --method select, "+
		"or send PyTorch's to rocBLAS with TORCH_BLAS_PREFER_HIPBLASLT=0", english.Plural(n, "problem", ""))}
}
