package tally

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"gemmtune/internal/backend/native/shim"
)

const profileMagic = 0x67740101

// profileFile is struct profile of profile.c.
type profileFile struct {
	Magic, CallerCount uint32
	Callers            [4096]caller
	Libraries          [8]libraryRecord
}

// caller is a thread, or on a GPU a process: the time from its first call to its last, and how much of it was in calls.
type caller struct {
	Backend            int64
	Start, End, InGEMM time.Duration
}

type libraryRecord struct {
	Claim   uint64
	Backend int64
	Time    time.Duration
	Text    [256 << 10]byte
}

// Library is a vendor's library as a program had it loaded.
type Library struct {
	Path string
	// Product is OpenBLAS, MKL, BLIS or cuBLAS, and "" for another.
	Product string
	// Variables are the program's settings for any BLAS, as NAME=VALUE. Loaded are all its shared objects.
	Variables, Loaded []string

	time time.Duration
}

// Profile is what the recorder learnt of one back end besides the counts.
type Profile struct {
	// GEMMTime is how much of the run's wall time went to its calls.
	GEMMTime time.Duration
	// Libraries has first the one that took most time.
	Libraries []Library
}

// CreateProfile writes an empty profile.
func CreateProfile(path string) error {
	data := make([]byte, binary.Size(new(profileFile)))
	binary.NativeEndian.PutUint32(data, profileMagic)
	return os.WriteFile(path, data, 0o600)
}

// ReadProfile reads the profile of the back end with a name.
func ReadProfile(path, backend string) (Profile, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Profile{}, err
	}
	file := new(profileFile)
	if _, err := binary.Decode(data, binary.NativeEndian, file); err != nil || file.Magic != profileMagic {
		return Profile{}, fmt.Errorf("the profile in %s was overwritten", path)
	}
	code := int64(shim.BackendCode(backend))
	callers := slices.DeleteFunc(file.Callers[:], func(c caller) bool { return c.Backend != code || c.End <= c.Start })
	p := Profile{GEMMTime: wallTime(callers)}
	for i := range file.Libraries {
		if record := &file.Libraries[i]; record.Claim != 0 && record.Backend == code {
			p.Libraries = append(p.Libraries, record.library())
		}
	}
	slices.SortStableFunc(p.Libraries, func(a, b Library) int { return cmp.Compare(b.time, a.time) })
	return p, nil
}

func (r *libraryRecord) library() Library {
	l := Library{time: r.Time}
	for line := range strings.SplitSeq(strings.TrimRight(string(r.Text[:]), "\x00"), "\x00") {
		key, value, _ := strings.Cut(line, " ")
		switch key {
		case "path":
			l.Path = value
		case "product":
			l.Product = value
		case "variable":
			l.Variables = append(l.Variables, value)
		case "loaded":
			l.Loaded = append(l.Loaded, value)
		}
	}
	return l
}

// wallTime adds up the time of callers that follow one another. Of callers that run side by side, as MPI ranks do,
// it counts the busiest.
func wallTime(callers []caller) time.Duration {
	var edges []time.Duration
	for _, c := range callers {
		edges = append(edges, c.Start, c.End)
	}
	slices.Sort(edges)
	total := 0.0
	for i := 1; i < len(edges); i++ {
		busiest := 0.0
		for _, c := range callers {
			if c.Start <= edges[i-1] && edges[i] <= c.End {
				busiest = max(busiest, float64(c.InGEMM)/float64(c.End-c.Start))
			}
		}
		total += busiest * float64(edges[i]-edges[i-1])
	}
	return time.Duration(total)
}
