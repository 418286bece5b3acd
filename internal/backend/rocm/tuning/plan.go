// Package tuning has Tensile search each config in chunks of sizes, and confirms its winners against rocBLAS.
//
// Each chunk and each confirmation is a file of its own, so a run that is killed loses only the one under way.
package tuning

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"gopkg.in/yaml.v3"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/driver"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/backend/rocm/space"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/base/progress"
	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// Tuner tunes in one work folder.
type Tuner struct {
	Work layout.Work
	Log  *progress.Log
	// Tools are the device and the versions that results hold for.
	Tools []backend.Fact
	// Label is the LibraryLogic of every chunk, and Settings go into its GlobalParameters.
	Label     *yaml.Node
	Settings  []tensile.Setting
	ChunkSize int
	// Part ends the names of scratch folders.
	Part string

	// A preview needs none of the rest.
	Tensile *driver.Tensile
	// Search and Comparison hold what all runs of Tensile and of rocblas-bench share.
	Search     driver.Search
	Comparison rocblasbench.Comparison
}

// searchSpace is a group of a config, with the settings that it is searched under.
type searchSpace struct {
	config   tensile.Config
	group    tensile.Group
	name     string
	settings []tensile.Setting
	// key stands for all that Tensile is told but the sizes.
	key string
}

// size is what Tensile tunes. Several problems share one where they differ only in strides or beta.
type size struct {
	gemm.Problem
	space  *searchSpace
	jobs   []gemm.Job
	weight float64
	// chunk is nil until the size has been searched, and skipReason says why it was not.
	chunk      *chunk
	skipReason string
	shape      *shape
}

func (s *size) searched() bool { return s.chunk != nil }

// plan lists the sizes of the configs, heaviest first.
func (t *Tuner) plan(request backend.TuneRequest) ([]*size, error) {
	logged := map[gemm.Problem][]gemm.Job{}
	for _, j := range request.Logged {
		logged[space.Size(j.Problem)] = append(logged[space.Size(j.Problem)], j)
	}
	var sizes []*size
	for _, c := range request.Configs {
		c.Logic = t.Label
		for i, g := range c.Groups {
			// Tensile has one beta for a run, and reading C changes which kernel wins.
			byBeta := map[string]*searchSpace{}
			for _, j := range g.Jobs {
				s := &size{Problem: space.Size(j.Problem), jobs: logged[space.Size(j.Problem)]}
				if s.jobs == nil { // The user added it to the config.
					s.jobs = []gemm.Job{j}
				}
				beta := "0"
				for _, j := range s.jobs {
					s.weight += j.Weight()
					if j.BetaClass != gemm.BetaZero {
						beta = "2"
					}
				}
				if byBeta[beta] == nil {
					var err error
					if byBeta[beta], err = t.newSpace(c, i, beta); err != nil {
						return nil, err
					}
				}
				s.space = byBeta[beta]
				sizes = append(sizes, s)
			}
		}
	}
	slices.SortStableFunc(sizes, func(a, b *size) int { return cmp.Compare(b.weight, a.weight) })
	return sizes, nil
}

func (t *Tuner) newSpace(c tensile.Config, i int, beta string) (*searchSpace, error) {
	g := c.Groups[i]
	configName := strings.TrimSuffix(filepath.Base(c.Path), filepath.Ext(c.Path))
	s := &searchSpace{config: c, group: g, name: configName + ", " + groupName(g, i), settings: slices.Clone(t.Settings)}
	if init := space.DataInit(t.Comparison.Initialization, g.Kind); init != "" {
		s.settings = append(s.settings, tensile.Setting{Name: "DataInitTypeAB", Value: init})
	}
	if yamlfile.Get(c.Global, "DataInitTypeBeta") == nil {
		s.settings = append(s.settings, tensile.Setting{Name: "DataInitTypeBeta", Value: beta})
	}
	text, err := c.Part(g, nil, s.settings)
	s.key = fileio.Key(string(text))
	return s, err
}

func groupName(g tensile.Group, i int) string { return cmp.Or(g.Name, fmt.Sprintf("group %d", i+1)) }

// Preview gives, for each config, the candidates and sizes of its groups and how many sizes are left to search.
func (t *Tuner) Preview(request backend.TuneRequest) ([]string, error) {
	sizes, err := t.plan(request)
	if err != nil {
		return nil, err
	}
	if _, err := t.loadChunks(sizes); err != nil {
		return nil, err
	}
	var lines []string
	for _, c := range request.Configs {
		var groups []string
		for i, g := range c.Groups {
			if len(g.Jobs) > 0 {
				groups = append(groups, fmt.Sprintf("%s: %s candidates × %d sizes", groupName(g, i), humanize.Commaf(space.Candidates(g)), len(g.Jobs)))
			}
		}
		var all, left int
		var timings float64
		for _, s := range sizes {
			if s.space.config.Path != c.Path {
				continue
			}
			all++
			if !s.searched() {
				left++
				timings += space.Candidates(s.space.group)
			}
		}
		lines = append(lines, fmt.Sprintf("%s: %d of %d sizes to tune, %s timings (%s)", filepath.Base(c.Path), left, all,
			humanize.Commaf(timings), strings.Join(groups, "; ")))
	}
	return lines, nil
}
