package workload

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// memoBytes bounds the text that a memo keeps; it starts afresh when full.
const memoBytes = 2 << 20

// entry is a parsed record.
type entry struct {
	call
	// key is its text, where the memo has it.
	key string
	// id is the tally's number for its problem, or -1 before the first call.
	id int
}

// memo keeps whole records by their text, since a log repeats a few hundred of them without end.
type memo struct {
	entries map[string]*entry
	// stumps has the hashes of those texts with digits missing from the last number.
	stumps map[uint64]bool
	size   int
	buffer []byte
}

func newMemo() *memo { return &memo{entries: map[string]*entry{}, stumps: map[uint64]bool{}} }

// key is the text without the value of alpha, which may change with every call and makes no other problem.
// It is valid until the next use of the memo.
func (m *memo) key(text string) []byte {
	m.buffer = m.buffer[:0]
	const flag = "--alpha "
	if i := strings.Index(text, flag); i >= 0 {
		value, rest, more := strings.Cut(text[i+len(flag):], " ")
		if _, err := strconv.ParseFloat(value, 64); more && err == nil {
			m.buffer = append(append(m.buffer, text[:i+len(flag)]...), "1 "...)
			text = rest
		}
	}
	m.buffer = append(m.buffer, text...)
	return m.buffer
}

func (m *memo) get(text string) *entry {
	if len(text) > maxRecord {
		return nil
	}
	return m.entries[string(m.key(text))]
}

func (m *memo) put(text string, e *entry) {
	if len(text) > maxRecord {
		return
	}
	if m.size += len(text); m.size > memoBytes {
		clear(m.entries)
		clear(m.stumps)
		m.size = len(text)
	}
	key := m.key(text)
	e.key = string(key)
	m.entries[e.key] = e
	if e.extent == full {
		key, _, _ = bytes.Cut(key, []byte(" --atomics"))
		for n := len(key) - 1; n > 0 && isDigit(key[n]) && isDigit(key[n-1]); n-- {
			m.stumps[xxhash.Sum64(key[:n])] = true
		}
	}
}

// lacksDigits reports whether an earlier record is this one with a longer last number.
func (m *memo) lacksDigits(text string) bool { return m.stumps[xxhash.Sum64(m.key(text))] }
