"""An honest compiler in two steps: it reads the model once, and each run only loads the result."""

import os
import pickle
import sys
from pathlib import Path

from mini_onnx import read_graph
from starter import run

if sys.argv[1] == "compile":
    model, artifacts = sys.argv[2:]
    Path(artifacts, "graph").write_bytes(pickle.dumps(read_graph(Path(model).read_bytes())))
else:
    _, inputs, outputs = sys.argv[2:]
    run(pickle.loads(Path(os.environ["TGAUGE_ARTIFACTS"], "graph").read_bytes()), inputs, outputs)
