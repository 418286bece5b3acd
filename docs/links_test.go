// Package docs holds the manual, and the test of its links.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/testenv"
)

var (
	link        = regexp.MustCompile(`\]\(([^):\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// anchors are a page's headings as GitHub names them.
func anchors(page []byte) (names []string) {
	for _, match := range heading.FindAllSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(string(match[1])), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestLinks(t *testing.T) {
	pages, err := filepath.Glob("*.md")
	testenv.Must(t, err)
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		testenv.Must(t, err)
		for _, match := range link.FindAllSubmatch(text, -1) {
			file, anchor, _ := strings.Cut(string(match[1]), "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if linked, _ := os.ReadFile(target); anchor != "" && !slices.Contains(anchors(linked), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}
