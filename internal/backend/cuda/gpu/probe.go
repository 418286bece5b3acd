package gpu

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/backend/native/pipe"
	"gemmtune/internal/base/cc"
)

//go:embed c
var embedded embed.FS

// Library is one that loaded.
type Library struct {
	Path string
	// Version is the library's own number: 130100 for cuBLAS 13.1.0, and 13000 for a driver or NVRTC of CUDA 13.0.
	Version int
}

// System is the CUDA of this machine.
type System struct {
	GPUs                  []GPU
	Driver, CuBLAS, NVRTC Library
}

// MissingError says what the machine lacks.
type MissingError struct {
	// Part is driver, device, cublas or nvrtc.
	Part, Cause string
}

const installToolkit = "install the CUDA toolkit 12 or 13, or add the folder that holds the library to LD_LIBRARY_PATH"

// missingMessages are by part, and take the cause.
var missingMessages = map[string]string{
	"driver": "the NVIDIA driver's libcuda.so.1 is missing or older than CUDA 12 (%s); install the driver",
	"device": "the NVIDIA driver has no GPU to give (%s); see nvidia-smi and CUDA_VISIBLE_DEVICES",
	"cublas": "cuBLAS, libcublas.so.13 or .12, does not load (%s); " + installToolkit,
	"nvrtc":  "NVRTC, libnvrtc.so.13 or .12, does not load (%s); " + installToolkit,
}

func (e *MissingError) Error() string { return fmt.Sprintf(missingMessages[e.Part], e.Cause) }

// names lists what to try for a library: the loader's own search first, then the toolkit's usual places.
func names(library string) []string {
	var all []string
	for _, dir := range []string{"", "$CUDA_HOME/lib64/", "$CUDA_PATH/lib64/", "/usr/local/cuda/lib64/"} {
		dir = os.ExpandEnv(dir)
		if dir != "/lib64/" {
			all = append(all, dir+library+".so.13", dir+library+".so.12")
		}
	}
	return all
}

// Probe finds the system. cublas is the library to take, or "". It leaves the compiler's cache alone.
func Probe(ctx context.Context, compiler cc.Compiler, cublas string) (s System, err error) {
	if compiler.Dir, err = os.MkdirTemp("", "gemmtune-"); err != nil {
		return s, err
	}
	defer os.RemoveAll(compiler.Dir)
	probe, err := compiler.Program(ctx, "probe", []cc.Unit{{Tree: cc.Embedded(embedded), File: "probe.c"}}, "-ldl")
	if err != nil {
		return s, err
	}
	wanted := names("libcublas")
	if cublas != "" {
		wanted = []string{cublas}
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, probe, slices.Concat(wanted, []string{"--"}, names("libnvrtc"))...)
	cmd.Env, cmd.Stderr = pipe.Environment(), &stderr
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return s, ctx.Err()
	} else if err != nil {
		return s, fmt.Errorf("cannot ask CUDA about this machine: %w %s", err, &stderr)
	}
	return parse(string(output))
}

func parse(output string) (s System, err error) {
	libraries := map[string]*Library{"driver": &s.Driver, "cublas": &s.CuBLAS, "nvrtc": &s.NVRTC}
	for line := range strings.Lines(output) {
		switch f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 3); {
		case len(f) != 3: // A library may print what it likes.
		case f[0] == "missing":
			return s, &MissingError{f[1], f[2]}
		case f[0] == "device":
			g := GPU{Index: len(s.GPUs), Name: f[1]}
			var major, minor int
			var clockKHz, memoryKHz, busBits float64
			_, err = fmt.Sscan(f[2], &g.Memory, &major, &minor, &g.Processors, &g.BlockShared, &g.Shared, &g.L2, &clockKHz, &memoryKHz, &busBits)
			g.Capability, g.Hz = 10*major+minor, 1e3*clockKHz
			g.Bandwidth = 2 * 1e3 * memoryKHz * busBits / 8
			s.GPUs = append(s.GPUs, g)
		case f[0] == "links" && len(s.GPUs) > 0:
			g := &s.GPUs[len(s.GPUs)-1]
			g.Bus = strings.ToLower(f[1])
			for peer := range strings.FieldsSeq(f[2]) {
				index, _ := strconv.Atoi(peer)
				g.Peers = append(g.Peers, index)
			}
		case libraries[f[0]] != nil:
			libraries[f[0]].Path = f[1]
			libraries[f[0]].Version, err = strconv.Atoi(f[2])
		}
		if err != nil {
			return s, fmt.Errorf("cannot read what CUDA says of this machine, %q: %w", line, err)
		}
	}
	return s, nil
}

// Release is the CUDA release of a driver or of NVRTC, such as 13.0.
func (l Library) Release() string { return fmt.Sprintf("%d.%d", l.Version/1000, l.Version%1000/10) }

// FileVersion is the version in the library's file name, which has more digits than the library tells.
func (l Library) FileVersion() string {
	_, version, _ := strings.Cut(filepath.Base(l.Path), ".so.")
	return version
}
