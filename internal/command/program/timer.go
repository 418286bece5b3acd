package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/base/toolerror"
	"gemmtune/internal/tuning/measure"
)

// searchedBytes is how much of the end of a run's output is searched for its time.
const searchedBytes = 16 << 20

// Input is standard input for a program that runs several times.
type Input struct {
	file  *os.File
	start int64
}

// OpenInput takes our own standard input where it is a file, and else nothing.
func OpenInput(log *progress.Log) (Input, error) {
	info, err := os.Stdin.Stat()
	if err == nil && info.Mode().IsRegular() {
		start, err := os.Stdin.Seek(0, io.SeekCurrent)
		return Input{os.Stdin, start}, err
	}
	if err == nil && info.Mode()&os.ModeNamedPipe != 0 && !isDrained(os.Stdin) {
		log.Printf("gemmtune: a pipe can be read only once, so the program gets no standard input; redirect it from a file if it needs any")
	}
	nothing, err := os.Open(os.DevNull)
	return Input{file: nothing}, err
}

// isDrained reports whether a pipe is closed and empty.
func isDrained(pipe *os.File) bool {
	state := []unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLIN}}
	_, err := unix.Poll(state, 0)
	return err == nil && state[0].Revents == unix.POLLHUP
}

// Rewound is the input as the first run found it.
func (in Input) Rewound() (*os.File, error) {
	_, err := in.file.Seek(in.start, io.SeekStart)
	return in.file, err
}

// ParseMetric reads the value of --metric. It gives nil for none.
func ParseMetric(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	// With (?m), ^ and $ are the ends of a line.
	metric, err := regexp.Compile("(?m)" + pattern)
	if err != nil {
		return nil, fault.Input("--metric is no regular expression: %w; write one such as 'in ([0-9.]+) s'", err)
	}
	return metric, nil
}

// streams are those of the next run.
func (t Try) streams() (Streams, error) {
	in, err := t.Input.Rewound()
	return Streams{in, t.output, t.output}, errors.Join(err, t.output.Truncate(0))
}

// lastOutput is the end of what the last run printed.
func (t Try) lastOutput() []byte {
	info, err := t.output.Stat()
	if err != nil {
		return nil
	}
	text, _ := io.ReadAll(io.NewSectionReader(t.output, max(0, info.Size()-searchedBytes), searchedBytes))
	return text
}

// explain turns the end of a run into our own error. side says what the run was on.
func (t Try) explain(ctx context.Context, err error, side string) error {
	if ended := new(Ended); errors.As(err, &ended) {
		return toolerror.Output(ctx, fmt.Errorf("%s, %s, so nothing is timed", side, ended.Error()), t.lastOutput())
	}
	return errors.Join(ctx.Err(), err)
}

// timer times one run in an environment.
func (t Try) timer(env Environment, side string) measure.Timer {
	return func(ctx context.Context) (seconds float64, err error) {
		streams, err := t.streams()
		if err != nil {
			return 0, err
		}
		err = run(t.Command, env, streams, func(wall time.Duration, _ error) error {
			seconds = wall.Seconds()
			return nil
		})
		if err := t.explain(ctx, err, side); err != nil || t.metricPattern == nil {
			return seconds, err
		}
		return t.reportedSeconds(ctx)
	}
}

var number = regexp.MustCompile(`[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)

// reportedSeconds is the number in the metric's last match: in its first group, where it has one.
func (t Try) reportedSeconds(ctx context.Context) (float64, error) {
	output := t.lastOutput()
	matches := t.metricPattern.FindAllSubmatch(output, -1)
	if len(matches) == 0 {
		return 0, toolerror.Output(ctx, fault.Input("--metric matches nothing in the program's output; it must match the time, as 'in ([0-9.]+) s' does"), output)
	}
	found := matches[len(matches)-1][min(1, t.metricPattern.NumSubexp())]
	numbers := number.FindAll(found, 2)
	if len(numbers) != 1 {
		return 0, fault.Input("--metric found %.80q, which is not one number; put brackets around the time alone, as in 'in ([0-9.]+) s'", found)
	}
	seconds, _ := strconv.ParseFloat(string(numbers[0]), 64)
	if seconds <= 0 || math.IsInf(seconds, 0) {
		return 0, fault.Input("--metric found %.80q, which is no time; have the program print it with more digits", found)
	}
	return seconds, nil
}
