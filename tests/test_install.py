import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.full
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere_it_writes_a_report(source):
    """The fresh environment borrows this one's libraries, and has only its own copy of flare."""
    venv.create("env", with_pip=True)
    (packages,) = Path("env/lib").glob("python*/site-packages")
    (packages / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", ".", ROOT], check=True)
        (requirement,) = Path().glob("*.whl")
    subprocess.run(
        ["env/bin/pip", "install", "-q", "--ignore-installed", "--no-deps", requirement], check=True
    )
    environment = os.environ | {"FLARE_MODEL": "HuggingFaceTB/SmolLM2-135M-Instruct"}
    command = ["env/bin/flare", "write", "Marrowby", "--words", "25", "-o", "report.html"]
    subprocess.run(command, check=True, env=environment)
    page = Path("report.html").read_text("utf-8")
    assert "Aldermark" in page
    assert str(ROOT / "corpora") not in page
