#!/usr/bin/env bash
# Checks the leaderboard of a checkout, and replays every round of the arms that its last commit
# changed. For a pull request, that commit is GitHub's trial merge.
set -euo pipefail
checkout=$1

# Without these lines, the folder would pass for plain results, or its README go unchecked.
grep -q 'Written by .alharness submit' "$checkout/leaderboard/README.md"
grep -q '^<!-- Covers: .* -->$' "$checkout/leaderboard/README.md"
alharness verify "$checkout/leaderboard" --no-replay
git -C "$checkout" diff --name-status --no-renames --diff-filter=D HEAD^ HEAD -- leaderboard

declare -A arms=()
while IFS= read -r -d '' file; do
    if [[ $file == *.json || $file == *.json.gz ]]; then arms[$checkout/${file%/*}]=changed; fi
done < <(git -C "$checkout" diff --name-only --no-renames --diff-filter=d -z HEAD^ HEAD -- leaderboard)
wait $!

if ((${#arms[@]})); then alharness verify --all -- "${!arms[@]}"; fi
