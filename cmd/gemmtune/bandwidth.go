package main

import (
	"github.com/spf13/cobra"

	"gemmtune/internal/backend/registry"
	"gemmtune/internal/command/bandwidth"
)

func newBandwidthCommand() *cobra.Command {
	var o bandwidth.Options
	cmd := &cobra.Command{
		Use:     "bandwidth",
		Short:   "Measure memory, and the links between the host and its GPUs",
		Long:    "Measure memory, and the links between the host and its GPUs.\n\nDevice 0 is the host, and the GPUs follow. With no mode, -a is taken.",
		Example: "  gemmtune bandwidth -s 0 -d 1 -m 1,64",
		Args:    exactArgs(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return bandwidth.Run(cmd.Context(), o, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.IntSliceVarP(&o.Sources, "sources", "s", nil, "copy one way from these devices")
	f.IntSliceVarP(&o.Destinations, "destinations", "d", nil, "to each of these")
	f.IntSliceVarP(&o.TwoWay, "two-way", "b", nil, "copy both ways between each two of these devices")
	f.BoolVarP(&o.All, "all", "a", false, "copy one way between all devices")
	f.BoolVarP(&o.AllTwoWay, "all-two-way", "A", false, "copy both ways between all devices")
	f.IntSliceVarP(&o.Concurrent, "concurrent", "k", nil, "make these copies at once: source, destination, source, ...")
	f.IntSliceVarP(&o.ConcurrentTwoWay, "concurrent-two-way", "K", nil, "the same, each both ways")
	f.IntSliceVarP(&o.Read, "read", "r", nil, "read memory: its device, the device that reads, ...")
	f.IntSliceVarP(&o.Write, "write", "w", nil, "write memory: its device, the device that writes, ...")
	f.IntSliceVarP(&o.MB, "sizes", "m", nil, "sizes in MB (default: well past the caches)")
	f.BoolVarP(&o.Latency, "latency", "l", false, "time one move at a time, by default of small sizes")
	f.BoolVarP(&o.Validate, "validate", "v", false, "check the data afterwards")
	f.Float32VarP(&o.Fill, "fill", "i", bandwidth.DefaultFill, "the number that the data repeats")
	f.BoolVarP(&o.HostClock, "host-clock", "c", false, "time a GPU's work by the host's clock, not by its events")
	f.StringVar(&o.Backend, "backend", registry.Auto, registry.Choices()+"; cpu is the host alone")
	f.StringVar(&o.Cache, "cache", "", "keep compiled code in this folder")
	f.BoolVar(&o.JSON, "json", false, "print one JSON object")
	return cmd
}
