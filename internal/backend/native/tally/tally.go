// Package tally makes and reads the files in which a running program's GEMM calls are counted and timed.
//
// That is done by tally.c and profile.c of package shim, whose layouts this package mirrors.
package tally

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/gemm"
)

// MaxRecords bounds the distinct calls, entries and reasons of one tally.
const MaxRecords = 100_000

const (
	magic        = 0x67740002
	slotsStart   = 64 + 4096
	recordsStart = slotsStart + 4<<18
	recordBytes  = 192
	fileBytes    = recordsStart + MaxRecords*recordBytes
	// reasonStart is where a record of kindOther has its text, in place of the rest of a job.
	reasonStart = 20
)

// The kinds of record.
const (
	kindCall = iota + 1
	kindOther
	kindEntry
)

type header struct {
	Magic, Processes uint32
	Used, Lost       int64
}

// record is struct gt_record.
type record struct {
	Count         int64
	Kind, Routine int16
	_, Threads    int16
	Job           shim.Job
	Time          time.Duration
}

// Calls are those that one back end's vendor library got.
type Calls struct {
	// Jobs are heaviest first.
	Jobs []gemm.Job
	// Others counts, by reason, the GEMM calls that are no problem.
	Others map[string]int64
}

// Tally is what all the processes of a program counted.
type Tally struct {
	// Processes counts the programs that were started with the library loaded.
	Processes int
	// Calls are by the name of their back end.
	Calls map[string]Calls
	// Entries are a tuned library's, heaviest first, with their hits as Calls.
	Entries []gemm.Job
	// Lost counts the calls that came after MaxRecords was reached.
	Lost int64
}

// Create writes an empty tally. It has no holes: a full disk must fail here, not as a bus error in the program.
func Create(path string) error {
	data := make([]byte, fileBytes)
	binary.NativeEndian.PutUint32(data, magic)
	return os.WriteFile(path, data, 0o600)
}

// Read reads a tally.
func Read(path string) (Tally, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Tally{}, err
	}
	var h header
	if _, err := binary.Decode(data, binary.NativeEndian, &h); err != nil || h.Magic != magic || len(data) != fileBytes {
		return Tally{}, fmt.Errorf("the counts in %s were overwritten", path)
	}
	t := Tally{Processes: int(h.Processes), Calls: map[string]Calls{}, Lost: h.Lost}
	for i := range min(h.Used, MaxRecords) {
		if err := t.add(data[recordsStart+i*recordBytes:][:recordBytes]); err != nil {
			return t, err
		}
	}
	for name, calls := range t.Calls {
		// A sum keeps the threads of its first job, which should be the slowest.
		slices.SortStableFunc(calls.Jobs, func(a, b gemm.Job) int { return cmp.Compare(b.RecordedSeconds, a.RecordedSeconds) })
		t.Calls[name] = Calls{gemm.Sum(calls.Jobs), calls.Others}
	}
	t.Entries = gemm.Sum(t.Entries)
	return t, nil
}

func (t *Tally) add(data []byte) error {
	var r record
	if _, err := binary.Decode(data, binary.NativeEndian, &r); err != nil {
		return err
	}
	j, reason := decode(r.Job, int(r.Routine), r.Count)
	j.RecordedSeconds = r.Time.Seconds()
	j.RecordedThreads = int(r.Threads)
	switch {
	case r.Kind == kindEntry && reason == "":
		t.Entries = append(t.Entries, j)
		return nil
	case r.Kind == kindOther:
		reason = unix.ByteSliceToString(data[reasonStart:])
	case r.Kind != kindCall:
		return nil
	}
	name := r.Job.BackendName()
	if r.Count <= 0 || name == "" {
		return nil
	}
	calls := t.Calls[name]
	if calls.Others == nil {
		calls.Others = map[string]int64{}
	}
	if reason != "" {
		calls.Others[reason] += r.Count
	} else {
		calls.Jobs = append(calls.Jobs, j)
	}
	t.Calls[name] = calls
	return nil
}
