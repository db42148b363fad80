name: Release

on: workflow_dispatch

permissions: {}

concurrency: release

jobs:
  test:
    uses: ./.github/workflows/ci.yml # zizmor: ignore[self-repository] as in ci.yml
    permissions:
      contents: write # for ci.yml's baseline
      pull-requests: write # asked for by ci.yml, and unused here

  release:
    needs: test
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: write # the tags and the release
      packages: write # the image
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Build the wheel
        run: |
          pip install --no-deps --require-hashes -r requirements/build.txt
          pip wheel --no-deps --no-build-isolation --wheel-dir dist .

      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Build and push the image, for amd64 and arm64
        id: image
        run: |
          version=$(.github/release.sh version)
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx build --platform linux/amd64,linux/arm64 --tag "$image:$version" --push \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --metadata-file "$RUNNER_TEMP/image.json" .
          digest=$(jq --raw-output '."containerimage.digest"' "$RUNNER_TEMP/image.json")
          printf 'version=%s\npinned=%s\n' "$version" "$image@$digest" >>"$GITHUB_OUTPUT"

      - name: Check that users can pull it, and that it starts
        env:
          PINNED: ${{ steps.image.outputs.pinned }}
        run: |
          docker logout ghcr.io
          docker pull "$PINNED" || {
            echo "::error::Make the package public in its settings, and run this again."
            exit 1
          }
          docker run --rm "$PINNED" --help

      - name: Tag and publish
        env:
          PINNED: ${{ steps.image.outputs.pinned }}
          VERSION: ${{ steps.image.outputs.version }}
          # GitHub refuses the job's own token a tag whose workflows differ from every branch's,
          # as when one is merged during this run. A token with the `workflows` permission may push it.
          GH_TOKEN: ${{ secrets.RELEASE_TOKEN || github.token }}
        run: |
          gh auth setup-git
          .github/release.sh tag "$PINNED"
          gh release create "v$VERSION" dist/*.whl --verify-tag --generate-notes
