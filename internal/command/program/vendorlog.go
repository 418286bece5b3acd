package program

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"gemmtune/internal/backend"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/gemm"
)

// endOfLog is our own last line. A process that outlives the program would keep the pipe from ending.
const endOfLog = "gemmtune: end of log"

// vendorLog takes the log that a vendor library writes of its own calls. Each process would empty a file on opening
// it, so the log is a pipe.
type vendorLog struct {
	pipe   *os.File
	vendor backend.VendorLoaded
	// counts gets the GEMM lines, each with its count, once the log has ended.
	counts chan map[string]int64
}

func openVendorLog(path string, vendor backend.VendorLoaded) (vendorLog, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return vendorLog{}, fmt.Errorf("cannot make the pipe %s: %w; set TMPDIR to a local folder", path, err)
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return vendorLog{}, err
	}
	log := vendorLog{pipe, vendor, make(chan map[string]int64, 1)}
	go log.countLines()
	return log, nil
}

func (l vendorLog) countLines() {
	counts := map[string]int64{}
	in := bufio.NewReader(l.pipe)
	for {
		line, err := in.ReadString('\n')
		if err != nil || line == endOfLog+"\n" {
			l.counts <- counts
			return
		}
		if l.vendor.IsLoggedGEMM(line) {
			counts[strings.TrimSpace(line)]++
		}
	}
}

// finish ends the log. It gives the GEMM lines as they were written, with their counts, and the jobs in them.
func (l vendorLog) finish(ctx context.Context) (lines []string, jobs []gemm.Job, err error) {
	if _, err := io.WriteString(l.pipe, "\n"+endOfLog+"\n"); err != nil {
		return nil, nil, err
	}
	counts := <-l.counts
	if len(counts) == 0 {
		return nil, nil, nil
	}
	lines = l.vendor.CountedLog(counts)
	path := l.pipe.Name() + ".log"
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		return nil, nil, err
	}
	// A Ctrl-C that ended the program must not end this. What is wrong with the lines is said when the log is used.
	read, _ := workload.Read(context.WithoutCancel(ctx), path, gemm.Filter{})
	return lines, read.Problems, nil
}
