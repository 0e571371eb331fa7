#!/bin/sh
# Writes this folder's files into the current, empty folder. The `tgauge` on the PATH must be the
# release's. See README.md.
set -eu
mkdir -p cases contracts plan contest/entries/ann contest/entries/bob contest/entries/copier

# Has the release rewrite the case on standard input.
rewrite() {
  cat >draft.json
  name=$1
  shift
  tgauge export draft.json --format json -o "$name" "$@"
  rm draft.json
}

rewrite cases/recorded.json <<'END'
{"format": 1,
 "inputs": [{"name": "x", "dtype": "f16", "shape": [4], "values": [1.5, -0.0, "inf", "nan"]},
            {"name": "n", "dtype": "i64", "shape": [2], "values": [9007199254740993, -7]}],
 "nodes": [{"op": "Neg", "in": ["x"], "out": ["y"], "name": "flip"}, {"op": "Abs", "in": ["n"], "out": ["m"]}],
 "outputs": ["y", "m"], "opset": 18, "metadata": {"ticket": [7, "open"]},
 "recorded": [{"dtype": "f16", "shape": [4], "values": [-1.5, 0, "-inf", "nan"]},
              {"dtype": "i64", "shape": [2], "values": [9007199254740993, 7]}]}
END
rewrite cases/scheduled.json <<'END'
{"format": 1,
 "inputs": [{"name": "a", "dtype": "f32", "shape": [3, 2], "values": [1, 2, 3, 4, 5, 6]}],
 "constants": [{"name": "b", "dtype": "f32", "shape": [2, 3], "values": [1, 0, -1, 2, 0.5, 4]}],
 "nodes": [{"op": "MatMul", "in": ["a", "b"], "out": ["y"]}], "outputs": ["y"],
 "schedule": {"opt_level": 1, "steps": [{"step": "tile", "at": "y", "loops": ["i0", "i1"], "sizes": [2, 2], "masked": true}]}}
END
rewrite cases/loops.json <<'END'
{"format": 1,
 "inputs": [{"name": "x", "dtype": "f32", "shape": [4], "values": [1, 2, 3, 4]}],
 "nodes": [{"op": "Loops", "in": ["x"], "out": ["y"], "attrs": {"program": [
   "in x: f32[4]", "out y: f32[4]", "y[0] = x[0]", "for i in range(1, 4):", "  y[i] = y[i - 1] + x[i]"]}}],
 "outputs": ["y"]}
END
python3 -c 'import array; array.array("d", [1, -2, 3, 0.5] * 270000).tofile(open("draft.bin", "wb"))'
rewrite cases/large.json <<'END'
{"format": 1,
 "inputs": [{"name": "x", "dtype": "f64", "shape": [1080000], "file": "draft.bin", "offset": 0}],
 "nodes": [{"op": "Slice", "in": ["x"], "out": ["y"], "attrs": {"starts": [1079997], "ends": [1080000]}}],
 "outputs": ["y"]}
END
rm draft.bin

cat >contracts/extending.json <<'END'
{"format": 1, "name": "our-gpu", "extends": "portable@1",
 "terms": {"reduced-multiply": {"format": "tf32"}, "identities": false,
           "function-error": {"Exp": {"f32": {"ulps": 2, "ulps_per_log": 1}}}}}
END
cat >contracts/composite.json <<'END'
{"format": 1, "name": "forms", "terms": {"composite-forms": true, "function-error": {"*": {"*": {"ulps": 1}}}}}
END
# Each of these ops has another legal form, or a wider range under some term.
cat >cases/named.json <<'END'
{"format": 1, "contract": "openvino@1",
 "inputs": [{"name": "x", "dtype": "f32", "shape": [1, 3], "values": [100.25, 101.5, -20]}],
 "constants": [{"name": "c", "dtype": "f32", "shape": [3], "values": [0.3, 7, 1.1]}],
 "nodes": [{"op": "Mod", "in": ["x", "c"], "out": ["mod"], "attrs": {"fmod": 1}},
           {"op": "LayerNormalization", "in": ["x", "c"], "out": ["norm"]},
           {"op": "Softmax", "in": ["x"], "out": ["soft"]},
           {"op": "Softplus", "in": ["x"], "out": ["plus"]},
           {"op": "MatMul", "in": ["x", "c"], "out": ["dot"]}],
 "outputs": ["mod", "norm", "soft", "plus", "dot"]}
END
rewrite cases/written-out.json --contract portable <cases/named.json
for contract in contracts/*.json; do
  tgauge eval cases/named.json --contract "$contract" --json >"${contract%.json}.eval.jsonl"
done
for case in cases/*.json; do tgauge eval "$case" --json >"${case%.json}.eval.jsonl"; done
xz cases/large.json.data

rewrite plan/case.json <<'END'
{"format": 1,
 "inputs": [{"name": "x", "dtype": "f32", "shape": [2, 4], "values": [1, 2, 3, 4, 5, 6, 7, 8]}],
 "constants": [{"name": "c", "dtype": "f32", "shape": [4], "values": [1, 2, 3, 4]}],
 "nodes": [{"op": "Add", "in": ["x", "c"], "out": ["y"]}], "outputs": ["y"],
 "schedule": {"steps": [{"step": "tma", "at": "y", "loops": ["i0"], "value": "x"}]}}
END
tgauge export plan/case.json --format ptx -o plan/kernels.ptx
rm plan/kernels.ptx

cat >profile.json <<'END'
{"format": 1, "ops": ["Sub", "Neg", "Abs", "ReduceMax"], "dtypes": ["f32"], "opset": 18, "max_rank": 2,
 "attrs": {"ReduceMax": {"keepdims": [1]}}}
END
hunt() {
  tgauge fuzz --target loops --profile profile.json --nodes 4 --seed 1 --runs 100 --out campaign \
    "$@" >/dev/null || [ $? = 1 ]
}
hunt --fault max-from-zero
hunt --fault sub-from-zero --contract portable
tgauge merge campaign --out merged --json | sed 's|"merged/|"campaign/|g' >campaign.summary.jsonl
rm -r merged

cd contest
cat >rules.json <<'END'
{"format": 1, "title": "First round", "contract": "portable", "fresh_inputs": 2,
 "allowed": {"ops": ["Sub", "Abs", "Neg"], "dtypes": ["f32"], "opset": 18},
 "entries": {"nodes": 2}, "runs": {"time": "30s"}, "scoring": {"by": "cause", "copies": "share"}}
END
one_node() {
  printf '{"format": 1, "inputs": [{"name": "x", "dtype": "f32", "shape": [2], "values": [1, 2]}],\n'
  printf ' "constants": [{"name": "zero", "dtype": "f32", "shape": [], "values": [0]}],\n'
  printf ' "nodes": [{"op": "%s", "in": [%s], "out": ["y"]}], "outputs": ["y"]}\n' "$1" "$2"
}
one_node Abs '"x"' >entries/ann/abs.json
one_node Sub '"zero", "x"' >entries/ann/zero-minus.json
one_node Sub '"zero", "x"' >entries/bob/zero-minus.json
one_node Relu '"x"' >entries/bob/not-allowed.json
echo '{"format": 1, "run": ["sh", "run.sh"]}' >entries/copier/compiler.json
echo 'cp "$2/input_0.pb" "$3/output_0.pb"' >entries/copier/run.sh
tgauge judge entries --rules rules.json --target loops --fault sub-from-zero --seed 5 --jobs 1 \
  --out results >/dev/null || [ $? = 1 ]
cd ..
rm campaign/.tgauge-lock contest/results/.tgauge-lock
