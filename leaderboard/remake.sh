#!/usr/bin/env bash
# Makes the project's own runs, and submits them in place of those that are here.
# It needs the extras transformers and skactiveml. After an interruption, run it again to go on.
#
#   leaderboard/remake.sh [PART...] [-- more options for bench, such as --jobs 4]
#
# Without a PART, it makes them all. RESULTS and BOARD move the two folders.
set -euo pipefail
results=${RESULTS:-results/leaderboard}
board=${BOARD-$(dirname "$0")}

four=(--dataset={trec6,rotten-tomatoes,ag-news,imdb})
other=(--dataset={subj,cr,sst5,counterfactual})
many=(--dataset={banking77,clinc150})
short=(--dataset={rotten-tomatoes,trec6,ag-news} "${other[@]}")
thesis=(--sampler=ee --augmenter=plsda)

part_samplers() {
    bench standard logreg "${four[@]}" --ceiling \
        --sampler={least-confidence,margin,entropy,power-margin,ee,coreset,badge,cal} \
        --sampler={bald,committee,density,skactiveml,dropquery,anchoral}
    bench standard logreg "${other[@]}" "${many[@]}" --ceiling --sampler={margin,entropy,ee,badge}
}

part_covering() {
    bench standard logreg "${four[@]}" --sampler={kmeans,typiclust,maxherding,uherding,probcover}
}

part_augmenters() {
    bench standard logreg "${four[@]}" --sampler=margin \
        --augmenter={repeat,plsda,eda,aeda,label-names,self-training}
    bench standard logreg "${four[@]}" "${thesis[@]}"
    bench few-labels logreg "${four[@]}" "${other[@]}" --first=kmeans --sampler=margin \
        --augmenter=label-names
}

part_masked-lm() { bench few-labels logreg --dataset=trec6 --augmenter=masked-lm; }

part_starts() {
    bench few-labels sentence "${short[@]}" "${many[@]}" --first=maxherding --sampler=margin \
        --augmenter=label-names
    bench few-labels sentence "${short[@]}" --first={kmeans,probcover,typiclust,coreset}
    bench few-labels sentence --dataset=trec6 --first={uherding,dropquery}
}

part_herding() {
    bench few-labels sentence "${short[@]}" "${many[@]}" --sampler={badge,maxherding,uherding}
}

part_self-training() {
    bench few-labels sentence "${short[@]}" --dataset=banking77 --augmenter=self-training
}

part_sentence() {
    bench standard sentence "${short[@]}" "${many[@]}" --ceiling --sampler={margin,badge,ee}
}

# The published runs on imdb were made on a GPU, and a CPU gives slightly different scores.
part_cnn() { bench standard cnn "${four[@]}" "${thesis[@]}"; }
part_colstm() { bench standard colstm --dataset={rotten-tomatoes,trec6} "${thesis[@]}"; }
part_albert() { bench compact albert --dataset=trec6 "${thesis[@]}"; }
# In float32, which any processor can replay.
part_finetune() { bench compact finetune:bfloat16=false --dataset=trec6 --sampler=margin; }
part_setfit() { bench compact setfit:bfloat16=false --dataset=trec6 --sampler=margin; }

bench() {
    alharness bench --protocol "$1" --model "$2" --out "$results" "${options[@]}" "${@:3}" >/dev/null
}

parts=()
while (($#)) && [[ $1 != -- ]]; do parts+=("$1") && shift; done
options=("${@:2}")
((${#parts[@]})) || parts=(samplers covering augmenters masked-lm starts herding self-training
    sentence cnn colstm albert finetune setfit)
for part in "${parts[@]}"; do "part_$part"; done

if [[ $board ]]; then
    alharness submit "$results" --to "$board" --replace
    alharness submit "$board" --to "$board"
fi
