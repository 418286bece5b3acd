package verify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
)

// The files of a run.
const (
	JournalFile = "verify.jsonl"
	PageFile    = "verify.html"
)

// journalFormat is raised when a line's meaning changes.
const journalFormat = 1

// head is a journal's first line. Each later one is a Result.
type head struct {
	Format int `json:"format"`
	// Of identifies the machine and what was checked.
	Of string `json:"of"`
}

// journal gets each result as it comes, so that a kill loses none.
type journal struct {
	file    *os.File
	lock    *flock.Flock
	results map[string]Result
}

func openJournal(s suite) (*journal, error) {
	path := filepath.Join(s.Output, JournalFile)
	if err := os.MkdirAll(s.Output, 0o777); err != nil {
		return nil, err
	}
	j := &journal{lock: flock.New(filepath.Join(s.Output, ".verify.lock")), results: map[string]Result{}}
	if got, err := j.lock.TryLock(); err != nil || !got {
		return nil, errors.Join(fmt.Errorf("another verify is writing to %s; wait for it, or give another --output", s.Output), err)
	}
	ours := head{journalFormat, fileio.Key(fmt.Sprint(s.machine.All()), s.libraryDigest)}
	kept, err := json.Marshal(ours)
	kept = append(kept, '\n')
	if s.Skip && err == nil {
		kept, err = j.resume(path, ours, kept)
	}
	if err == nil {
		err = fileio.Write(path, kept)
	}
	if err == nil {
		j.file, err = os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	}
	if err != nil {
		return nil, errors.Join(err, j.lock.Close())
	}
	return j, nil
}

// resume reads an earlier journal, and adds its whole lines to kept. A kill may have cut the last one.
func (j *journal) resume(path string, ours head, kept []byte) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return kept, nil
	} else if err != nil {
		return nil, err
	}
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	if theirs := (head{}); json.Unmarshal(first, &theirs) != nil || theirs != ours {
		return nil, fault.Input("%s:1: these results are of another machine, library or release; drop --skip, or give another --output", path)
	}
	for line := range bytes.Lines(rest) {
		if r := (Result{}); json.Unmarshal(line, &r) == nil && r.ID != "" {
			j.results[r.ID] = r
			kept = append(append(kept, bytes.TrimSpace(line)...), '\n')
		}
	}
	return kept, nil
}

// passed reports whether a case was right before. One that failed is tried again.
func (j *journal) passed(c Case) bool {
	r, known := j.results[c.ID]
	return known && r.Case == c && r.Failure == ""
}

func (j *journal) add(r Result) error {
	j.results[r.ID] = r
	return json.NewEncoder(j.file).Encode(r)
}

func (j *journal) resultsOf(cases []Case) (results []Result) {
	for _, c := range cases {
		if r, known := j.results[c.ID]; known && r.Case == c {
			results = append(results, r)
		}
	}
	return results
}

func (j *journal) close() {
	j.file.Close()
	j.lock.Close()
}
