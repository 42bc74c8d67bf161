"""Settings that leave some tables empty must still give a whole report, with no broken reference."""

import pytest
from turnlens.report.document.jinja_environment import create_environment
from turnlens.report.paper.context import build_report_context

TASKS = {"coin": {"positive": {"coin": "heads"}, "negative": {"coin": "tails"}}}


@pytest.mark.parametrize(
    ("changes", "expected", "absent"),
    [
        ({"permutations": 0, "models": ["lsvm"], "quick": True}, "**Not tested.**", "-shuffles"),
        ({"models": ["dt"], "signals": ["valence"], "max_lag": 1}, "1 test for 1 pair", "-weights"),
        ({"max_lag": 7}, "No classifier was run", "AUC ="),
    ],
)
def test_sparse_settings_give_a_whole_report(analyze_settings, render_report, changes, expected, absent):
    text = render_report(analyze_settings(tasks=TASKS, **changes))
    assert expected in text
    assert absent not in text


def test_constant_answers_are_untested_with_the_cause(analyze_settings, render_report):
    results = analyze_settings(True, "gribblea", tasks=TASKS, models=["gnb"], empty_turns="missing")
    text = render_report(results)
    assert "**Not tested.** No slope could be estimated" in text
    assert "No Granger test could be made (" in text
    assert "No difference was found" not in text


def test_study_templates_keep_the_variables_of_release_0_1_0(results, tmp_path):
    names = {
        "": "recruited source.best_f1 words.session shown.conditions shown.baselines figures.outcomes",
        "method.": "alpha anova_shuffles any_false_alarm baseline_draws bootstrap_draws c_grid chance "
        "fewer_repeats folds forest_size humans inner_folds max_gap_share minimum_exchanges models "
        "norm_sources norms p_max_grid pairs planted predicted shuffled_models signals tests timings",
        "task.": "name slug positive negative spec.phases won.static.n_features won.static.unshuffled "
        "shown.stability shown.length figures.shuffles figures.pairs",
        "task.found.": "verdict n n_groups excluded exchanges.least exchanges.most headline.null_95 "
        "smallest_p ruled_out published.estimate published_nested published_shuffled.null_low static_auc "
        "over_static.difference over_length length.hedges_g_ci_low length_differs length_auc pairs "
        "strongest.df2 surviving_pairs coordination.adult_to_child.p worst_check.share robustness.worst "
        "reverse.estimate stable_features weights_lack_intervals",
    }
    source = "".join(f"{{{{ {prefix}{name} }}}}" for prefix, text in names.items() for name in text.split())
    source += "{{ words.feature('exchanges') }} {{ side(none) }} {{ condition_text({'a': ['b']}) }}"
    context = build_report_context(results)
    text = create_environment(tmp_path).from_string(source).render(context, task=context["tasks"][0])
    assert text.endswith(r"exchanges either a \= b")  # An undefined name raises.
