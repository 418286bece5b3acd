// Package checkout clones git repositories and commits to its own clones. It changes no other checkout.
package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5"

	"gemmtune/internal/base/fileio"
	"gemmtune/internal/base/progress"
)

// Version is a version of a repository.
type Version struct {
	// URLs are tried in order, until one has Ref.
	URLs []string
	// Ref is a branch, a tag or a commit. Empty is the default branch.
	Ref string
	// Nearby is a commit to make do with where no URL has Ref, or "".
	Nearby string
}

// Record says what one of our clones was made from.
type Record struct {
	URL    string `json:"url"`
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
}

func recordPath(dir string) string { return filepath.Join(dir, git.GitDirName, "gemmtune.json") }

// ReadRecord gives the record of a clone that Ensure made.
func ReadRecord(dir string) (Record, bool) {
	r, err := fileio.ReadJSON[Record](recordPath(dir))
	return r, err == nil
}

// Head is the commit of the checkout that a folder is in, or "".
func Head(dir string) string {
	repo, err := git.PlainOpenWithOptions(dir, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return ""
	}
	head, err := repo.Head()
	if err != nil {
		return ""
	}
	return head.Hash().String()
}

// Digest identifies the content of some files below dir, committed or not.
func Digest(dir string, names []string) (string, error) {
	var parts []string
	for _, name := range names {
		digest, err := fileio.Digest(filepath.Join(dir, name))
		if err != nil {
			return "", err
		}
		parts = append(parts, name, digest)
	}
	return fileio.Key(parts...), nil
}

// Ensure makes dir a clone of what is wanted. A clone of ours of another version is moved aside, with whatever
// was committed to it. A checkout that someone else put there is left as it is, and used.
func Ensure(ctx context.Context, dir string, want Version, log *progress.Log) error {
	old, ours := ReadRecord(dir)
	if ours && (old.Ref == want.Ref || old.Commit == want.Ref) && slices.ContainsFunc(want.URLs, func(u string) bool { return RedactURL(u) == old.URL }) {
		return nil
	}
	if entries, _ := os.ReadDir(dir); !ours && len(entries) > 0 {
		log.Warnf("%s was not cloned by gemmtune, so it is used as it is; move it away to have a new clone", dir)
		return nil
	}
	partial := filepath.Join(filepath.Dir(dir), ".cloning")
	defer os.RemoveAll(partial)
	record, err := cloneAny(ctx, partial, want.URLs, want.Ref, log)
	if err != nil && want.Nearby != "" && ctx.Err() == nil {
		log.Warnf("%s was not found, so %.12s is taken; its Tensile may be older than the installed one, so give a release's tag if you can",
			want.Ref, want.Nearby)
		record, err = cloneAny(ctx, partial, want.URLs, want.Nearby, log)
	}
	if err != nil {
		return err
	}
	record.Ref = want.Ref
	if err := fileio.WriteJSON(recordPath(partial), record); err != nil {
		return err
	}
	if ours {
		if err := moveAside(dir, old, log); err != nil {
			return err
		}
	}
	_ = os.Remove(dir) // It is absent, or empty.
	return os.Rename(partial, dir)
}

// cloneAny clones from the first URL that has ref.
func cloneAny(ctx context.Context, dir string, urls []string, ref string, log *progress.Log) (Record, error) {
	var failures error
	for _, u := range urls {
		log.Printf("provision: cloning %s at %s", RedactURL(u), cmp.Or(ref, "its default branch"))
		commit, err := clone(ctx, dir, u, ref, log)
		if err == nil || ctx.Err() != nil {
			return Record{RedactURL(u), ref, commit}, ctx.Err()
		}
		failures = errors.Join(failures, fmt.Errorf("cannot clone %s: %w", RedactURL(u), err))
	}
	return Record{}, failures
}

func moveAside(dir string, old Record, log *progress.Log) error {
	for i := 1; ; i++ {
		aside := fmt.Sprintf("%s-%.12s-%d", dir, old.Commit, i)
		if _, err := os.Lstat(aside); err != nil {
			log.Printf("provision: the earlier clone is now %s", aside)
			return os.Rename(dir, aside)
		}
	}
}

// RedactURL is a URL without its password.
func RedactURL(address string) string {
	if u, err := url.Parse(address); err == nil && u.User != nil {
		return u.Redacted()
	}
	return address
}
