import subprocess
import sys
from pathlib import Path

import pytest

from heedful.models.minilm.calibration import Calibration
from heedful.models.minilm.files import OWN_WEIGHTS

SCRIPT = Path(__file__).parents[2] / "training" / "calibrate.py"


@pytest.mark.slow
def test_the_tuning_stores_bear_out_the_shipped_thresholds(tmp_path):
    subprocess.run([sys.executable, SCRIPT, "--out", tmp_path], check=True, capture_output=True)
    assert Calibration.read(tmp_path) == Calibration.read(OWN_WEIGHTS)
