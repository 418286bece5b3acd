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
	mu       sync.Mutex
	bar      *progressbar.ProgressBar
}

// New writes to out.
func New(out io.Writer) *Log {
	f, isFile := out.(*os.File)
	return &Log{out: out, terminal: isFile && term.IsTerminal(int(f.Fd()))}
}

// Titled is a log for one of several jobs that run at once. It puts a title before each line, and shows no bar.
func (l *Log) Titled(title string) *Log { return &Log{out: titled{l, title}} }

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

// Stepf writes one line of routine progress, unless a bar shows it.
func (l *Log) Stepf(format string, args ...any) {
	if !l.terminal {
		l.Printf(format, args...)
	}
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
