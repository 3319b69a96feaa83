# Checks the system, runs it and the pull request's base on the smoke suite, and fails on a regression.
name: umtbench

on: pull_request

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      # umtbench's address, as in git+URL@COMMIT. A fork's pull request would not get a repository variable.
      UMTBENCH_SOURCE: "@ADDRESS@"
      # The system's folder in the repository.
      SYSTEM: .
      # What is checked out is the pull request merged into its base, so its first parent is that base.
      BASE: HEAD^1
      OUT: ${{ github.workspace }}/out
      BENCH_CACHE: ${{ github.workspace }}/cache/data
      PIP_CACHE_DIR: ${{ github.workspace }}/cache/pip
    defaults:
      run:
        shell: bash
        working-directory: repository
    steps:
      - uses: actions/checkout@v5
        with:
          path: repository
          fetch-depth: 2
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      # It holds the corpus, and the packages that pip downloaded or built.
      - name: Restore the cache
        id: cache
        uses: actions/cache/restore@v5
        with:
          path: cache
          key: umtbench-${{ env.UMTBENCH_SOURCE }}

      - name: Install umtbench
        id: install
        run: |
          if [ -z "$UMTBENCH_SOURCE" ]; then
            echo "::error::In this workflow's file, set UMTBENCH_SOURCE to umtbench's address, as in git+URL@COMMIT."
            exit 1
          fi
          python -m pip install "umtbench @ $UMTBENCH_SOURCE"

      - name: Check the system
        id: check
        run: |
          bench check system="./$SYSTEM" runtime=docker

      - name: Run the base
        id: base
        run: |
          git worktree add --quiet --detach "$OUT/base" "$BASE"
          if [ -f "$OUT/base/$SYSTEM/system.yaml" ]; then
            # Status 1 is a failed job, which the pull request may be there to mend.
            bench run suite=smoke seeds=3 baselines=false runtime=docker \
              system="$OUT/base/$SYSTEM" out="$OUT/baseline" || [ $? -eq 1 ]
          fi

      - name: Run the change
        id: change
        run: |
          # Where there is a base, the gate judges a failed job: it may have failed there too.
          bench run suite=smoke seeds=3 baselines=false runtime=docker \
            system="./$SYSTEM" out="$OUT/candidate" || { [ $? -eq 1 ] && [ -d "$OUT/baseline" ]; }

      # This comes before the gate, so that a regression does not prevent it.
      - name: Save the cache
        if: ${{ steps.cache.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v5
        with:
          path: cache
          key: ${{ steps.cache.outputs.cache-primary-key }}

      - name: Gate
        id: gate
        # After a failed job too, so that the summary shows it.
        if: ${{ !cancelled() && steps.base.outcome == 'success' }}
        run: |
          if [ -d "$OUT/baseline" ]; then
            # In a cell that three seeds leave undecided, the gate runs more on both sides.
            bench gate baseline="$OUT/baseline" candidate="$OUT/candidate" margin=0.5 max_seeds=12 \
              markdown="$OUT/gate.md" junit="$OUT/gate.xml"
          else
            printf 'The base has no system to compare with.\n\n' >"$OUT/gate.md"
            bench results out="$OUT/candidate" format=markdown >>"$OUT/gate.md"
          fi

      - name: Write the summary
        id: summary
        if: ${{ !cancelled() && hashFiles('out/gate.md') != '' }}
        run: |
          cat "$OUT/gate.md" >>"$GITHUB_STEP_SUMMARY"

      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: umtbench
          if-no-files-found: ignore
          path: |
            out/gate.md
            out/gate.xml
            out/baseline/report
            out/candidate/report
