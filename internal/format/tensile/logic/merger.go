package logic

import (
	"math"
	"slices"
)

// slot is what rows compete for.
type slot struct {
	problem string
	tag     tag
}

// merger decides, slot by slot, which rows the base ends up with.
type merger struct {
	base, tuned *File
	opts        MergeOptions
	result      *Merged
	pool        pool
	tags        map[*Solution]tag
	// held has the base's rows for each slot, and replacing what takes the place of a base row.
	held      map[slot][]int
	replacing map[int][]Row
	// narrowed counts the sizes that lost a row for other calls than its winner's.
	narrowed int
}

func (m *merger) cut(row Row) Row {
	if m.opts.NoTrim {
		return row
	}
	return row.trimmed()
}

func (m *merger) tag(f *File, row Row) tag {
	s := f.Solutions[row.Solution]
	if _, known := m.tags[s]; !known {
		m.tags[s] = s.tag()
	}
	return m.tags[s]
}

// group lists the rows of each slot, and the slots in order of appearance.
func (m *merger) group(f *File, rows []Row) (map[slot][]int, []slot) {
	groups := make(map[slot][]int, len(rows))
	var order []slot
	for i, row := range rows {
		at := slot{problem: m.cut(row).key()}
		if m.opts.SolutionTags {
			at.tag = m.tag(f, row)
		}
		if groups[at] == nil {
			order = append(order, at)
		}
		groups[at] = append(groups[at], i)
	}
	return groups, order
}

func (m *merger) run(offered []Row) {
	m.held, _ = m.group(m.base, m.base.Rows)
	m.replacing = map[int][]Row{}
	groups, order := m.group(m.tuned, offered)
	var added []Row
	for _, at := range order {
		added = append(added, m.settle(at, pick(offered, groups[at]))...)
	}
	rows := make([]Row, 0, len(m.base.Rows)+len(added))
	for i, row := range m.base.Rows {
		if winners, replaced := m.replacing[i]; replaced {
			rows = append(rows, winners...)
		} else if m.opts.KeepBaseSizes {
			rows = append(rows, row)
		} else {
			rows = append(rows, m.cut(row))
		}
	}
	m.base.Rows = slices.Concat(rows, added)
	if m.narrowed > 0 {
		m.result.warn("%s: %s had rows for solutions with different requirements, of which one stays; --add_solution_tags keeps them apart",
			m.tuned.Path, count(m.narrowed, "size"))
	}
}

// settle decides one slot, and returns the rows to append for it.
func (m *merger) settle(at slot, offered []Row) []Row {
	held := pick(m.base.Rows, m.held[at])
	best := fastest(offered)
	twin := m.twinOf(offered, best)
	outcome, rival := m.judge(at, offered[best], held)
	wins := outcome != Same && outcome != Lost
	var winners []Row
	for i, row := range offered {
		change := Change{m.cut(row).Size, outcome, rival, row.Speed, m.tuned.Solutions[row.Solution].Name()}
		switch {
		case i != best && i != twin:
			if outcome != Same {
				change.Outcome, change.Kernel = Folded, offered[best].Speed
			}
		case wins:
			row = m.cut(row)
			row.Solution, row.place = m.pool.add(m.tuned.Solutions[row.Solution]), place{}
			winners = append(winners, row)
		}
		m.result.Changes = append(m.result.Changes, change)
	}
	if !wins {
		return nil
	}
	if m.mixed(m.tuned, offered) || m.mixed(m.base, held) {
		m.narrowed++
	}
	if outcome == Added {
		return winners
	}
	// Every old row goes: one that stayed could win on its speed at run time.
	for _, i := range m.held[at] {
		m.replacing[i], winners = winners, nil
	}
	return nil
}

func (m *merger) judge(at slot, best Row, held []Row) (Outcome, float64) {
	if len(held) == 0 {
		if m.opts.SolutionTags {
			for _, wider := range at.tag.wider() {
				if rival := topSpeed(pick(m.base.Rows, m.held[slot{at.problem, wider}])); rival > best.Speed {
					return Lost, rival
				}
			}
		}
		return Added, 0
	}
	rival := topSpeed(held)
	same := func(row Row) bool {
		return row.Speed == best.Speed && m.base.Solutions[row.Solution].fingerprint() == m.tuned.Solutions[best.Solution].fingerprint()
	}
	switch {
	case best.Speed > rival:
		return Improved, rival
	case best.Speed == rival && slices.ContainsFunc(held, same):
		return Same, rival
	case m.result.Policy == NewWins:
		return Forced, rival
	}
	return Lost, rival
}

// twinOf is the position of the row that massage made from rows[of], or -1. The two stay together.
func (m *merger) twinOf(rows []Row, of int) int {
	s := m.tuned.Solutions[rows[of].Solution]
	if len(rows) == 1 || !s.needsTwin() {
		return -1
	}
	twin := s.twin().fingerprint()
	return slices.IndexFunc(rows, func(row Row) bool { return m.tuned.Solutions[row.Solution].fingerprint() == twin })
}

// mixed reports whether the rows' solutions differ in their requirements.
func (m *merger) mixed(f *File, rows []Row) bool {
	return slices.ContainsFunc(rows, func(row Row) bool { return m.tag(f, row) != m.tag(f, rows[0]) })
}

func pick(rows []Row, positions []int) []Row {
	out := make([]Row, len(positions))
	for i, at := range positions {
		out[i] = rows[at]
	}
	return out
}

// fastest is the position of the first row with the highest speed.
func fastest(rows []Row) int {
	best := 0
	for i, row := range rows {
		if row.Speed > rows[best].Speed {
			best = i
		}
	}
	return best
}

func topSpeed(rows []Row) float64 {
	if len(rows) == 0 {
		return math.Inf(-1)
	}
	return rows[fastest(rows)].Speed
}
