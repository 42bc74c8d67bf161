import runpy
from pathlib import Path

PLAIN = Path(__file__).parents[2] / "benchmarks" / "plain_script.py"


def test_the_plain_statsmodels_and_scikit_learn_script_gives_our_numbers(rendered):
    script = runpy.run_path(str(PLAIN))
    agreement = script["compare_tables"](
        rendered.directory, script["compute_reference_tables"](rendered.directory)
    )
    assert (agreement["numbers"] > 0).all()
    assert agreement["differing"].sum() == 0, agreement.to_string()
