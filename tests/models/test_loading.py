import subprocess
import sys

import onnx
import pytest

from depthwatch.models.choice import SHIPPED, model_path
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.errors import InputError


def test_shipped_models_load_have_cards_and_are_small():
    for name, job in SHIPPED.items():
        assert load_detector(model_path(name)).method.job == job
        assert "## Limits" in model_path(name).with_suffix(".md").read_text()
    assert sum(model_path(name).stat().st_size for name in SHIPPED) < 10_000_000


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"format": "2"}, "needs a newer depthwatch"),
        ({"format": ""}, "not a depthwatch model"),
        ({"descriptor": "f99"}, "no method"),
        ({"descriptor": "f1", "candidates": "boxes", "settings": "{}"}, "does not fit"),
        ({"threshold": "7"}, "threshold"),
    ],
)
def test_wrong_metadata_is_refused(tmp_path, changes, reason):
    model = onnx.load(model_path("heads"))
    onnx.helper.set_model_props(model, {entry.key: entry.value for entry in model.metadata_props} | changes)
    onnx.save(model, tmp_path / "model.onnx")
    with pytest.raises(InputError, match=reason):
        load_detector(tmp_path / "model.onnx")


def test_a_cut_file_and_another_job_are_refused(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(model_path("heads").read_bytes()[:9999])
    with pytest.raises(InputError, match="damaged"):
        load_detector(tmp_path / "cut.onnx")
    with pytest.raises(InputError, match="job is people, not fallen"):
        load_detector(model_path("heads"), "fallen")


def test_telemetry_is_off_before_onnxruntime_loads_and_no_trainer_is_needed():
    program = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
seen = []
def note(event, details):
    if event == "import" and details[0] == "onnxruntime":
        seen.append(os.getenv("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(note)
from depthwatch.tools.detection import choose_detectors
choose_detectors([], None, {}), choose_detectors(["carvalho", "volkhardt"], None, {})
print(seen[0], *{"torch", "sklearn", "onnx"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"
