// Package slurm submits jobs, follows them and cancels them, through Slurm's own commands.
//
// A job is known by a name that is chosen before it is submitted, so a caller that dies at any moment finds it again.
// Nothing here needs Slurm's accounting.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/executor"
)

// Job is one job, or an array of them.
type Job struct {
	Options executor.SlurmOptions
	Name    string
	// Clusters is what the function of that name gave when the run began.
	Clusters string
	// Command is run on a node, with its task's index as a last argument.
	Command []string
	// Array is the number of tasks, or 0 for a single job.
	Array int
	// Logs is the path of each task's log, up to its index.
	Logs string
}

// Log is the file that a task prints to. A single job is task 0.
func (j Job) Log(task int) string { return j.Logs + strconv.Itoa(task) + ".log" }

// Sbatch is the command that submits the job.
func (j Job) Sbatch() []string {
	args, index := []string{"sbatch", "--parsable", "--nodes=1", "--requeue"}, "0"
	for _, option := range [][2]string{{"--partition=", j.Options.Partition}, {"--time=", j.Options.Time}, {"--gres=", j.Options.Gres}} {
		if option[1] != "" {
			args = append(args, option[0]+option[1])
		}
	}
	if j.Options.Gres == "" { // The device is then the node, and a neighbour would spoil the timing.
		args = append(args, "--exclusive")
	}
	extra, _ := shell.Split(j.Options.Extra) // Check has seen them.
	args = append(args, extra...)
	if j.Array > 0 {
		args = append(args, fmt.Sprintf("--array=0-%d", j.Array-1))
		index = "%a"
	}
	if j.Clusters != "" { // The variable that named them may be gone when the run is taken over.
		args = append(args, "--clusters="+j.Clusters)
	}
	// These come last, so that they hold whatever the user's options say.
	log := strings.ReplaceAll(j.Logs, "%", "%%") + index + ".log"
	return append(args, "--job-name="+j.Name, "--open-mode=append", "--output="+log, "--error="+log)
}

// Submit hands the job to Slurm, and gives its number.
func (j Job) Submit(ctx context.Context) (string, error) {
	index := "0"
	if j.Array > 0 {
		index = `"$SLURM_ARRAY_TASK_ID"`
	}
	out, err := runCommand(ctx, "#!/bin/sh\nexec "+shell.Join(j.Command...)+" "+index+"\n", j.Sbatch()...)
	if err != nil {
		return "", fmt.Errorf("%w\ncheck the cluster, and the settings that start with slurm", err)
	}
	id, _, _ := strings.Cut(strings.TrimSpace(out), ";")
	return id, nil
}

// Task is what Slurm knows of a task.
type Task struct {
	Index int
	// State is such as RUNNING or TIMEOUT. Detail is the node, or why the task waits.
	State, Detail string
}

// Ended reports whether the task will not run again.
func (t Task) Ended() bool {
	return slices.Contains([]string{
		"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "BOOT_FAIL", "DEADLINE",
	}, t.State)
}

// Tasks lists the job's tasks. Slurm forgets them some minutes after their end.
func (j Job) Tasks(ctx context.Context) ([]Task, error) {
	out, err := runCommand(ctx, "", j.command("squeue", "--noheader", "--all", "--array", "--states=all", "--format=%K|%T|%R")...)
	var tasks []Task
	for line := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 3); len(fields) == 3 {
			index, _ := strconv.Atoi(fields[0]) // A single job has none.
			tasks = append(tasks, Task{index, fields[1], strings.Trim(fields[2], "()")})
		}
	}
	return tasks, err
}

// Scancel is the command that ends every task of the job.
func (j Job) Scancel() []string { return j.command("scancel") }

// Cancel runs Scancel.
func (j Job) Cancel(ctx context.Context) error {
	_, err := runCommand(ctx, "", j.Scancel()...)
	return err
}

// command adds the options that find the job. Without --clusters, squeue and scancel see only the local cluster.
func (j Job) command(words ...string) []string {
	if j.Clusters != "" {
		words = append(words, "--clusters="+j.Clusters)
	}
	return append(words, "--name="+j.Name)
}

// Clusters are those that sbatch would choose among with these options, or "" for the local one.
func Clusters(o executor.SlurmOptions) string {
	clusters := cmp.Or(os.Getenv("SLURM_CLUSTERS"), os.Getenv("SBATCH_CLUSTERS"))
	words, _ := shell.Split(o.Extra) // Check has seen them.
	for i, word := range words {
		option, value, attached := strings.Cut(word, "=")
		if after, isShort := strings.CutPrefix(word, "-M"); isShort {
			option, value, attached = "--clusters", after, after != ""
		}
		if option != "--clusters" && option != "--cluster" {
			continue
		}
		if !attached && i+1 < len(words) {
			value = words[i+1]
		}
		clusters = value
	}
	return clusters
}

func runCommand(ctx context.Context, input string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	// Defaults that the user has set for these two would hide jobs, or ask questions.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "SQUEUE_") || strings.HasPrefix(v, "SCANCEL_") })
	switch out, err := cmd.Output(); {
	case errors.Is(err, exec.ErrNotFound):
		return "", fault.Input("%s is not installed; run --executor slurm on a machine that can submit jobs", args[0])
	case err != nil:
		return "", fmt.Errorf("%s failed (%w): %s", args[0], err, strings.TrimSpace(stderr.String()))
	default:
		return string(out), nil
	}
}
