import pytest
from turnlens.report.study import load_study

STUDY = """\
speakers: {adult: [Q], child: [A]}
norms: norms.csv
max_lag: 1
tasks:
  telling:
    positive: {told: yes}
    negative: {told: no}
"""


class Lab:
    """A study of twelve interviews of ten exchanges, half of them `told`, with three rated words."""

    def __init__(self, folder):
        self.directory = folder
        self.write_file("study.yml", STUDY)
        self.write_file("norms.csv", "word,valence\ncat,0.5\ndog,-0.25\ntoy,1\n")
        self.write_file(
            "sessions.csv",
            "session,told\n" + "".join(f"{n:03},{'yes' if n <= 6 else 'no'}\n" for n in range(1, 13)),
        )
        for number in range(1, 13):
            self.write_interview(f"{number:03}")

    def write_file(self, name, text):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_text(text, encoding="utf-8")

    def write_interview(self, session, exchanges=10, more=""):
        self.write_file(f"transcripts/{session}.txt", "Q: Which toy?\nA: cat and dog\n" * exchanges + more)

    def replace_text(self, name, old, new):
        text = (self.directory / name).read_text(encoding="utf-8")
        assert old in text
        self.write_file(name, text.replace(old, new, 1))

    def add_setting(self, line):
        self.replace_text("study.yml", "tasks:", f"{line}\ntasks:")

    @property
    def study(self):
        return load_study(self.directory)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "lab")
