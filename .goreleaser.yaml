# `goreleaser release --snapshot --clean` writes an archive for each of the six platforms to dist/.
version: 2
project_name: memstone

builds:
  - main: ./cmd/memstone
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, NOTICE, README.md, docs]

checksum:
  name_template: checksums.txt

# Nothing is published.
release:
  disable: true
