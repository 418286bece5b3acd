package checkout

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"gemmtune/internal/base/fault"
)

// CheckBranch refuses a name that git does not take for a branch.
func CheckBranch(name string) error {
	if plumbing.NewBranchReferenceName(name).Validate() != nil || name == "HEAD" {
		return fault.Input("%q cannot name a git branch; use a name such as tuned-bert", name)
	}
	return nil
}

// Commit puts files on a branch of one of our clones, and gives the new commit, or "" where nothing changes.
// files maps a path in the repository to the file that has its content. The checked-out files stay as they are,
// so that they remain the base of the next merge.
func Commit(dir, branch, message string, files map[string]string) (string, error) {
	record, ours := ReadRecord(dir)
	if !ours {
		return "", fault.Input("%s was not cloned by gemmtune, so nothing is committed to it; move it away and run again", dir)
	}
	repo, err := git.PlainOpen(dir)
	if err != nil {
		return "", err
	}
	name := plumbing.NewBranchReferenceName(branch)
	parent, err := tip(repo, name, plumbing.NewHash(record.Commit))
	if err != nil {
		return "", err
	}
	tree, err := overlay(repo, parent.TreeHash, files)
	if err != nil || tree == parent.TreeHash {
		return "", err
	}
	if head, err := repo.Head(); err == nil && head.Name() == name {
		return "", fault.Input("the branch %s is checked out in %s; run `git switch --detach %.12s` there, or name another branch", branch, dir, record.Commit)
	}
	signature := author(repo)
	commit := object.Commit{Author: signature, Committer: signature, Message: message, TreeHash: tree, ParentHashes: []plumbing.Hash{parent.Hash}}
	hash, err := store(repo, commit.Encode)
	if err != nil {
		return "", err
	}
	return hash.String(), repo.Storer.SetReference(plumbing.NewHashReference(name, hash))
}

// tip is the last commit of a branch, or base where there is no such branch yet.
func tip(repo *git.Repository, name plumbing.ReferenceName, base plumbing.Hash) (*object.Commit, error) {
	ref, err := repo.Reference(name, true)
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return repo.CommitObject(base)
	} else if err != nil {
		return nil, err
	}
	return repo.CommitObject(ref.Hash())
}

func author(repo *git.Repository) object.Signature {
	c, err := repo.ConfigScoped(config.GlobalScope)
	if err != nil {
		c = config.NewConfig()
	}
	return object.Signature{
		Name:  cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), c.Author.Name, c.User.Name, "gemmtune"),
		Email: cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), c.Author.Email, c.User.Email, "gemmtune@localhost"),
		When:  time.Now(),
	}
}

// overlay stores the tree that has files on top of another, which may be zero.
func overlay(repo *git.Repository, base plumbing.Hash, files map[string]string) (plumbing.Hash, error) {
	entries := map[string]object.TreeEntry{}
	if !base.IsZero() {
		tree, err := repo.TreeObject(base)
		if err != nil {
			return base, err
		}
		for _, e := range tree.Entries {
			entries[e.Name] = e
		}
	}
	subfolders := map[string]map[string]string{}
	for path, source := range files {
		name, rest, nested := strings.Cut(path, "/")
		if nested {
			if subfolders[name] == nil {
				subfolders[name] = map[string]string{}
			}
			subfolders[name][rest] = source
			continue
		}
		data, err := os.ReadFile(source)
		if err != nil {
			return base, err
		}
		hash, err := store(repo, blob(data).encode)
		if err != nil {
			return base, err
		}
		entries[name] = object.TreeEntry{Name: name, Mode: cmp.Or(entries[name].Mode, filemode.Regular), Hash: hash}
	}
	for name, files := range subfolders {
		hash, err := overlay(repo, entries[name].Hash, files)
		if err != nil {
			return base, fmt.Errorf("%s: %w", name, err)
		}
		entries[name] = object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash}
	}
	sorted := object.TreeEntrySorter(slices.Collect(maps.Values(entries)))
	sort.Sort(sorted)
	tree := object.Tree{Entries: sorted}
	return store(repo, tree.Encode)
}

type blob []byte

func (b blob) encode(o plumbing.EncodedObject) error {
	o.SetType(plumbing.BlobObject)
	w, err := o.Writer()
	if err != nil {
		return err
	}
	_, err = w.Write(b)
	return errors.Join(err, w.Close())
}

func store(repo *git.Repository, encode func(plumbing.EncodedObject) error) (plumbing.Hash, error) {
	o := repo.Storer.NewEncodedObject()
	if err := encode(o); err != nil {
		return plumbing.ZeroHash, err
	}
	if repo.Storer.HasEncodedObject(o.Hash()) == nil {
		return o.Hash(), nil
	}
	return repo.Storer.SetEncodedObject(o)
}
