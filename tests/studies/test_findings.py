import math
from dataclasses import replace
from pathlib import Path

import hypothesis
import hypothesis.strategies as st
import pytest
from scipy import stats

from classicnets.config.experiments import Arm, Effect, Experiment
from classicnets.studies.figure import draw_results
from classicnets.studies.findings import Findings
from classicnets.studies.measuring import epochs_to, last_epochs_error
from classicnets.studies.results import ArmResult, Results
from classicnets.studies.verdicts import compare

CURVE = [[1.0, 2.0], [50.0, 2.0]]
ARMS = {"a": Arm(published=1.5, goal=2), "b": Arm(goal=2)}
EXPERIMENT = Experiment("T", "C", "S", {}, ARMS, [Effect("a", "b", 3)])


def arm(*values):
    own = [str(values)]
    return ArmResult(own, [*range(len(values))], 0, [*values], 0, 1, 10, 20, 30, CURVE, [[], []])


def results(**arms):
    return Results(
        "e", [], [], "test", 100, 600, ["1 core of a CPU"], [], ["0.1"], "2000-01-01", arms
    )


def rows(*steps_and_errors):
    return [{"step": n, "epoch": n / 100, "accuracy": 1 - e / 100} for n, e in steps_and_errors]


def test_a_short_run_crosses_a_level_between_the_middles_of_two_quarters():
    log = rows((25, 80), (50, 40), (75, 20), (100, 30))
    assert epochs_to(25, log) == pytest.approx(0.375 + 0.25 * 15 / 20, abs=1e-3)
    assert (epochs_to(90, log), epochs_to(19, log)) == (0.125, None)


def test_a_level_within_the_first_quarter_epoch_is_found_in_finer_steps():
    log = rows(*((step, max(0, 100 - 10 * step)) for step in range(1, 101)))
    assert [epochs_to(level, log) for level in (60, 25)] == pytest.approx([0.04, 0.075], abs=0.01)


def test_a_dip_at_an_epochs_start_does_not_count():
    means = [60, 50, 40, 30, 20]
    halves = [
        (100 * n + 50 * (k + 1), m + 20 * k - 10) for n, m in enumerate(means) for k in (0, 1)
    ]
    assert epochs_to(25, rows(*halves)) == 4


def test_a_short_row_counts_for_its_few_steps():
    log = rows((100, 90), (199, 50), (200, 0))
    assert (epochs_to(25, log), last_epochs_error(log)) == (None, pytest.approx(49.5))


@hypothesis.settings(max_examples=20)
@hypothesis.given(*[st.lists(st.integers(1, 999), min_size=2, max_size=5, unique=True)] * 2)
def test_the_interval_is_welchs(first, second):
    hypothesis.assume(first != second)
    test = stats.ttest_ind(second, first, equal_var=False)
    low, high = test.confidence_interval()
    measured, verdict = compare(arm(*first), arm(*second), as_ratio=False)
    ends = [float(x) for x in measured.partition("(")[2][:-1].split(" to ")]
    assert ends == pytest.approx([low, high], abs=0.006)
    assert (verdict == "within the spread") == (test.pvalue > 0.05)
    assert (verdict == "the opposite") == (high < 0)


@pytest.mark.parametrize("better", [arm(10, 21, 32), arm(17)], ids=["ten crops", "an ensemble"])
def test_two_scorings_of_the_same_networks_are_paired(better):
    other = arm(20, 30, 40) if len(better.values) > 1 else arm(25, 26, 27)
    margin = 4.303 / math.sqrt(3)  # Student's t for two degrees of freedom
    expected = f"9.00 ({9 - margin:.2f} to {9 + margin:.2f})", "holds in direction"
    assert compare(replace(better, settings=other.settings), other, as_ratio=False) == expected


def test_too_little_evidence_gives_no_verdict():
    assert compare(arm(2), arm(12), as_ratio=True) == ("6.00", "too few seeds to say")
    assert compare(arm(1, 1), arm(2, 2), as_ratio=False) == ("1.00", "too few seeds to say")
    assert compare(replace(arm(1, 2), failed=1), arm(8, 9), as_ratio=False) == ("", "a run failed")
    assert compare(arm(2, 3), arm(9, None), as_ratio=True) == ("", "a run did not get there")


def test_the_tables_set_published_beside_measured():
    arms, effects = Findings(EXPERIMENT, results(a=arm(1, 2, 3), b=arm(9, 10, 11))).tables()
    assert arms[1:] == [
        ["a", "1.5", "2.00 ± 1.00", "2: met", "1.00", "3"],
        ["b", "-", "10.00 ± 1.00", "2: missed", "1.00", "3"],
    ]
    assert effects[1] == ["a beats b", "3", "8.00 (5.73 to 10.27)", "holds in direction"]


def test_what_was_changed_or_not_run_says_so():
    changed = replace(results(a=arm(1)), changes=["train.steps=2"])
    assert "Run only in part, changed by train.steps=2" in str(Findings(EXPERIMENT, changed))
    assert "Not run by us" in str(Findings(EXPERIMENT, None))


def test_a_users_words_stay_text():
    words = r"<script>x</script> ![a](b) $\nonsense$"
    experiment, measured = replace(EXPERIMENT, title=words, claim=words), results(a=arm(1, None))
    page = Findings(experiment, measured).page()
    assert ("<script" in page, "](" in page) == (False, False)
    draw_results(experiment, measured).save(Path("figure.png"))
    assert Path("figure.png").stat().st_size > 1000


def test_results_come_back_from_their_file():
    saved = results(a=arm(1e-7, None), b=arm(0.0, 0.0))
    saved.save(Path("e.json"))
    assert Results.read(Path("e.json")) == saved
    assert saved.arms["b"].deviation == 0
