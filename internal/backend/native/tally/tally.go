// Package tally makes and reads the files in which a running program's GEMM calls are counted and timed.
//
// That is done by tally.c and profile.c of package shim, whose layouts this package mirrors.
package tally

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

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
	// bodyStart is where a record's job or reason lies, and timeStart its nanoseconds.
	bodyStart = 16
	timeStart = 184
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

type recordHead struct {
	Count      int64
	Kind       int32
	_, Threads int16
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
	data := make([]byte, recordsStart+MaxRecords*recordBytes)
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
	if _, err := binary.Decode(data, binary.NativeEndian, &h); err != nil || h.Magic != magic || len(data) != recordsStart+MaxRecords*recordBytes {
		return Tally{}, fmt.Errorf("the counts in %s were overwritten", path)
	}
	t := Tally{Processes: int(h.Processes), Calls: map[string]Calls{}, Lost: h.Lost}
	for i := range min(h.Used, MaxRecords) {
		if err := t.add(data[recordsStart+i*recordBytes:][:recordBytes]); err != nil {
			return t, err
		}
	}
	for name, calls := range t.Calls {
		// A sum takes the threads of its first part.
		slices.SortStableFunc(calls.Jobs, func(a, b gemm.Job) int { return cmp.Compare(b.RecordedSeconds, a.RecordedSeconds) })
		t.Calls[name] = Calls{gemm.Sum(calls.Jobs), calls.Others}
	}
	t.Entries = gemm.Sum(t.Entries)
	return t, nil
}

func (t *Tally) add(record []byte) error {
	var head recordHead
	var raw shim.Job
	_, headErr := binary.Decode(record, binary.NativeEndian, &head)
	_, jobErr := binary.Decode(record[bodyStart:], binary.NativeEndian, &raw)
	if err := errors.Join(headErr, jobErr); err != nil {
		return err
	}
	j, reason := decode(raw, head.Count)
	j.RecordedSeconds = float64(binary.NativeEndian.Uint64(record[timeStart:])) / 1e9
	j.RecordedThreads = int(head.Threads)
	switch {
	case head.Kind == kindEntry && reason == "":
		t.Entries = append(t.Entries, j)
		return nil
	case head.Kind == kindOther:
		reason = unix.ByteSliceToString(record[bodyStart+4:])
	case head.Kind != kindCall:
		return nil
	}
	name := raw.BackendName()
	if head.Count <= 0 || name == "" {
		return nil
	}
	calls := t.Calls[name]
	if calls.Others == nil {
		calls.Others = map[string]int64{}
	}
	if reason != "" {
		calls.Others[reason] += head.Count
	} else {
		calls.Jobs = append(calls.Jobs, j)
	}
	t.Calls[name] = calls
	return nil
}
