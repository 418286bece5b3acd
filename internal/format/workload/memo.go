package workload

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

const (
	// memoBytes bounds a memo; it starts afresh when full.
	memoBytes = 8 << 20
	// entryBytes is about what an entry takes beside its text.
	entryBytes = 400
)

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
	// cutTexts has the hashes of those texts with digits missing from the last number.
	cutTexts map[uint64]bool
	size     int
	buffer   []byte
}

func newMemo() *memo { return &memo{entries: map[string]*entry{}, cutTexts: map[uint64]bool{}} }

// key is the text without what differs between records of one problem: a bench line's alpha and any beta
// but 0 or 1, or the count that ends a profile entry, which it gives as calls. The key is valid until the
// next use of the memo.
func (m *memo) key(text string) (key []byte, calls int64) {
	m.buffer = m.buffer[:0]
	if body, isEntry := strings.CutSuffix(text, "}"); isEntry && text[0] == '{' {
		head := strings.TrimRight(body, " 0123456789")
		if n, err := strconv.ParseInt(strings.TrimSpace(body[len(head):]), 10, 64); err == nil && n > 0 &&
			strings.HasSuffix(head, " call_count:") && !strings.Contains(head, "}") {
			m.buffer = append(append(m.buffer, head...), " 1}"...)
			return m.buffer, n
		}
	}
	for _, flag := range []string{"--alpha ", "--beta "} {
		i := strings.Index(text, flag)
		if i < 0 {
			continue
		}
		value, rest, more := strings.Cut(text[i+len(flag):], " ")
		if x, err := strconv.ParseFloat(value, 64); more && err == nil && (flag == "--alpha " || x != 0 && x != 1) {
			m.buffer = append(append(m.buffer, text[:i+len(flag)]...), "2 "...)
			text = rest
		}
	}
	m.buffer = append(m.buffer, text...)
	return m.buffer, 0
}

func (m *memo) get(text string) *entry {
	if len(text) > maxRecord {
		return nil
	}
	key, calls := m.key(text)
	e := m.entries[string(key)]
	if e != nil && calls > 0 {
		e.job.Calls = calls
	}
	return e
}

func (m *memo) put(text string, e *entry) {
	if len(text) > maxRecord {
		return
	}
	m.size += len(text) + entryBytes
	if m.size > memoBytes {
		clear(m.entries)
		clear(m.cutTexts)
		m.size = len(text) + entryBytes
	}
	key, _ := m.key(text)
	e.key = string(key)
	m.entries[e.key] = e
	if e.extent == full {
		key, _, _ = bytes.Cut(key, []byte(" --atomics"))
		for n := len(key) - 1; n > 0 && isDigit(key[n]) && isDigit(key[n-1]); n-- {
			m.cutTexts[xxhash.Sum64(key[:n])] = true
		}
	}
}

// lacksDigits reports whether an earlier record is this one with a longer last number.
func (m *memo) lacksDigits(text string) bool {
	key, _ := m.key(text)
	return m.cutTexts[xxhash.Sum64(key)]
}
