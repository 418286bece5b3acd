package plan

import (
	"fmt"
	"iter"
	"math/cmplx"
	"regexp"
	"strconv"
	"strings"

	"gemmtune/internal/gemm"
)

// span is a range, or one number. It is counted without being listed.
type span struct {
	first, last, step int64
	multiplies        bool
	// relative marks a leading dimension that is added to the least one.
	relative bool
}

// numbers is a list of spans.
type numbers []span

var spanPattern = regexp.MustCompile(`^(\+?)(\d+)(?:\s*[-:]\s*(\d+)(?:\s*:\s*([+*]?)\s*(\d+))?)?$`)

// parseNumbers reads items such as 1024, 100-800:100, 64:4096:+64 and 64:4096:*2. With padding, +X is one too.
func parseNumbers(items []string, padding bool) (list numbers, err error) {
	for _, item := range items {
		m := spanPattern.FindStringSubmatch(item)
		if m == nil || m[1] != "" && !padding {
			return nil, fmt.Errorf("%q is no number or range; write it as 1024, 100-800:100, 64:4096:+64 or 64:4096:*2", item)
		}
		s := span{step: 1, multiplies: m[4] == "*", relative: m[1] != ""}
		for i, to := range map[int]*int64{2: &s.first, 3: &s.last, 5: &s.step} {
			if m[i] == "" {
				continue
			}
			if *to, err = strconv.ParseInt(m[i], 10, 32); err != nil {
				return nil, fmt.Errorf("%q is too large; a BLAS integer holds up to %d", item, gemm.MaxDimension)
			}
		}
		switch {
		case m[3] == "":
			s.last = s.first
		case s.last < s.first:
			return nil, fmt.Errorf("the range %q runs backwards; write the first number, the last, then the step", item)
		case s.step == 0 || s.multiplies && (s.step == 1 || s.first == 0):
			return nil, fmt.Errorf("the range %q never advances; use a step of 1 or more, or a factor of 2 or more from above 0", item)
		}
		list = append(list, s)
	}
	return list, nil
}

// all gives each number, and whether it is relative.
func (list numbers) all() iter.Seq2[int64, bool] {
	return func(yield func(int64, bool) bool) {
		for _, s := range list {
			for x := s.first; x <= s.last; {
				if !yield(x, s.relative) {
					return
				}
				if s.multiplies {
					x *= s.step
				} else {
					x += s.step
				}
			}
		}
	}
}

func (list numbers) count() (n float64) {
	for _, s := range list {
		if !s.multiplies {
			n += float64((s.last-s.first)/s.step + 1)
			continue
		}
		for range (numbers{s}).all() {
			n++
		}
	}
	return n
}

var problemPattern = regexp.MustCompile(`^(\d+)x(\d+)x(\d+)(?::(\d+)x(\d+)x(\d+))?$`)

// parseProblem reads MxNxK, with the leading dimensions AxBxC after a colon or without.
func parseProblem(item string) (lists []numbers, err error) {
	m := problemPattern.FindStringSubmatch(strings.NewReplacer(" ", "", "X", "x", "×", "x").Replace(item))
	if m == nil {
		return nil, fmt.Errorf("%q is no problem size; write it as MxNxK, or with leading dimensions as MxNxK:AxBxC", item)
	}
	for _, text := range m[1:] {
		if text == "" {
			break
		}
		list, err := parseNumbers([]string{text}, false)
		if err != nil {
			return nil, err
		}
		lists = append(lists, list)
	}
	return lists, nil
}

func parseScalar(item string) (complex128, error) {
	x, err := strconv.ParseComplex(strings.NewReplacer(" ", "", "j", "i").Replace(item), 128)
	if err != nil || cmplx.IsNaN(x) || cmplx.IsInf(x) {
		return 0, fmt.Errorf("%q is no finite number; write it as 1, -0.5 or 1+2i", item)
	}
	return x, nil
}
