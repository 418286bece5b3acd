package yamlfile

import "testing"

func TestNodesKeepTheirOrderAndStyle(t *testing.T) {
	sizes, err := Flow([]int{1, 2})
	if err != nil {
		t.Fatal(err)
	}
	m := Pair("N", Scalar("1"))
	Set(m, "absent", nil)
	Set(m, "list", Sequence(Scalar("a: b"), sizes))
	Set(m, "N", Scalar("8"))
	if got, err := Encode(m); err != nil || string(got) != "N: 8\nlist:\n  - 'a: b'\n  - [1, 2]\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOneLineWritesAliasesOut(t *testing.T) {
	f, err := Parse("a.yaml", []byte("a: &a\n  - 1 # one\nb:\n  c: *a\n  d:\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := OneLine(Get(f.Root, "b")); err != nil || got != "{c: [1], d: null}" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFloatAlwaysHasAPoint(t *testing.T) {
	for want, got := range map[string]string{"2.0": Float(2, 'g'), "1.0e-05": Float(1e-5, 'g'), "0.00001": Float(1e-5, 'f')} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
