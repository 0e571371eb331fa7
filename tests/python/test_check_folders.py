"""The lint rule that keeps the folders apart."""

import pytest
from check_folders import violations


@pytest.mark.parametrize(
    ("header", "allowed"),
    [
        ("ir/graph.h", True),
        ("reference/sum.h", True),
        ("lowering/pipeline.h", False),
        ("ir/../lowering/pipeline.h", False),
    ],
)
def test_the_reference_may_not_include_the_lowering(tmp_path, header, allowed):
    source = tmp_path / "reference" / "kernels" / "sum.cpp"
    source.parent.mkdir(parents=True)
    source.write_text(f'#include <vector>\n#include "{header}"\n')
    found = [message.split(",")[0] for message in violations(tmp_path)]
    assert found == ([] if allowed else [f'reference/kernels/sum.cpp: includes "{header}"'])
