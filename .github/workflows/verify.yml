name: Verify a submission

on:
  pull_request:
    paths: ["leaderboard/**"]

permissions:
  contents: read

concurrency:
  group: verify-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      # All code comes from the target branch. The pull request is only read, as data.
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: trusted
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          path: submitted
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install alharness and the reviewed plugins
        working-directory: trusted
        run: pip install '.[transformers,chinese,skactiveml]' --requirement .github/reviewed-plugins.txt
      - name: Check the whole leaderboard, and replay what changed
        working-directory: trusted
        run: .github/verify-submission.sh ../submitted
