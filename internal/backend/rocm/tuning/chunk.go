package tuning

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemmtune/internal/backend"
	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/layout"
	"gemmtune/internal/format/tensile/logic"
)

const chunkPrefix = "chunk-"

// chunk is the record of one run of Tensile.
type chunk struct {
	// Space is the key of the search space.
	Space string         `json:"space"`
	Tools []backend.Fact `json:"tools"`
	// Sizes are those that were searched to the end, with or without a winner.
	Sizes []logic.Size `json:"sizes"`
	// Logic is the file that Tensile wrote.
	Logic string `json:"logic"`

	path string
	file *logic.File
}

func (c *chunk) parse() (*logic.File, error) { return logic.Parse(c.path, []byte(c.Logic)) }

// isRowOf reports whether a row of Tensile's output is for a size. Old releases cut the leading dimensions.
func isRowOf(row logic.Row, size logic.Size) bool {
	return slices.Equal(row.Size, size) || slices.Equal(row.Size, size.Trimmed())
}

// winner is the row that Tensile gave a size, or nil where it gave none that was really timed.
func (c *chunk) winner(s *size) *logic.Row {
	size := logic.SizeOf(s.Problem)
	for _, row := range c.file.Rows {
		if isRowOf(row, size) && row.Speed > 0 {
			return &row
		}
	}
	return nil
}

func (t *Tuner) toolsKey() string { return fileio.Key(fmt.Sprint(t.Tools)) }

// loadChunks gives each size the chunk that searched it with these tools. It returns the sizes that were searched only
// with others, by what has changed since.
func (t *Tuner) loadChunks(sizes []*size) (stale map[string][]*size, err error) {
	paths, err := layout.Files(t.Work.Results())
	if err != nil {
		return nil, err
	}
	type key struct{ space, size string }
	found := map[key][]*chunk{}
	for _, path := range paths {
		if !strings.HasPrefix(filepath.Base(path), chunkPrefix) {
			continue
		}
		c, err := fileio.ReadJSON[chunk](path)
		c.path = path
		if err == nil && slices.Equal(c.Tools, t.Tools) {
			c.file, err = c.parse()
		}
		if err != nil {
			t.Log.Warnf("%s is damaged, so its sizes are searched again", path)
			continue
		}
		for _, size := range c.Sizes {
			k := key{c.Space, size.String()}
			found[k] = append(found[k], &c)
		}
	}
	stale = map[string][]*size{}
	for _, s := range sizes {
		chunks := found[key{s.space.key, logic.SizeOf(s.Problem).String()}]
		if at := slices.IndexFunc(chunks, func(c *chunk) bool { return c.file != nil }); at >= 0 {
			s.chunk = chunks[at]
		} else if len(chunks) > 0 {
			why := t.changeSince(chunks[0].Tools)
			stale[why] = append(stale[why], s)
		}
	}
	return stale, nil
}

func (t *Tuner) changeSince(old []backend.Fact) string {
	var changes []string
	for i, now := range t.Tools {
		if i < len(old) && old[i] != now {
			changes = append(changes, fmt.Sprintf("%s changed from %s to %s", now.Name, old[i].Value, now.Value))
		}
	}
	return strings.Join(changes, "; ")
}

// writeLogic writes the winners of sizes to dir, in a file for each problem type. It replaces what dir held.
func (t *Tuner) writeLogic(ctx context.Context, sizes []*size, dir string) ([]string, error) {
	pieces := t.Work.Path("make", "pieces"+t.Part)
	if err := errors.Join(os.RemoveAll(pieces), os.RemoveAll(dir), os.MkdirAll(pieces, 0o777)); err != nil {
		return nil, err
	}
	defer os.RemoveAll(pieces)
	wanted := map[*chunk][]logic.Size{}
	for _, s := range sizes {
		wanted[s.chunk] = append(wanted[s.chunk], logic.SizeOf(s.Problem))
	}
	for c, sizes := range wanted {
		f, err := c.parse()
		if err != nil {
			return nil, err
		}
		isWanted := func(row logic.Row) bool {
			return slices.ContainsFunc(sizes, func(size logic.Size) bool { return isRowOf(row, size) })
		}
		if _, err := f.Filter(isWanted); err != nil {
			return nil, err
		}
		if err := f.Write(filepath.Join(pieces, filepath.Base(c.path), f.FileName())); err != nil {
			return nil, err
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	report, err := logic.Combine(ctx, []string{pieces}, dir)
	return report.Paths, err
}
