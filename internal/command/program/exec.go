package program

import (
	"context"
	"slices"
	"time"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/format/workload"
	"gemmtune/internal/report/tried"
)

// Execution is one run of `gemmtune exec`.
type Execution struct {
	Library
	Command []string
	// Stats asks for the hits and misses at the end, and Misses for a log of the misses at that path.
	Stats  bool
	Misses string
	Log    *progress.Log
}

func (e Execution) counts() bool { return e.Stats || e.Misses != "" }

// Environment makes a program use the library, less what the last try found to slow a program down.
func (e Execution) Environment() Environment {
	if e.work == "" {
		return e.env
	}
	off, whole := tried.TurnedOff(e.work)
	if !whole {
		return e.without(off)
	}
	if e.counts() {
		e.Log.Warnf("the library made the program of the last `gemmtune try` slower, and is used only to count its hits")
		return e.env
	}
	e.Log.Warnf("the library is not used, since it made the program of the last `gemmtune try` slower; try again, or delete %s", e.work.Tried())
	return nil
}

// Run runs the command on the library. With nothing to count, the command takes the place of this process. Otherwise
// one that fails gives an *Ended.
func (e Execution) Run(ctx context.Context) error {
	if !e.counts() {
		return replaceProcess(e.Command, e.Environment())
	}
	if e.Misses != "" {
		if err := checkWritable(e.Misses); err != nil {
			return err
		}
	}
	return e.runCounted(ctx, e.Command, e.Environment(), Streams{}, func(s observed, _ time.Duration) error { return e.printCounts(s) })
}

// runCounted runs a command on the library, and calls then with its hits and misses, however it ended.
func (l Library) runCounted(ctx context.Context, command []string, env Environment, streams Streams, then func(observed, time.Duration) error) error {
	w, err := newWatch()
	if err != nil {
		return err
	}
	defer w.close()
	if l.vendor != nil {
		err = w.listen(l.vendor.backend, l.vendor.driver)
	}
	if err == nil && l.preloaded {
		err = w.count(shim.StatsVariable)
	}
	if err != nil {
		return err
	}
	return run(command, slices.Concat(env, w.env), streams, func(wall time.Duration, _ error) error {
		s, err := w.finish(ctx)
		if err == nil && l.vendor != nil {
			err = l.vendor.findHits(&s)
		}
		if err != nil {
			return err
		}
		return then(s, wall)
	})
}

func (l Library) wasNotLoaded(s observed) bool {
	return l.preloaded && l.vendor == nil && s.Processes == 0
}

func (e Execution) printCounts(s observed) error {
	name := s.busiest()
	if e.wasNotLoaded(s) {
		e.Log.Warnf("the program did not load the library; %s", notLoaded)
	} else if e.Stats {
		e.Log.Printf("%s", statistics(s.Entries, s.allMisses()))
		s.printUntunable(e.Log, name)
	}
	if e.Misses == "" {
		return nil
	}
	// Tuned in this folder, the misses must meet the same BLAS and threads, or the earlier entries would be left out.
	origin := e.origin()
	if origin.Backend != name {
		origin = workload.Origin{Backend: name}
	}
	origin.Program, origin.WallSeconds, origin.GEMMSeconds = "", 0, 0
	if err := s.writeLog(e.Misses, origin); err != nil {
		return err
	}
	e.Log.Printf("gemmtune: the misses, %s, are in %s", describe(s.Calls[name].Jobs), e.Misses)
	return nil
}
