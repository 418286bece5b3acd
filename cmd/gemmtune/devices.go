package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"gemmtune/internal/command/devices"
)

func newDevicesCommand() *cobra.Command {
	var topology, asJSON bool
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List this machine's CPUs and GPUs, and what each back end has and lacks",
		Args:  exactArgs(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := devices.Survey(cmd.Context(), topology)
			if err != nil {
				return err
			} else if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(m)
			}
			return m.Print(cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&topology, "topology", false, "add the NUMA nodes, and how each GPU is attached")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}
