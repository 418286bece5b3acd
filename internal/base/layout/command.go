package layout

import "gemmtune/internal/base/shell"

// RunCommand is the command that goes on with the folder's last run, with more flags, for a message to advise.
func (w Work) RunCommand(flags ...string) string {
	command := "gemmtune run " + shell.Path(string(w))
	if len(flags) == 0 {
		return command
	}
	return command + " " + shell.Join(flags...)
}
