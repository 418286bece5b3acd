package native

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/format/tensile/catalog"
	"gemmtune/internal/format/tensile/logic"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
)

// CatalogFile lists what a library holds, in Tensile's layout.
const CatalogFile = "TensileLibrary.dat"

// Plan is one solution for one problem: a struct whose YAML keys go into logic files.
type Plan interface{ fmt.Stringer }

// Target is what logic was tuned for.
type Target struct {
	// Schedule is the first word of a file's name.
	Schedule, Architecture string
	// Conditions are the device, the reference and the like. They stand where Tensile lists device names.
	Conditions []string
}

// Winner is a plan with its speed in tuning.
type Winner[P Plan] struct {
	Plan   P
	GFlops float64
	// Reach is nil for a winner that serves its own problem alone.
	Reach *Reach
	// Region is nil where no general kernel stands behind it.
	Region *Region[P]
}

// Logic is the winners of each kind, which has one file. A kind may have none.
type Logic[P Plan] map[gemm.Kind]map[gemm.Problem]Winner[P]

// Add puts the winners of other in place of those that l has for their problems.
func (l Logic[P]) Add(other Logic[P]) {
	for kind, winners := range other {
		if l[kind] == nil {
			l[kind] = map[gemm.Problem]Winner[P]{}
		}
		maps.Copy(l[kind], winners)
	}
}

// Kinds lists the kinds by name.
func (l Logic[P]) Kinds() []gemm.Kind {
	return slices.SortedFunc(maps.Keys(l), func(a, b gemm.Kind) int { return cmp.Compare(a.Name(), b.Name()) })
}

// Problems lists a kind's problems in the order of its rows and solutions.
func (l Logic[P]) Problems(kind gemm.Kind) []gemm.Problem {
	return slices.SortedFunc(maps.Keys(l[kind]), func(a, b gemm.Problem) int {
		if c := slices.Compare(tensile.Exact(a), tensile.Exact(b)); c != 0 {
			return c
		}
		return cmp.Compare(a.ID(), b.ID())
	})
}

// solution is an item of a file's list of solutions.
type solution[P Plan] struct {
	Index int    `yaml:"SolutionIndex"`
	Name  string `yaml:"SolutionNameMin"`
	Plan  P      `yaml:",inline"`
	// Candidate is that of a range's Reach.
	Candidate search.Candidate `yaml:"Candidate,omitempty,flow"`
	// General is the plan of a Region.
	General *P `yaml:"General,omitempty"`
}

func solutionName(kind gemm.Kind, p Plan) string {
	return tensile.TypeTag(kind) + "_" + strings.ReplaceAll(p.String(), " ", "_")
}

// Write writes one file for each kind into a folder, and returns their paths.
func (l Logic[P]) Write(dir string, target Target) ([]string, error) {
	var paths []string
	for _, kind := range l.Kinds() {
		text, err := l.encode(kind, target)
		if err != nil {
			return nil, err
		}
		paths = append(paths, filepath.Join(dir, target.Schedule+"_"+tensile.TypeTag(kind)+".yaml"))
		if err := fileio.Write(paths[len(paths)-1], text); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// encode gives Tensile's list form, whose elements differ in type.
func (l Logic[P]) encode(kind gemm.Kind, target Target) ([]byte, error) {
	solutions, rows := []solution[P]{}, []*yaml.Node{}
	for i, p := range l.Problems(kind) {
		w, rest := l[kind][p], logic.RestOf(p)
		s := solution[P]{Index: i, Name: solutionName(kind, w.Plan), Plan: w.Plan}
		if w.Reach != nil {
			rest.Low[slices.Index(gemm.Dimensions, w.Reach.Along)] = w.Reach.Low
			s.Candidate = w.Reach.Candidate
		}
		if w.Region != nil {
			rest.Low, rest.High, rest.NoAlignedLD = w.Region.Low, w.Region.High, w.Region.NoAlignedLD
			rest.SameAlignment = w.Region.SameAlignment
			s.General = &w.Region.Plan
		}
		row, err := yamlfile.Flow([]any{tensile.Exact(p), []any{i, math.Round(w.GFlops*1e3) / 1e3}, rest})
		if err != nil {
			return nil, err
		}
		solutions = append(solutions, s)
		rows = append(rows, row)
	}
	return yamlfile.Encode([]any{
		map[string]string{"MinimumRequiredVersion": tensile.Version}, target.Schedule, target.Architecture, target.Conditions,
		tensile.LogicTypeOf(kind), solutions, []int{2, 3, 0, 1}, rows, nil, nil, "DeviceEfficiency",
	})
}

// ReadLogic reads one logic file, with the conditions that it was tuned under. admit says why a plan cannot
// serve a problem or, where it is given one, a region.
func ReadLogic[P Plan](path, architecture string, admit func(gemm.Problem, *gemm.Bounds, P) error, parse SpaceParser) (Logic[P], []string, error) {
	f, err := logic.Read(path)
	if err != nil {
		return nil, nil, err
	}
	if f.Architecture != architecture {
		return nil, nil, fault.Input("%s is logic for %s, and this run is for %s; leave it out, or tune its log here", path, f.Architecture, architecture)
	}
	file, winners := yamlfile.File{Path: path}, map[gemm.Problem]Winner[P]{}
	for _, row := range f.Rows {
		node := f.Solutions[row.Solution].Node
		var s solution[P]
		if err := node.Decode(&s); err != nil {
			return nil, nil, file.Explain(err)
		}
		w := Winner[P]{Plan: s.Plan, GFlops: row.Speed}
		r, err := s.read(row, f.Type.Kind, &w, admit)
		if err != nil {
			return nil, nil, file.Errorf(node, "solution %d cannot serve the size %s: %w; remove that row, or tune it again", row.Solution, row.Size, err)
		}
		if s.Candidate != nil {
			w.Reach = &Reach{Along: r.Along, Low: r.Low}
			if w.Reach.Candidate, err = parse.admit(path, node.Line, s.Candidate); err != nil {
				return nil, nil, err
			}
		}
		winners[r.Top] = w
	}
	return Logic[P]{f.Type.Kind: winners}, f.Devices, nil
}

// read gives the range of a row that has this solution. Where the row is a region's, it sets the winner's Region, and
// the range is the centre alone.
func (s solution[P]) read(row logic.Row, kind gemm.Kind, w *Winner[P], admit func(gemm.Problem, *gemm.Bounds, P) error) (gemm.Range, error) {
	if s.General != nil {
		region, err := row.Region(kind)
		if err != nil {
			return gemm.Range{}, err
		}
		p := region.Centre
		w.Region = &Region[P]{Bounds: region.Bounds, Plan: *s.General}
		return gemm.Range{Top: p, Along: gemm.Dimensions[0], Low: p.M}, cmp.Or(admit(p, nil, s.Plan), admit(p, &region.Bounds, *s.General))
	}
	r, err := row.Range(kind)
	if err != nil {
		return r, err
	} else if r.Count() > 1 && s.Candidate == nil {
		return r, fmt.Errorf("it was checked on %d x %d x %d alone, so Low and High must both be that", r.Top.M, r.Top.N, r.Top.K)
	}
	return r, admit(r.Top, nil, s.Plan)
}

// Exact is the winners that are not those of ranges.
func (l Logic[P]) Exact() Logic[P] {
	exact := Logic[P]{}
	exact.Add(l)
	for _, winners := range exact {
		maps.DeleteFunc(winners, func(_ gemm.Problem, w Winner[P]) bool { return w.Reach != nil })
	}
	return exact
}

// WriteLibrary writes a built library's files and its catalog into a folder, and returns their paths.
func (l Logic[P]) WriteLibrary(dir, architecture string, files map[string][]byte) (paths []string, err error) {
	var listings []catalog.Listing
	for kind, winners := range l {
		for i, p := range l.Problems(kind) {
			w := winners[p]
			listing := catalog.Listing{Problem: p, Name: solutionName(kind, w.Plan), LogicIndex: i, GFlops: w.GFlops, Low: p.Sizes(), High: p.Sizes()}
			if w.Reach != nil {
				listing.Low = w.Reach.Range(p).At(w.Reach.Low).Sizes()
			} else if w.Region != nil {
				listing.Low, listing.High = w.Region.Low, w.Region.High
			}
			listings = append(listings, listing)
		}
	}
	if files[CatalogFile], err = catalog.Encode(architecture, listings); err != nil {
		return nil, err
	}
	for name, content := range files {
		paths = append(paths, filepath.Join(dir, name))
		if err := fileio.Write(filepath.Join(dir, name), content); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
