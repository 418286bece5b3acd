package main

import (
	"bufio"
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gemmtune/internal/testenv"
)

// watchedRun is a run in which something was done at a moment of one stage.
type watchedRun struct {
	// status is -1 after a kill.
	status int
	output string
	// stageTime is how long the stage ran.
	stageTime time.Duration
}

// runAndAct runs a command, and calls act once the stage has run for a while, unless the command has ended by then.
func runAndAct(t *testing.T, cmd *exec.Cmd, stage string, delay time.Duration, act func()) watchedRun {
	t.Helper()
	pipe, err := cmd.StderrPipe()
	testenv.Must(t, err)
	testenv.Must(t, cmd.Start())
	var output strings.Builder
	var start time.Time
	stop := func() {}
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		output.WriteString(lines.Text() + "\n")
		if start.IsZero() && strings.HasPrefix(lines.Text(), stage+": running") {
			start = time.Now()
			stop = after(delay, act)
		}
	}
	var r watchedRun
	if !start.IsZero() {
		r.stageTime = time.Since(start)
	}
	stop()
	_ = cmd.Wait() // The status tells.
	r.status, r.output = cmd.ProcessState.ExitCode(), output.String()
	return r
}

// after calls act after a delay. stop cancels that, or waits for it.
func after(delay time.Duration, act func()) (stop func()) {
	done := make(chan struct{})
	timer := time.AfterFunc(delay, func() {
		defer close(done)
		act()
	})
	return func() {
		if !timer.Stop() {
			<-done
		}
	}
}

// killChildren kills a process's workers and compilers, as a machine without memory does.
func killChildren(pid int) {
	lists, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*/children")
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(word); err == nil {
				_ = syscall.Kill(child, syscall.SIGKILL)
			}
		}
	}
}

// smallDisk is a folder on a file system of its own. That takes the right to mount.
func smallDisk(t *testing.T, size string) (dir string, err error) {
	dir = t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
		return dir, err
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return dir, nil
}

// fillDisk writes a file that leaves so many pages free.
func fillDisk(filler string, freePages int) {
	var disk syscall.Statfs_t
	f, err := os.Create(filler)
	if err != nil {
		return
	}
	defer f.Close()
	// The run takes pages meanwhile, so the size may be out of date.
	for syscall.Statfs(filler, &disk) == nil && int(disk.Bavail) > freePages {
		if syscall.Fallocate(int(f.Fd()), 0, 0, int64(int(disk.Bavail)-freePages)*disk.Bsize) != syscall.ENOSPC {
			return
		}
	}
}

// pickFile picks a folder below root, and then a file in it, so that the cache's many files do not crowd out the rest.
func pickFile(t *testing.T, random *rand.Rand, root string) string {
	var folders [][]string
	index := map[string]int{}
	testenv.Must(t, filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		dir, _, _ := strings.Cut(filepath.Dir(path), "src-")
		if _, seen := index[dir]; !seen {
			index[dir] = len(folders)
			folders = append(folders, nil)
		}
		folders[index[dir]] = append(folders[index[dir]], path)
		return nil
	}))
	files := folders[random.IntN(len(folders))]
	return files[random.IntN(len(files))]
}

// damage does to a file what disks and broken copies do, and says what that was.
func damage(t *testing.T, random *rand.Rand, path string) string {
	data, err := os.ReadFile(path)
	testenv.Must(t, err)
	kind := random.IntN(4)
	if kind == 0 || len(data) == 0 {
		testenv.Must(t, os.Remove(path))
		return "deleted"
	}
	at := random.IntN(len(data))
	switch kind {
	case 1:
		data = data[:at]
	case 2:
		clear(data[at:min(len(data), at+512)])
	case 3:
		data[at] ^= 1 << random.IntN(8)
	}
	testenv.Must(t, os.WriteFile(path, data, 0o666))
	return []string{1: "cut", 2: "zeroed", 3: "flipped"}[kind] + " at " + strconv.Itoa(at)
}

// wantNoProcess waits until nothing runs that has the mark in its environment.
func wantNoProcess(t *testing.T, mark string) {
	t.Helper()
	for end := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		left := ""
		paths, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, path := range paths {
			if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(mark)) {
				left = path
			}
		}
		if left == "" {
			return
		} else if time.Now().After(end) {
			t.Fatalf("%s outlives gemmtune", filepath.Dir(left))
		}
	}
}
