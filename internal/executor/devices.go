package executor

import (
	"context"
	"fmt"
	"sync"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
)

// Devices are back ends of one kind, each on a GPU of its own.
type Devices struct {
	names    []string
	backends []backend.Backend
}

// OpenDevices opens a back end on each GPU of a list. All must be like the machine that the run is for.
func OpenDevices(ctx context.Context, name string, options backend.Options, list string, want backend.Machine) (*Devices, error) {
	indices, err := ParseDevices(list)
	if err != nil {
		return nil, err
	}
	d := &Devices{}
	for _, index := range indices {
		o, title := options, "GPU "+index
		o.Device = index
		o.Log = options.Log.Titled(title)
		o.Flags().SkipInstall()
		b, err := registry.Open(ctx, name, o)
		if err == nil {
			d.names = append(d.names, title)
			d.backends = append(d.backends, b)
			err = Alike(want, b.Machine())
		}
		if err != nil {
			d.Close()
			return nil, fmt.Errorf("--devices: %s: %w", title, err)
		}
	}
	return d, nil
}

// Tune keeps one part of the request on each GPU. Each has the whole budget, since they work at the same time.
func (d *Devices) Tune(ctx context.Context, request backend.TuneRequest) (backend.Tuning, error) {
	parts := Split(request, len(d.backends))
	results := make([]Result, len(parts))
	var working sync.WaitGroup
	for i, part := range parts {
		working.Go(func() {
			tuning, err := d.backends[i].Tune(ctx, part)
			results[i] = Result{d.names[i], tuning, err}
		})
	}
	working.Wait()
	if ctx.Err() != nil {
		return backend.Tuning{}, ctx.Err()
	}
	return Join(parts, results)
}

// Close closes the back ends.
func (d *Devices) Close() {
	for _, b := range d.backends {
		_ = b.Close() // Their results are on disk.
	}
}
