#!/usr/bin/env bash
# Checks the leaderboard of a checkout, and replays every round of the arms that its last commit
# changed. For a pull request, that commit is GitHub's trial merge.
set -euo pipefail
checkout=$1

# Without its README, the folder would pass for a part of a leaderboard, or for plain results.
grep -q 'Written by .alharness submit' "$checkout/leaderboard/README.md"
alharness verify "$checkout/leaderboard" --no-replay
git -C "$checkout" diff --name-status --no-renames --diff-filter=D HEAD^ HEAD -- '*/submission.json'

declare -A arms=()
while IFS= read -r -d '' file; do
    folder=$checkout/${file%/*}
    if [[ -f $folder/submission.json ]]; then arms[$folder]=changed; fi
done < <(git -C "$checkout" diff --name-only --no-renames -z HEAD^ HEAD -- leaderboard)
wait $!

if ((${#arms[@]})); then alharness verify --all -- "${!arms[@]}"; fi
