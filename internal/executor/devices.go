package executor

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/registry"
	"gemmtune/internal/base/fault"
)

// ParseDevices reads the value of --devices.
func ParseDevices(list string) ([]string, error) {
	var devices []string
	for _, word := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		index, err := strconv.ParseUint(word, 10, 16)
		if word = strconv.FormatUint(index, 10); err != nil || slices.Contains(devices, word) {
			return nil, fault.Input("--devices is %q; name each GPU once by its index, as in 0,1,2,3", list)
		}
		devices = append(devices, word)
	}
	return devices, nil
}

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
		o.Device, o.Log, o.ROCm.Dependencies = index, options.Log.Titled(title), false
		b, err := registry.Open(ctx, name, o)
		if err == nil {
			d.names, d.backends = append(d.names, title), append(d.backends, b)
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
	if working.Wait(); ctx.Err() != nil {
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
