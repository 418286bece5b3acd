// Package progress tells the user what is going on: with a bar on a terminal, in plain lines elsewhere.
package progress

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Log is where progress and warnings go. It is safe for concurrent use.
type Log struct {
	out      io.Writer
	terminal bool
	verbose  bool

	mu  sync.Mutex
	bar *progressbar.ProgressBar
	// firstStep is when Stepf was first called, and nextStep when it may write again.
	firstStep, nextStep time.Time
}

// The pause between two lines of Stepf is as long as the run so far, within these bounds.
const (
	minStepPause = 10 * time.Second
	maxStepPause = 10 * time.Minute
)

// New writes to out.
func New(out io.Writer) *Log {
	f, isFile := out.(*os.File)
	return &Log{out: out, terminal: isFile && term.IsTerminal(int(f.Fd()))}
}

// SetVerbose turns on the lines of Detailf, and every line of Stepf. Call it before the log is used.
func (l *Log) SetVerbose(verbose bool) { l.verbose = verbose }

// Titled is a log for one of several jobs that run at once. It puts a title before each line, and shows no bar.
func (l *Log) Titled(title string) *Log { return &Log{out: titled{l, title}, verbose: l.verbose} }

type titled struct {
	log   *Log
	title string
}

func (t titled) Write(line []byte) (int, error) {
	t.log.Printf("%s: %s", t.title, bytes.TrimSuffix(line, []byte("\n")))
	return len(line), nil
}

// Printf writes one line.
func (l *Log) Printf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bar != nil {
		_ = l.bar.Clear() // A terminal that takes no output is no reason to stop tuning.
	}
	fmt.Fprintf(l.out, format+"\n", args...)
}

// Detailf writes one line under --verbose, and nothing otherwise.
func (l *Log) Detailf(format string, args ...any) {
	if l.verbose {
		l.Printf(format, args...)
	}
}

// Stepf writes one line of routine progress under --verbose. Otherwise a terminal has the bar instead, and a file or a
// pipe gets a line now and then.
func (l *Log) Stepf(format string, args ...any) {
	if l.verbose || !l.terminal && l.stepIsDue(time.Now()) {
		l.Printf(format, args...)
	}
}

func (l *Log) stepIsDue(now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Before(l.nextStep) {
		return false
	}
	if l.firstStep.IsZero() {
		l.firstStep = now
	}
	l.nextStep = now.Add(min(max(now.Sub(l.firstStep), minStepPause), maxStepPause))
	return true
}

// Warnf writes one line of warning.
func (l *Log) Warnf(format string, args ...any) { l.Printf("warning: "+format, args...) }

// Bar shows a bar with the time left until stop is called. done gives the share of the work that is done, and is
// called from another goroutine.
func (l *Log) Bar(title string, done func() float64) (stop func()) {
	if !l.terminal {
		return func() {}
	}
	const steps = 1000
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(l.out), progressbar.OptionSetWidth(30),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionClearOnFinish())
	l.mu.Lock()
	l.bar = bar
	l.mu.Unlock()
	start, quit := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		// Seldom, since drawing takes a core from the kernel that is being timed.
		for tick := time.Tick(500 * time.Millisecond); ; {
			select {
			case <-quit:
				return
			case <-tick:
			}
			share := min(done(), 1-1.0/steps)
			l.mu.Lock()
			bar.Describe(title + timeLeft(time.Since(start), share))
			_ = bar.Set(int(share * steps))
			l.mu.Unlock()
		}
	})
	return func() {
		close(quit)
		drawing.Wait()
		l.mu.Lock()
		defer l.mu.Unlock()
		_ = bar.Finish()
		l.bar = nil
	}
}

func timeLeft(elapsed time.Duration, share float64) string {
	if share <= 0 {
		return ""
	}
	return fmt.Sprintf(", %s left", time.Duration(float64(elapsed)*(1-share)/share).Round(time.Second))
}
