"""The command, as a process."""

import os
import signal
import subprocess
import sys

import pytest

from tests import footage
from tests.footage import scene, write_picture, write_video


def roadveil(*arguments, before="", cwd=None):
    program = f"{before}\nfrom roadveil.cli import main\nmain()"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)


def test_a_video(tmp_path):
    write_video(tmp_path / "a.mp4")
    options = (
        "--masks m.jsonl --method fill --level 5 --region 0,0,20,10 --quality 20 --provider CPU"
    )
    done = roadveil("anonymize", "a.mp4", "-o", "b.mkv", *options.split(), cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "Wrote b.mkv: 8 frames, 8 face masks, 0 plate masks, 8 regions.\n"
    line = footage.read_lines(tmp_path / "m.jsonl")[3]
    assert list(line) == ["source", "frame", "time", "masks"]
    assert list(line["masks"][0]) == ["kind", "box", "track", "score"]
    footage.assert_hidden(footage.rgb_frames(tmp_path / "b.mkv")[0])


def test_a_batch_names_bad_files_and_does_the_rest(tmp_path):
    write_picture(tmp_path / "card/good.jpg")
    (tmp_path / "card/[red]\x1b[2Jbad.mp4").touch()
    (tmp_path / "card/Thumbs.db").touch()
    done = roadveil("anonymize", "card", "-o", "out", cwd=tmp_path)
    assert done.returncode == 2
    assert "error: card/[red]\\x1b[2Jbad.mp4: the file is empty\n" in done.stderr
    assert "skipped: card/Thumbs.db" in done.stderr
    assert (tmp_path / "out/good.jpg").exists()
    assert "Skipped 1 file" in roadveil("anonymize", "card", "-o", "out", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "option", ["--method=smudge", "--provider=nonsense", "--encoder-option=slow", "--model=nowhere"]
)
def test_bad_usage_is_one_line_and_status_2(tmp_path, option):
    done = roadveil(
        "anonymize", write_picture(tmp_path / "a.jpg"), "-o", tmp_path / "b.jpg", option
    )
    assert done.returncode == 2
    assert done.stderr.startswith("error: ")
    assert done.stderr.count("\n") == 1
    assert not (tmp_path / "b.jpg").exists()


def test_help_imports_nothing_heavy():
    forbid = "import sys; sys.modules.update(dict.fromkeys(['numpy', 'av', 'cv2', 'pydantic']))"
    done = roadveil("--help", before=forbid)
    assert done.returncode == 0
    assert "anonymize" in done.stdout
    assert "demo" in done.stdout


def test_demo_without_its_extra_says_what_to_install(tmp_path):
    done = roadveil("demo", before="import sys; sys.modules['skimage'] = None", cwd=tmp_path)
    assert done.returncode == 2
    assert '".[verifier]"' in done.stderr


def during_frame(number, action):
    return f"""
import os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it ignored.
from roadveil.mask_file import MaskLog
add = MaskLog.add
def act(self, *arguments):
    add(self, *arguments)
    if self.frames == {number}:
        {action}
MaskLog.add = act
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_output_and_the_next_one_tidies_up(tmp_path, how):
    source = write_video(tmp_path / "clip.mp4", [scene()] * 40)
    arguments = "anonymize", source, "-o", tmp_path / "out/clip.mp4"
    assert roadveil(*arguments, before=during_frame(9, f"os.kill(os.getpid(), {how})")).returncode
    left = [path.suffix for path in (tmp_path / "out").iterdir()]
    assert left == ([".part"] if how == signal.SIGKILL else [])
    assert roadveil(*arguments).returncode == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["clip.mp4"]


def test_a_disk_that_fills_up_leaves_no_output(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    source = write_video(tmp_path / "clip.mp4")
    done = roadveil("anonymize", source, "-o", tmp_path / "out/clip.mp4", before=limit)
    assert done.returncode == 2
    assert "cannot write" in done.stderr
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs Linux's /proc")
def test_one_thread_means_one(tmp_path):
    source = write_video(tmp_path / "clip.mp4", [scene()] * 20)
    count = during_frame(5, "print(len(os.listdir('/proc/self/task')))")
    light = "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'"  # The hook imports numpy early.
    done = roadveil(
        "anonymize", source, "-o", tmp_path / "b.mp4", "--threads=1", before=light + count
    )
    assert done.stdout.splitlines()[0] == "1"


def test_no_telemetry_is_started(tmp_path, monkeypatch):
    """Left to itself, ONNX Runtime stores a device identifier and starts an uploader."""
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    done = roadveil("anonymize", write_picture(tmp_path / "a.jpg"), "-o", tmp_path / "b.jpg")
    assert done.returncode == 0
    assert not list(home.iterdir())
