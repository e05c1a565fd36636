"""The wheel works away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests import footage

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_three_packages_and_runs_the_job(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    packages = {path.name for path in (tmp_path / "site").iterdir() if "dist-info" not in path.name}
    assert packages == {"roadveil", "roadveil_models", "roadveil_verifier"}
    assert wheel.stat().st_size < 40_000_000

    footage.write_video(tmp_path / "a.mp4")
    program = (
        "import roadveil, roadveil_verifier, roadveil_models.detector as detector\n"
        "roadveil.anonymize('a.mp4', 'b.mp4')\n"
        "roadveil_verifier.verify('b.mp4', '.', original='a.mp4', blind=True, language='zh')\n"
        "import sys; assert 'torch' not in sys.modules\n"
        "print(roadveil.__file__, detector.WEIGHTS, sep='\\n')"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    command = [sys.executable, "-c", program]
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert all(Path(line).is_relative_to(tmp_path) for line in printed.splitlines())
    assert "未完成" in (tmp_path / "report.html").read_text("utf-8")
    footage.assert_hidden(footage.rgb_frames(tmp_path / "b.mp4")[0])
