package rocm_test

import (
	"os"
	"strings"
	"testing"

	"gemmtune/internal/backend/rocm/library"
)

func TestTheLibraryIsNamedAsInItsRocBLAS(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx1151", 40)
	m.log(2000)
	m.write("Tensile/Tensile/Common.py", `architectureMap = {'gfx1151': 0}`)
	m.run(2, "--until", "provision").has(`has no logic for gfx1151; .* -l hip`)
	m.run(0, "--until", "provision", "-l", "hip")
	for _, name := range []string{"gfx1151", "strixhalo"} {
		m.write("rocBLAS/"+library.LogicFolder+"/"+name+"/"+name+nn, shipped(name, "gfx1151", false, 900, "null"))
		m.run(0, "--until", "provision")
		m.file("work/configs/" + name + "_sgemm_nn.yaml").has(`ScheduleName: ` + name)
	}
}

// The banner's hash is of the last change to rocBLAS, and the version has the commit of the build.
func TestTheMonorepoIsClonedAtTheCommitOfTheBuild(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "gfx908", 120)
	m.log(2000)
	repository, standalone := m.path("libraries"), m.TensileCommit
	m.addRocBLAS("libraries/projects/rocblas")
	var commits []string
	for _, version := range []string{"4.44.1", "4.45.0", "4.46.0"} {
		m.addTensile("libraries/shared/tensile", version)
		commits = append(commits, m.commit(repository))
	}
	m.git(repository, "config", "uploadpack.allowFilter", "true")
	m.git(repository, "config", "uploadpack.allowReachableSHA1InWant", "true")
	m.RocBLASCommit, m.TensileCommit = commits[0], ""
	for _, c := range []struct{ name, inVersion, want, said string }{
		{"inside a branch", commits[1][:10], commits[1], ""},
		{"at a branch's end", commits[2][:10], commits[2], ""},
		{"of another repository", "0123456789", commits[0], "0123456789 was not found"},
	} {
		m.Version = "5.1.0." + c.inVersion + "-dirty"
		m.gemmtune(0, "work", "app.log", "--rocblas-url", repository, "--until", "provision").has(c.said)
		if got := m.git(m.path("work/rocblas/rocBLAS"), "rev-list", "--all", "HEAD"); got != c.want {
			t.Errorf("a commit %s: the clone has %v, want only %s", c.name, strings.Fields(got), c.want)
		}
	}
	// A build that fetched its own Tensile says so. A checkout that is in place spares the test AMD's server.
	m.TensileCommit = standalone
	m.must(os.MkdirAll(m.path("work/tensile"), 0o777))
	m.git(m.path("work/tensile"), "clone", "-q", m.tensile, "Tensile")
	m.gemmtune(0, "work", "app.log", "--rocblas-url", repository, "--until", "provision").has(`Tensile is \S+/work/tensile/Tensile, at ` + standalone)
}
