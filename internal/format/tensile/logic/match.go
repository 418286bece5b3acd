package logic

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/base/fault"
)

// mergeJob is one file of the result and the new files that go into it.
type mergeJob struct {
	// name is the path below the output folder.
	name string
	// base is empty where the library has no such file yet.
	base  string
	tuned []string
}

// matcher finds each new file's place in a library.
type matcher struct {
	// logic is the base's logic files.
	logic      []entry
	byIdentity map[Identity][]entry
	taken      map[string]bool
	added      map[Identity]string
	// notLogic holds, by file name, why a YAML file of the base is not logic.
	notLogic map[string]error
	warnings []string
}

func planMerge(base, tuned folder) ([]*mergeJob, []string, error) {
	m := matcher{byIdentity: map[Identity][]entry{}, taken: map[string]bool{}, added: map[Identity]string{}, notLogic: map[string]error{}}
	for _, e := range base.entries {
		m.taken[e.name] = true
		if e.isLogic() {
			m.logic = append(m.logic, e)
			m.byIdentity[e.header.Identity] = append(m.byIdentity[e.header.Identity], e)
		} else if e.notLogic != nil {
			m.notLogic[filepath.Base(e.name)] = e.notLogic
		}
	}
	var jobs []*mergeJob
	byName := map[string]*mergeJob{}
	for _, e := range tuned.entries {
		if e.notLogic != nil {
			return nil, nil, e.notLogic
		}
		if !e.isLogic() {
			m.warnings = append(m.warnings, e.path+" is not a .yaml file; it was left out")
			continue
		}
		into, err := m.place(e, base.root)
		if err != nil {
			return nil, nil, err
		}
		if byName[into.name] == nil {
			byName[into.name] = &mergeJob{name: into.name, base: into.path}
			jobs = append(jobs, byName[into.name])
		}
		byName[into.name].tuned = append(byName[into.name].tuned, e.path)
	}
	if len(jobs) == 0 {
		return nil, nil, fault.Input("%s holds no logic files; name a folder such as 3_LibraryLogic", tuned.root)
	}
	return jobs, m.warnings, nil
}

// place is the base file that e belongs in, or an entry with only a name for a new one.
func (m *matcher) place(e entry, baseRoot string) (entry, error) {
	h := e.header
	// Names only break ties among files of one identity.
	matches := prefer(m.byIdentity[h.Identity],
		func(b entry) bool { return b.name == e.name },
		entry.notExperimental,
		func(b entry) bool { return b.header.Schedule == h.Schedule },
		func(b entry) bool { return filepath.Base(b.name) == filepath.Base(e.name) },
		func(b entry) bool { return filepath.Base(filepath.Dir(b.name)) == h.Schedule })
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return entry{}, fault.Input("%s fits both %s and %s; move it to the subfolder that the right one is in, or name that folder as the base",
			e.path, matches[0].path, matches[1].path)
	case m.added[h.Identity] != "":
		return entry{name: m.added[h.Identity]}, nil
	}
	// A base file of this name that is damaged must not be taken for a missing problem type.
	if err := m.notLogic[filepath.Base(e.name)]; err != nil {
		return entry{}, err
	}
	if err := m.checkArchitecture(e, baseRoot); err != nil {
		return entry{}, err
	}
	name := m.freeName(e)
	m.taken[name] = true
	m.added[h.Identity] = name
	for _, b := range m.logic {
		if b.header.Architecture == h.Architecture && b.header.Type == h.Type && b.header.Target != h.Target {
			m.warnings = append(m.warnings, fmt.Sprintf("%s is for %s and %s for %s, so they stay apart; a GPU that fits both uses only the more specific",
				e.path, h.Target, b.path, b.header.Target))
			break
		}
	}
	return entry{name: name}, nil
}

// checkArchitecture refuses logic for a device that the library is not for.
func (m *matcher) checkArchitecture(e entry, baseRoot string) error {
	var others []string
	for _, b := range m.logic {
		if b.header.Architecture == e.header.Architecture {
			return nil
		} else if b.header.Architecture != fallback {
			others = append(others, b.header.Architecture)
		}
	}
	if len(others) == 0 || e.header.Architecture == fallback {
		return nil
	}
	slices.Sort(others)
	return fault.Input("%s is for the architecture %s, but the logic in %s is for %s; merge into logic of the same architecture",
		e.path, e.header.Architecture, baseRoot, strings.Join(slices.Compact(others), ", "))
}

// freeName puts a new file beside the base's files for the same hardware, unless it came in a subfolder.
func (m *matcher) freeName(e entry) string {
	h := e.header
	dir, file := filepath.Split(e.name)
	if !isYAML(file) {
		file = h.FileName()
	}
	siblings := prefer(m.logic,
		func(b entry) bool { return b.header.Architecture == h.Architecture },
		func(b entry) bool { return b.header.Target == h.Target },
		entry.notExperimental,
		func(b entry) bool { return b.header.Metric == h.Metric && b.header.Matching == h.Matching },
		func(b entry) bool { return b.header.Schedule == h.Schedule })
	if dir == "" && len(siblings) > 0 && siblings[0].header.Architecture == h.Architecture {
		dir = filepath.Dir(siblings[0].name)
	}
	if name := filepath.Join(dir, file); !m.taken[name] {
		return name
	}
	name := filepath.Join(dir, h.FileName())
	for i := 2; m.taken[name]; i++ {
		name = filepath.Join(dir, fmt.Sprintf("%s_%d.yaml", strings.TrimSuffix(h.FileName(), ".yaml"), i))
	}
	return name
}

// prefer narrows entries by each test in turn, skipping a test that none passes.
func prefer(entries []entry, tests ...func(entry) bool) []entry {
	for _, test := range tests {
		if passed := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !test(e) }); len(passed) > 0 {
			entries = passed
		}
	}
	return entries
}
