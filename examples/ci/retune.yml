# Copy this to .github/workflows/. It needs a runner with gemmtune on its PATH, and a log of your program in gemms.log.
name: retune
on:
  push:
    branches: [main]
  schedule:
    - cron: "0 2 * * 1"
concurrency: retune

jobs:
  retune:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4

      # Each run that passes saves a new entry, and the next one starts from the newest.
      - uses: actions/cache@v4
        with:
          path: work
          key: gemmtune-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: gemmtune-

      - name: Tune what has changed, and compare with the last run
        run: |
          gate=()
          if [ -f work/analysis/summary.json ]; then
            gate=(--threshold work --perf-margin 0.97)
          fi
          gemmtune work gemms.log --budget 30m --redo=validate "${gate[@]}" \
            --tags "commit:$GITHUB_SHA" --markdown summary.md --junit junit.xml

      - name: Show the summary
        if: always() && hashFiles('summary.md') != ''
        run: cat summary.md >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gemmtune
          path: |
            work/analysis
            work/library/tensile_library/library
            junit.xml
