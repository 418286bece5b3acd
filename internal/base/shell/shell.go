// Package shell turns words into a line for a POSIX shell, and back.
package shell

import (
	"strings"

	"github.com/kballard/go-shellquote"
)

// Join quotes the words so that a shell reads them back as they are.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellquote.Join(word)
		if strings.HasPrefix(quoted[i], "#") { // shellquote leaves the start of a comment bare.
			quoted[i] = `\` + quoted[i]
		}
	}
	return strings.Join(quoted, " ")
}

// Path spells a file's name as an argument of a printed command: quoted, and never like a flag.
func Path(name string) string {
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	return Join(name)
}

// Split gives the words of a line. It expands nothing.
func Split(line string) ([]string, error) { return shellquote.Split(line) }
