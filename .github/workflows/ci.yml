# Tests on three systems and builds their installers. A tag such as v0.1.0 also drafts a release.
# Signing and the updater are switched on by the secrets that docs/contributing/releasing.md lists.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  RUSTUP_TOOLCHAIN: "1.95"
  CARGO_INCREMENTAL: "0"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install ${{ env.RUSTUP_TOOLCHAIN }} --profile minimal --component clippy --component rustfmt
      - uses: Swatinem/rust-cache@v2
      - name: Let the sandbox make user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo xtask lint
      - run: cargo xtask test
      - if: runner.os == 'Linux'
        run: cargo xtask test-stacks

  # The product's tests need a sandbox, and that of Windows is WSL.
  test-in-wsl:
    runs-on: windows-2025
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: Vampire/setup-wsl@v6
        with:
          distribution: Debian-13
          wsl-version: 2
          additional-packages: build-essential ca-certificates git nodejs npm rustup
      - shell: wsl-bash {0}
        run: |
          git config --global --add safe.directory '*'
          git clone . ~/nodgate
          cd ~/nodgate
          rustup default ${{ env.RUSTUP_TOOLCHAIN }}
          cargo xtask test

  # What macOS and Windows give to a runner, WSL included. An older system's build runs on more of them.
  linux-program:
    if: github.event_name != 'pull_request'
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install ${{ env.RUSTUP_TOOLCHAIN }} --profile minimal
      - run: cargo build --locked --release --package nodgate --bin nodgate
      - run: cp target/release/nodgate "nodgate-linux-$(uname -m)"
      - uses: actions/upload-artifact@v4
        with:
          name: program-${{ matrix.os }}
          path: nodgate-linux-*
          if-no-files-found: error

  package:
    if: github.event_name != 'pull_request'
    needs: linux-program
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest system with WebKitGTK 4.1, since a program needs the C library that it was built with.
          - { os: ubuntu-24.04, container: "ubuntu:22.04", bundles: "deb,appimage" }
          - { os: macos-15, bundles: dmg }
          - { os: macos-15-intel, bundles: dmg }
          - { os: windows-2025, bundles: nsis }
    runs-on: ${{ matrix.os }}
    container:
      image: ${{ matrix.container }}
      # The trial of the package starts the sandbox.
      options: --privileged
    timeout-minutes: 90
    steps:
      - name: Equip the container
        if: matrix.container
        run: |
          echo "DEBIAN_FRONTEND=noninteractive" >> "$GITHUB_ENV"
          echo "APPIMAGE_EXTRACT_AND_RUN=1" >> "$GITHUB_ENV"
          apt-get update
          DEBIAN_FRONTEND=noninteractive apt-get install -y build-essential ca-certificates curl file git sudo xdg-utils
          curl -fsS https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install ${{ env.RUSTUP_TOOLCHAIN }} --profile minimal
      - name: Import the Windows certificate, if there is one
        if: runner.os == 'Windows'
        shell: pwsh
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: |
          if (-not $env:CERTIFICATE) { exit 0 }
          $file = Join-Path $env:RUNNER_TEMP certificate.pfx
          [IO.File]::WriteAllBytes($file, [Convert]::FromBase64String($env:CERTIFICATE))
          $password = ConvertTo-SecureString $env:PASSWORD -AsPlainText -Force
          $own = Import-PfxCertificate $file Cert:\CurrentUser\My -Password $password | Where-Object HasPrivateKey
          Remove-Item $file
          "WINDOWS_CERTIFICATE_THUMBPRINT=$($own.Thumbprint)" >> $env:GITHUB_ENV
      - if: runner.os != 'Linux'
        uses: actions/download-artifact@v4
        with:
          pattern: program-*
          path: target/linux
          merge-multiple: true
      - run: cargo xtask package --bundles "${{ matrix.bundles }}" ${{ runner.os != 'Linux' && '--linux-programs target/linux' || '' }}
        env:
          APPLE_CERTIFICATE: ${{ secrets.APPLE_CERTIFICATE }}
          APPLE_CERTIFICATE_PASSWORD: ${{ secrets.APPLE_CERTIFICATE_PASSWORD }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_PASSWORD: ${{ secrets.APPLE_PASSWORD }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          WINDOWS_TIMESTAMP_URL: ${{ secrets.WINDOWS_TIMESTAMP_URL }}
          TAURI_SIGNING_PRIVATE_KEY: ${{ secrets.TAURI_SIGNING_PRIVATE_KEY }}
          TAURI_SIGNING_PRIVATE_KEY_PASSWORD: ${{ secrets.TAURI_SIGNING_PRIVATE_KEY_PASSWORD }}
          UPDATER_PUBLIC_KEY: ${{ secrets.UPDATER_PUBLIC_KEY }}
          UPDATER_RELEASES: ${{ github.server_url }}/${{ github.repository }}/releases
      - if: runner.os == 'Linux'
        run: cargo xtask trial deb
      - uses: actions/upload-artifact@v4
        with:
          name: installers-${{ matrix.os }}
          path: target/installers
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [test, package]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: installers-*
          path: installers
          merge-multiple: true
      - name: Draft the release
        working-directory: installers
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          if [ ! -e "nodgate-${GITHUB_REF_NAME#v}-x86_64.deb" ]; then
            echo "The tag $GITHUB_REF_NAME is not the version in Cargo.toml." >&2
            exit 1
          fi
          sha256sum -- nodgate-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
