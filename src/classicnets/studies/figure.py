"""An experiment's figure: each seed beside the published value, and the curves that led there."""

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from classicnets.config.experiments import Experiment
from classicnets.inspection.views.canvas import GREY, INK, Canvas
from classicnets.studies.findings import Findings
from classicnets.studies.results import Results

# Okabe and Ito's, which most colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
WIDTH, HEIGHT, BELOW, LETTER = 9.0, 2.9, 0.45, 0.07
LOGARITHMIC_ABOVE = 8


def draw_results(experiment: Experiment, results: Results) -> Canvas:
    findings = Findings(experiment, results)
    height = max(HEIGHT, 0.25 * len(results.arms))
    subtitle = f"{experiment.source}; {findings.status}"
    canvas = Canvas(WIDTH, height + BELOW, experiment.title, subtitle)
    names = 0.15 + LETTER * max(map(len, results.arms))
    seeds = _axes(canvas, names, 4 - names, height, findings.measure)
    _draw_seeds(seeds, experiment, results)
    _draw_curves(_axes(canvas, 4.8, WIDTH - 4.8, height, "Epoch"), experiment, results)
    return canvas


def _axes(canvas: Canvas, x: float, width: float, height: float, across: str) -> Axes:
    axes = canvas.page.inset_axes((x, 0, width, height), transform=canvas.page.transData)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8.5, colors=INK)
    axes.set_xlabel(across, size=8.5)
    return axes


def _draw_seeds(axes: Axes, experiment: Experiment, results: Results) -> None:
    for row, (name, arm) in enumerate(results.arms.items()):
        colour = COLOURS[row % len(COLOURS)]
        axes.plot(arm.reached, [row] * len(arm.reached), "o", color=colour, alpha=0.6)
        if arm.mean is None:
            place = axes.get_yaxis_transform()
            axes.text(1, row, "not reached", transform=place, size=8, ha="right", va="bottom")
        else:
            axes.plot(arm.mean, row, "|", color=colour, markersize=16)
        if (published := experiment.arms[name].published) is not None:
            axes.plot(published, row, "D", color=INK, fillstyle="none")
    axes.plot([], "o", color=GREY, alpha=0.6, label="a seed")
    axes.plot([], "|", color=GREY, markersize=10, label="their mean")
    if any(experiment.arms[name].published is not None for name in results.arms):
        axes.plot([], "D", color=INK, fillstyle="none", label="published")
    axes.set_yticks(range(len(results.arms)), [*results.arms])
    axes.set_ylim(len(results.arms) - 0.5, -0.5 - 0.15 * len(results.arms))
    axes.margins(x=0.15)
    axes.grid(axis="y", color="#e6e8eb")
    axes.legend(loc="upper left", ncols=3, fontsize=8, frameon=False, columnspacing=0.8)


def _draw_curves(axes: Axes, experiment: Experiment, results: Results) -> None:
    """They are means over the seeds, in the arms' colours."""
    level, errors = experiment.training_error, []
    for row, arm in enumerate(results.arms.values()):
        curves = {"--": arm.training_curve, "-": arm.validation_curve}
        for style, (xs, ys) in ({"-": arm.training_curve} if level else curves).items():
            marker = "o" if len(xs) < 3 else ""
            axes.plot(xs, ys, style, color=COLOURS[row % len(COLOURS)], marker=marker, lw=1.3)
            errors += ys
    if level:
        axes.axhline(level, color=GREY, lw=0.8)
    else:
        axes.plot([], "--", color=GREY, label="training")
        if any(arm.validation_curve[0] for arm in results.arms.values()):
            axes.plot([], "-", color=GREY, label="validation")
        axes.legend(fontsize=8, frameon=False)
    if 0 < LOGARITHMIC_ABOVE * min(errors) < max(errors):
        axes.set_yscale("log")
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.set_xlim(left=0)
    axes.set_ylabel("Training error, %" if level else "Error, %", size=8.5)
