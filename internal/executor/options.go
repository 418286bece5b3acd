package executor

import (
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/shell"
)

// The values of --executor.
const (
	Local = "local"
	Slurm = "slurm"
)

// Names lists them.
var Names = []string{Local, Slurm}

// maxSlurmTasks is what Slurm allows in an array unless its site says otherwise.
const maxSlurmTasks = 1000

// SlurmOptions are the flags that start with --slurm.
type SlurmOptions struct {
	Partition string `json:"partition,omitempty"`
	Time      string `json:"time,omitempty"`
	Gres      string `json:"gres,omitempty"`
	// Extra are further options of sbatch, as a shell would split them.
	Extra string `json:"options,omitempty"`
	Tasks int    `json:"tasks,omitempty"`
}

// Check refuses values that are wrong on any cluster.
func (o SlurmOptions) Check() error {
	if _, err := shell.Split(o.Extra); err != nil {
		return fault.Input("--slurm-options: %w; write them as you would after sbatch", err)
	}
	if o.Tasks < 0 || o.Tasks > maxSlurmTasks {
		return fault.Input("--slurm-tasks is %d; use a number from 1 to %d", o.Tasks, maxSlurmTasks)
	}
	return nil
}

// Cluster names the system on whose nodes an executor runs the stages, or is "" for this machine.
func Cluster(executor string) string {
	if strings.EqualFold(executor, Slurm) {
		return "Slurm"
	}
	return ""
}

// CheckDevices refuses a --devices that is malformed, or that the executor cannot use.
func CheckDevices(executor, list string) error {
	if list != "" && executor == Slurm {
		return fault.Input("--devices is for one machine; on Slurm each task has one GPU, so give --slurm-gres and --slurm-tasks")
	}
	_, err := ParseDevices(list)
	return err
}

// ParseDevices reads the value of --devices.
func ParseDevices(list string) ([]string, error) {
	var devices []string
	for _, word := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		index, err := strconv.ParseUint(word, 10, 16)
		word = strconv.FormatUint(index, 10)
		if err != nil || slices.Contains(devices, word) {
			return nil, fault.Input("--devices is %q; name each GPU once by its index, as in 0,1,2,3", list)
		}
		devices = append(devices, word)
	}
	return devices, nil
}
