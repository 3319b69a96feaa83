# Checks the submissions in a pull request, and publishes the board from main.
# In the repository's settings, set the source of Pages to GitHub Actions.
name: leaderboard

on:
  pull_request:
    paths: ["reports/leaderboard/**"]
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      BENCH_CACHE: ${{ github.workspace }}/build/data
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false

      - name: A submission changes nothing else
        id: scope
        if: ${{ github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository }}
        # What is checked out is the pull request merged into its base, so its first parent is that base.
        run: |
          others=$(git diff --name-only --no-renames HEAD^1 HEAD -- . ':(exclude,glob)reports/leaderboard/*/**')
          if [ -n "$others" ]; then
            echo "::error::A submission may change only its own folder, and not keeper.json or the code that checks it."
            exit 1
          fi

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      # Corpora, prepared text and scores are stored by identity, so an old cache changes no result.
      - uses: actions/cache@v5
        with:
          path: |
            build/data
            build/runs
          key: leaderboard-${{ hashFiles('suites/**', 'harness/**', 'reports/leaderboard/*/submission.json') }}
          restore-keys: leaderboard-

      - name: Install umtbench
        run: |
          python -m pip install --constraint constraints.txt .

      - name: Rescore every submission
        id: board
        run: |
          bench leaderboard to=site out=build/runs

      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  publish:
    if: ${{ github.event_name != 'pull_request' && github.ref == 'refs/heads/main' }}
    needs: check
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v5
        id: pages
