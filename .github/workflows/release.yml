# Builds the package and the image for a tag, and keeps them as the run's artifacts. It publishes nothing.
name: Release
on:
  push:
    tags: ['v*']
permissions: { contents: read }
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 20 }
      - run: npm ci && mkdir out && npm pack --pack-destination out
      - name: Try the action on the example chart
        uses: ./
        with: { paths: examples/chart, args: --topology eks }
      - name: Build the image
        run: |
          podman build -f deploy/Containerfile -t "stowage:$GITHUB_REF_NAME" .
          podman save -o out/stowage-image.tar "stowage:$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with: { name: stowage, path: out }
