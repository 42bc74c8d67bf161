"""Follow docs/planning.md: save each YAML block where the text says, and run each command."""

import re
import shlex
from pathlib import Path

import joblib
import pandas as pd
from turnlens.report.cli import main

PAGE = Path(__file__).parents[2] / "docs" / "planning.md"
BLOCK_PATTERN = re.compile(r"(?:`(\S+\.yml)`:\n\n)?```(yaml|sh|text)\n(.*?)```", re.DOTALL)


def test_the_page_leads_from_a_pilot_to_a_replicated_hypothesis(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, language, content in BLOCK_PATTERN.findall(PAGE.read_text(encoding="utf-8")):
        if language == "yaml":
            Path(name).parent.mkdir(exist_ok=True)
            with Path(name).open("a") as file:
                file.write(content)
        elif language == "sh":
            with joblib.parallel_config(n_jobs=1):
                assert main(shlex.split(content)[1:]) == 0, content
        else:
            assert " ".join(content.split()) in " ".join(capsys.readouterr().out.split())

    assert Path("main/_output/preregistration.docx").is_file()
    assert pd.read_csv("main/results/hypotheses.csv")["outcome"].tolist() == ["supported"]
    assert pd.read_csv("main/results/external_couplings.csv")["estimate"].item() < 0
    assert "auc" in set(pd.read_csv("main/results/external_validation.csv")["metric"])
