#!/usr/bin/env bash
# Makes the project's own runs, and submits them in place of those that are here.
# It needs the extras albert and skactiveml. It takes about 90 minutes on 2 cores.
# After an interruption, run it again to go on.
#
#   leaderboard/remake.sh [RESULTS_FOLDER] [more options for bench, such as --jobs 4]
set -euo pipefail
results=${1:-results/leaderboard}
options=("${@:2}")

datasets=(--dataset={imdb,rotten-tomatoes,trec6,ag-news})
samplers=(--sampler={least-confidence,margin,entropy,ee,coreset,badge,cal,typiclust}
    --sampler={bald,committee,density,power-margin,skactiveml})
augmenters=(--sampler={ee,margin} --augmenter={repeat,plsda,eda,aeda})
thesis=(--sampler=ee --augmenter=plsda)

bench() { alharness bench --protocol standard --out "$results" "${options[@]}" "$@" >/dev/null; }

bench --model logreg "${datasets[@]}" "${samplers[@]}"
bench --model logreg "${datasets[@]}" "${augmenters[@]}"
bench --model cnn "${datasets[@]}" "${thesis[@]}"
bench --model sentence "${datasets[@]}" --sampler={margin,ee,coreset,badge,typiclust}
bench --model colstm --dataset={imdb,trec6} "${thesis[@]}"

alharness submit "$results" --to "$(dirname "$0")" --replace
