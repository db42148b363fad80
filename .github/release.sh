#!/usr/bin/env bash
# The git side of a release, from the repository's top.
#   release.sh version      print the version, unless it has been released
#   release.sh tag IMAGE    push vX.Y.Z and vX, at a commit whose action.yml names the image,
#                           and source-vX.Y.Z at the commit of the default branch that it is made from
# The tags hold the whole repository, so they also publish the actions in composite/ and prove/.
set -euo pipefail

version=$(sed -n 's/^__version__ = "\(.*\)"$/\1/p' src/evidence_ladder/__init__.py)
major="v${version%%.*}"
if git rev-parse --verify --quiet "refs/tags/v$version" >/dev/null; then
  echo "v$version has been released. Raise __version__ first." >&2
  exit 1
fi

case "${1:-}" in
  version)
    echo "$version"
    ;;
  tag)
    # The commit is on no branch: the default branch keeps building its own Dockerfile.
    git switch --quiet --detach
    sed -i "s|^  image: Dockerfile$|  image: docker://${2:?name the image}|" action.yml
    git -c user.name="github-actions[bot]" \
      -c user.email="github-actions[bot]@users.noreply.github.com" \
      commit --quiet --message "Release $version" action.yml
    # `pre-commit autoupdate` sees only a tag that the default branch can reach.
    if ! git push --quiet --atomic origin \
      "HEAD:refs/tags/v$version" "+HEAD:refs/tags/$major" "HEAD~:refs/tags/source-v$version"; then
      echo "No tag was pushed. If GitHub asks for the workflows permission, store a token that" \
        "has it as the secret RELEASE_TOKEN, and run the release again." >&2
      exit 1
    fi
    ;;
  *)
    echo "Usage: release.sh version | release.sh tag IMAGE" >&2
    exit 2
    ;;
esac
