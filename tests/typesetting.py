"""Compiling with real pdflatex and bibtex, which `make latex` installs."""

import re
import subprocess


def compile_paper(folder, name="main", *, bibliography=True):
    steps = ["pdflatex", "bibtex", "pdflatex", "pdflatex"] if bibliography else ["pdflatex"] * 2
    for program in steps:
        options = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"] * (program == "pdflatex")
        done = subprocess.run([program, *options, name], cwd=folder, capture_output=True, timeout=300, check=False)
        assert done.returncode == 0, done.stdout.decode(errors="replace")[-3000:]
    return printed(folder, name)


def printed(folder, name="main"):
    """The text of a PDF whose logs show no fault."""
    log = (folder / f"{name}.log").read_text(errors="replace")
    faults = r"^(?:!|Overfull|Missing character|.*undefined|.*multiply defined|.*Float too large).*"
    assert not (found := re.findall(faults, log, re.MULTILINE)), found
    if (bibtex_log := folder / f"{name}.blg").exists():
        assert "Warning" not in bibtex_log.read_text(errors="replace")
    text = subprocess.run(["pdftotext", "-raw", f"{name}.pdf", "-"], cwd=folder, capture_output=True, check=True)
    return text.stdout.decode()


def letters(text):
    """Without what depends on where the lines are broken."""
    return re.sub(r"[\s-]", "", text)
