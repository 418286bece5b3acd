package devices

import (
	"reflect"
	"testing"
	"testing/fstest"
)

func TestTopology(t *testing.T) {
	sys := fstest.MapFS{}
	for name, text := range map[string]string{
		"devices/system/node/node10/cpulist": "8-15", "devices/system/node/node10/distance": "21 10",
		"devices/system/node/node2/cpulist": "0-7", "devices/system/node/node2/distance": "10 21",
		"bus/pci/devices/0000:18:00.0/numa_node": "2", "bus/pci/devices/0000:18:00.0/max_link_speed": "32.0 GT/s PCIe",
		"bus/pci/devices/0000:18:00.0/current_link_width": "16", "bus/pci/devices/0000:19:00.0/max_link_speed": "Unknown",
	} {
		sys[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	if got := nodes(sys); !reflect.DeepEqual(got, []Node{{2, "0-7", []int{10, 21}}, {10, "8-15", []int{21, 10}}}) {
		t.Errorf("%+v", got)
	}
	for _, want := range []Link{{"0000:18:00.0", 2, "32.0 GT/s PCIe", 16, []int{1}}, {"0000:19:00.0", -1, "", 0, []int{}}} {
		if got := link(sys, want.Bus, want.Peers); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
