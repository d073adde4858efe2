"""Draw the README's picture of accuracy against time on zh_en, from the raw results.

Usage: python benchmarks/picture.py
"""

from groups import BASELINES, IN_TWO_FORMS, TRANSLATED
from tables import ROOT, TIMED, run

from kgzoo.zoo.experiments.pictures import picture

KINDS = {False: ("structure only", "#2a6496"), True: ("translated names too", "#b5401f")}
LABEL_OFFSETS = {"concord-lite": (-26, 7), "rgcn": (-26, -3)}
"""In points. To their right, these would run into a neighbour."""

if __name__ == "__main__":
    baselines = (f"{model} --recipe fast" if model in IN_TWO_FORMS else model for model in BASELINES)
    models = [
        model for model in (*TIMED, *baselines) if "--extras" not in model and run(model).get("wall_seconds")
    ]
    with picture(ROOT / "docs" / "accuracy-time.png", 7, 4.6) as figure:
        axes = figure.subplots()
        for model in models:
            row, (kind, colour) = run(model), KINDS[TRANSLATED in model]
            point = row["wall_seconds"], row["hits@1"]
            axes.scatter(*point, color=colour, label=kind)
            offset = LABEL_OFFSETS.get(row["model"], (6, -3))
            axes.annotate(row["model"], point, xytext=offset, textcoords="offset points", fontsize=9)
        handles, labels = axes.get_legend_handles_labels()
        once = dict(zip(labels, handles, strict=True))
        axes.legend(once.values(), once, loc="upper right")
        axes.set(xlabel="Seconds for the whole command, on two CPU cores", ylabel="Hits@1 on zh_en", xlim=0)
        axes.spines[["top", "right"]].set_visible(False)
