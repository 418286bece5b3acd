package checkout

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/base/progress"
)

// baseRef names the commit that was cloned.
const baseRef = "refs/gemmtune/base"

var commitLike = regexp.MustCompile(`^[0-9a-fA-F]{6,40}$`)

// clone checks out ref in a new repository at dir, on no branch, and gives its commit.
func clone(ctx context.Context, dir, url, ref string, log *progress.Log) (string, error) {
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	repo, err := git.PlainInit(dir, false)
	if err != nil {
		return "", err
	}
	remote, err := repo.CreateRemote(&config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{url}})
	if err != nil {
		return "", fault.Input("%w; check the URL", err)
	}
	revision, err := fetch(ctx, remote, ref, &progressWriter{log: log})
	if err != nil {
		return "", err
	}
	commit, err := repo.ResolveRevision(revision)
	if err != nil {
		return "", fault.Input("it has no commit %s", ref)
	}
	tree, err := repo.Worktree()
	if err != nil {
		return "", err
	}
	log.Printf("provision: checking out %s", commit)
	return commit.String(), tree.Checkout(&git.CheckoutOptions{Hash: *commit, Force: true})
}

// fetch gets one commit where the server lets it, since rocBLAS's history takes gigabytes, and else all of them.
func fetch(ctx context.Context, remote *git.Remote, ref string, w *progressWriter) (plumbing.Revision, error) {
	offered, err := remote.ListContext(ctx, &git.ListOptions{PeelingOption: git.AppendPeeled})
	if err != nil {
		return "", err
	}
	fetchOnly := func(source string) error {
		return remote.FetchContext(ctx, &git.FetchOptions{
			RefSpecs: []config.RefSpec{config.RefSpec("+" + source + ":" + baseRef)}, Depth: 1, Tags: git.NoTags, Progress: w,
		})
	}
	for _, name := range []string{"refs/heads/" + ref, "refs/tags/" + ref, cmp.Or(ref, "HEAD")} {
		if slices.ContainsFunc(offered, func(r *plumbing.Reference) bool { return r.Name().String() == name }) {
			return baseRef, fetchOnly(name)
		}
	}
	if !commitLike.MatchString(ref) {
		return "", fault.Input("it has no branch or tag %q", cmp.Or(ref, "HEAD"))
	}
	ref = strings.ToLower(ref)
	if name := refAt(offered, ref); name != "" {
		return baseRef, fetchOnly(name)
	}
	whole := ref
	if !plumbing.IsHash(ref) {
		if whole, err = expand(ctx, remote.Config().URLs[0], ref); err != nil {
			return "", err
		}
	}
	if whole != "" && fetchOnly(whole) == nil {
		return baseRef, nil
	}
	w.log.Printf("provision: the server cannot send %s alone, so all of its history is fetched; a tag is quicker", ref)
	return plumbing.Revision(ref), remote.FetchContext(ctx, &git.FetchOptions{Tags: git.AllTags, Progress: w})
}

// progressWriter passes on a server's progress, a line a second.
type progressWriter struct {
	log  *progress.Log
	last time.Time
}

func (w *progressWriter) Write(p []byte) (int, error) {
	lines := strings.FieldsFunc(string(p), func(r rune) bool { return r < ' ' })
	if len(lines) > 0 && time.Since(w.last) >= time.Second {
		w.last = time.Now()
		w.log.Printf("provision:   %s", strings.TrimSpace(lines[len(lines)-1]))
	}
	return len(p), nil
}
