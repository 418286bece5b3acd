package checkout

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/client"
	"github.com/go-git/go-git/v5/storage/memory"

	"gemmtune/internal/base/fault"
)

// refAt is a branch or tag that points at the commit which a hash, whole or abbreviated, stands for. It is "" where there
// is none. A release is built at a tag.
func refAt(offered []*plumbing.Reference, hash string) string {
	at := slices.IndexFunc(offered, func(r *plumbing.Reference) bool {
		return r.Type() == plumbing.HashReference && strings.HasPrefix(r.Hash().String(), hash)
	})
	if at < 0 {
		return ""
	}
	return strings.TrimSuffix(offered[at].Name().String(), "^{}")
}

// expand gives the whole hash for an abbreviated one, which a server does not take. It reads the commits without their
// files, and gives "" where the server cannot leave those out.
func expand(ctx context.Context, url, abbreviated string) (string, error) {
	commits, err := fetchCommits(ctx, url)
	if errors.Is(err, errors.ErrUnsupported) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var found []string
	for hash := range commits.Commits {
		if strings.HasPrefix(hash.String(), abbreviated) {
			found = append(found, hash.String())
		}
	}
	switch len(found) {
	case 0:
		return "", fault.Input("it has no commit %s", abbreviated)
	case 1:
		return found[0], nil
	}
	return "", fault.Input("%d of its commits start with %s; give more digits", len(found), abbreviated)
}

// fetchCommits talks to the server itself, since go-git's Fetch has no filter.
func fetchCommits(ctx context.Context, url string) (*memory.Storage, error) {
	endpoint, err := transport.NewEndpoint(url)
	if err != nil {
		return nil, err
	}
	server, err := client.NewClient(endpoint)
	if err != nil {
		return nil, err
	}
	session, err := server.NewUploadPackSession(endpoint, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	offer, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return nil, err
	}
	if !offer.Capabilities.Supports(capability.Filter) {
		return nil, errors.ErrUnsupported
	}
	request := packp.NewUploadPackRequest()
	request.Filter = packp.FilterTreeDepth(0)
	for name, hash := range offer.References {
		if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
			request.Wants = append(request.Wants, hash)
		}
	}
	if err := request.Capabilities.Set(capability.Filter); err != nil {
		return nil, err
	}
	pack, err := session.UploadPack(ctx, request)
	if err != nil {
		return nil, err
	}
	defer pack.Close()
	commits := memory.NewStorage()
	return commits, packfile.UpdateObjectStorage(commits, pack)
}
