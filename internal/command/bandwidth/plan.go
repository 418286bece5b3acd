// Package bandwidth is the command that measures memory and the links between the host and its GPUs.
//
// Its options are those of AMD's rocm-bandwidth-test, which does the work on an AMD GPU.
package bandwidth

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gemmtune/internal/backend/native/transfer"
	"gemmtune/internal/base/fault"
)

// Limits on a run.
const (
	maxMB    = 1 << 20
	maxTests = 10_000
)

// Options are the command's flags. Devices are numbered: 0 is the host, and the GPUs follow.
type Options struct {
	Sources, Destinations, TwoWay, Concurrent, ConcurrentTwoWay, Read, Write []int
	All, AllTwoWay                                                           bool
	// MB are the sizes in units of 2²⁰ bytes.
	MB                           []int
	Latency, Validate, HostClock bool
	// Fill is the number that the data repeats, as an f32.
	Fill           float32
	Backend, Cache string
	JSON           bool
}

// mode is one of the flags that say what is measured.
type mode struct {
	flag    string
	devices []int
}

// modes gives those that were asked for.
func (o Options) modes() (all []mode) {
	for _, m := range []mode{{"-s", o.Sources}, {"-d", o.Destinations}, {"-b", o.TwoWay}, {"-k", o.Concurrent}, {"-K", o.ConcurrentTwoWay}, {"-r", o.Read}, {"-w", o.Write}} {
		if len(m.devices) > 0 {
			all = append(all, m)
		}
	}
	if o.All {
		all = append(all, mode{flag: "-a"})
	}
	if o.AllTwoWay {
		all = append(all, mode{flag: "-A"})
	}
	return all
}

// check finds what is wrong whatever devices there are.
func (o Options) check() error {
	var flags []string
	for _, m := range o.modes() {
		if m.flag != "-d" || len(o.Sources) == 0 {
			flags = append(flags, m.flag)
		}
		if slices.Contains([]string{"-k", "-K", "-r", "-w"}, m.flag) && (len(m.devices)%2 != 0 || len(m.devices) > transfer.MaxMoves) {
			return fault.Input("%s takes from 1 to %d pairs of devices, such as %[1]s 0,1", m.flag, transfer.MaxMoves/2)
		}
	}
	switch {
	case len(flags) > 1:
		return fault.Input("%s are different modes, and a run has one; run them one after the other", strings.Join(flags, " and "))
	case (len(o.Sources) == 0) != (len(o.Destinations) == 0):
		return fault.Input("-s and -d go together: the sources and the destinations, such as -s 0 -d 1")
	case len(o.MB) > 0 && (slices.Min(o.MB) < 1 || slices.Max(o.MB) > maxMB):
		return fault.Input("-m takes sizes from 1 to %d MB", maxMB)
	case o.Latency && len(o.Read)+len(o.Write) > 0 && len(o.MB) == 0:
		return fault.Input("-l times small copies; with -r or -w, give the sizes with -m")
	}
	return nil
}

// arguments are the options as rocm-bandwidth-test takes them.
func (o Options) arguments() (args []string) {
	for _, m := range append(o.modes(), mode{"-m", o.MB}) {
		if len(m.devices) > 0 {
			args = append(args, m.flag, strings.ReplaceAll(strings.Trim(fmt.Sprint(m.devices), "[]"), " ", ","))
		} else if m.flag != "-m" {
			args = append(args, m.flag)
		}
	}
	if o.Latency {
		args = append(args, "-l")
	}
	if o.Validate {
		args = append(args, "-v")
	}
	if o.HostClock {
		args = append(args, "-c")
	}
	if o.Fill != DefaultFill {
		args = append(args, "-i", strconv.FormatFloat(float64(o.Fill), 'g', -1, 32))
	}
	return args
}

// DefaultFill has no two bytes alike, so that a shifted copy shows.
const DefaultFill = 1.2345678

// groups gives the sets of moves that are timed together.
func (o Options) groups(devices int) (verb transfer.Verb, groups [][]transfer.Move) {
	allDevices := make([]int, devices)
	for i := range allDevices {
		allDevices[i] = i
	}
	from, to, twoWay := o.Sources, o.Destinations, o.TwoWay
	if o.AllTwoWay {
		twoWay = allDevices
	} else if o.All || len(o.modes()) == 0 {
		from, to = allDevices, allDevices
	}
	for _, a := range from {
		for _, b := range to {
			groups = append(groups, []transfer.Move{{From: a, To: b}})
		}
	}
	for i, a := range twoWay {
		for _, b := range twoWay[min(i+1, len(twoWay)-1):] {
			// A device is paired with itself only where no other is listed.
			if a != b || len(twoWay) == 1 {
				groups = append(groups, []transfer.Move{{From: a, To: b}, {From: b, To: a}})
			}
		}
	}
	var together []transfer.Move
	for pair := range slices.Chunk(slices.Concat(o.Concurrent, o.ConcurrentTwoWay), 2) {
		together = append(together, transfer.Move{From: pair[0], To: pair[1]})
		if len(o.ConcurrentTwoWay) > 0 {
			together = append(together, transfer.Move{From: pair[1], To: pair[0]})
		}
	}
	if together != nil {
		groups = append(groups, together)
	}
	for pair := range slices.Chunk(slices.Concat(o.Read, o.Write), 2) {
		groups = append(groups, []transfer.Move{{From: pair[0], To: pair[1]}})
	}
	if len(o.Write) > 0 {
		verb = transfer.Write
	} else if len(o.Read) > 0 {
		verb = transfer.Read
	}
	return verb, groups
}

// tests are those of checked options on a machine with the named devices, whose largest cache has so many bytes.
func (o Options) tests(names []string, cache int) ([]transfer.Test, error) {
	for _, m := range o.modes() {
		if len(m.devices) > 0 && (slices.Min(m.devices) < 0 || slices.Max(m.devices) >= len(names)) {
			return nil, fault.Input("%s names a device that this machine lacks; it has %s", m.flag, listed(names))
		}
	}
	sizes := []int64{transfer.Size(cache)}
	if len(o.MB) > 0 {
		sizes = nil
		for _, mb := range o.MB {
			sizes = append(sizes, int64(mb)<<20)
		}
	} else if o.Latency {
		sizes = []int64{4, 64, 1 << 10, 16 << 10, 256 << 10}
	}
	if pairs := max(len(o.Sources)*len(o.Destinations), len(o.TwoWay)*len(o.TwoWay)/2, len(names)); pairs*len(sizes) > maxTests {
		return nil, fault.Input("that is %d measurements, and the limit is %d; name fewer devices or sizes", pairs*len(sizes), maxTests)
	}
	var tests []transfer.Test
	verb, groups := o.groups(len(names))
	for _, moves := range groups {
		if m := moves[0]; verb != transfer.Copy && m.To == transfer.Host && m.From != transfer.Host {
			return nil, fault.Input("the host cannot %s a GPU's memory in place; copy it with -s %d -d 0", verb, m.From)
		}
		for _, size := range sizes {
			tests = append(tests, transfer.Test{
				Verb: verb, Moves: moves, Bytes: size, Fill: math.Float32bits(o.Fill), Alone: o.Latency, HostClock: o.HostClock, Validate: o.Validate,
			})
		}
	}
	return tests, nil
}

func listed(names []string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprintf("%d (%s)", i, name)
	}
	return strings.Join(parts, ", ")
}
