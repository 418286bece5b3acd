package cuda

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/tuning/search"
)

var (
	// slots leave cores for the workers, whose timing of the host would suffer. The GPUs of --devices share them.
	slots   = make(chan struct{}, max(2, min(32, runtime.GOMAXPROCS(0)-2)))
	sharers atomic.Int64
)

// builds compiles kernels in the background while the GPU times others. One goroutine asks for them.
type builds struct {
	generator kernel.Generator
	ctx       context.Context
	cancel    context.CancelFunc
	started   map[string]*build
	running   sync.WaitGroup
	open      atomic.Int64
}

// build has its error once done is closed.
type build struct {
	done chan struct{}
	err  error
}

func newBuilds(ctx context.Context, g kernel.Generator) *builds {
	b := &builds{generator: g, started: map[string]*build{}}
	b.ctx, b.cancel = context.WithCancel(ctx)
	sharers.Add(1)
	return b
}

func (b *builds) start(u cc.Unit) *build {
	key := u.Key()
	if b.started[key] == nil {
		this := &build{done: make(chan struct{})}
		b.started[key] = this
		b.open.Add(1)
		b.running.Go(func() {
			defer close(this.done)
			defer b.open.Add(-1)
			slots <- struct{}{}
			defer func() { <-slots }()
			_, this.err = b.generator.Build(b.ctx, u)
			if refused := new(cc.Error); errors.As(this.err, &refused) {
				this.err = &search.Failure{Kind: search.NoCompile, Reason: refused.Output}
			}
		})
	}
	return b.started[key]
}

// room keeps a few builds waiting, so that no core is idle until the next batch.
func (b *builds) room() int { return cap(slots)*5/4/int(sharers.Load()) + 1 - int(b.open.Load()) }

func (b *build) finished() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

// close stops the builds that nothing waits for any more.
func (b *builds) close() {
	b.cancel()
	b.running.Wait()
	sharers.Add(-1)
}
