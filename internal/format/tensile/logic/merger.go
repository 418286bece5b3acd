package logic

import (
	"math"
	"slices"
)

// slot is what rows compete for: a problem and, with SolutionTags, a tag.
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
	// baseRows has the positions of the base's rows in each slot. replacements has the new rows for such a position.
	baseRows     map[slot][]int
	replacements map[int][]Row
	// mixedSlots counts the slots that had rows with different tags, and lost all but one.
	mixedSlots int
}

func (m *merger) trim(row Row) Row {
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
		at := slot{problem: m.trim(row).key()}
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

func (m *merger) run(tuned []Row) {
	m.baseRows, _ = m.group(m.base, m.base.Rows)
	m.replacements = map[int][]Row{}
	groups, order := m.group(m.tuned, tuned)
	var added []Row
	for _, at := range order {
		added = append(added, m.mergeSlot(at, rowsAt(tuned, groups[at]))...)
	}
	rows := make([]Row, 0, len(m.base.Rows)+len(added))
	for i, row := range m.base.Rows {
		if winners, replaced := m.replacements[i]; replaced {
			rows = append(rows, winners...)
		} else if m.opts.KeepBaseSizes {
			rows = append(rows, row)
		} else {
			rows = append(rows, m.trim(row))
		}
	}
	m.base.Rows = slices.Concat(rows, added)
	if m.mixedSlots > 0 {
		m.result.warn("%s: %s had rows for solutions with different requirements, of which one stays; --add_solution_tags keeps them apart",
			m.tuned.Path, count(m.mixedSlots, "size"))
	}
}

// mergeSlot compares the new rows of a slot with the old, and returns those to append to the table.
func (m *merger) mergeSlot(at slot, tuned []Row) []Row {
	old := rowsAt(m.base.Rows, m.baseRows[at])
	best := fastest(tuned)
	twin := m.twinOf(tuned, best)
	outcome, otherSpeed := m.compare(at, tuned[best], old)
	wins := outcome != Same && outcome != Lost
	var winners []Row
	for i, row := range tuned {
		change := Change{m.trim(row).Size, outcome, otherSpeed, row.Speed, m.tuned.Solutions[row.Solution].Name()}
		switch {
		case i != best && i != twin:
			if outcome != Same {
				change.Outcome = Folded
				change.OtherSpeed = tuned[best].Speed
			}
		case wins:
			number := m.pool.add(m.tuned.Solutions[row.Solution])
			winners = append(winners, m.trim(row).withSolution(number))
		}
		m.result.Changes = append(m.result.Changes, change)
	}
	if !wins {
		return nil
	}
	if m.mixedTags(m.tuned, tuned) || m.mixedTags(m.base, old) {
		m.mixedSlots++
	}
	if outcome == Added {
		return winners
	}
	// Every old row goes: one that stayed could win on its speed at run time.
	for _, i := range m.baseRows[at] {
		m.replacements[i] = nil
	}
	m.replacements[m.baseRows[at][0]] = winners
	return nil
}

// compare returns the outcome of the best new row, and the speed that it had to beat.
func (m *merger) compare(at slot, best Row, old []Row) (Outcome, float64) {
	if len(old) == 0 {
		if m.opts.SolutionTags {
			for _, wider := range at.tag.wider() {
				otherSpeed := topSpeed(rowsAt(m.base.Rows, m.baseRows[slot{at.problem, wider}]))
				if otherSpeed > best.Speed {
					return Lost, otherSpeed
				}
			}
		}
		return Added, 0
	}
	otherSpeed := topSpeed(old)
	same := func(row Row) bool {
		return row.Speed == best.Speed && m.base.Solutions[row.Solution].fingerprint() == m.tuned.Solutions[best.Solution].fingerprint()
	}
	switch {
	case best.Speed > otherSpeed:
		return Improved, otherSpeed
	case best.Speed == otherSpeed && slices.ContainsFunc(old, same):
		return Same, otherSpeed
	case m.result.Policy == NewWins:
		return Forced, otherSpeed
	}
	return Lost, otherSpeed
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

// mixedTags reports whether the rows' solutions differ in their requirements.
func (m *merger) mixedTags(f *File, rows []Row) bool {
	return slices.ContainsFunc(rows, func(row Row) bool { return m.tag(f, row) != m.tag(f, rows[0]) })
}

func rowsAt(rows []Row, positions []int) []Row {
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
