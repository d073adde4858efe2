"""Draw the README's picture of accuracy against time on zh_en, from the raw results.

Usage: python benchmarks/picture.py
"""

from groups import BASELINES, TRANSLATED
from tables import ROOT, TIMED, run

from kgzoo.experiments.pictures import picture

KINDS = {False: ("structure only", "#2a6496"), True: ("translated names too", "#b5401f")}

if __name__ == "__main__":
    models = [model for model in (*TIMED, *BASELINES) if "--extras" not in model]
    with picture(ROOT / "docs" / "accuracy-time.png", 7, 4.6) as figure:
        axes = figure.subplots()
        for model in models:
            row, (kind, colour) = run(model), KINDS[TRANSLATED in model]
            point = row["wall_seconds"], row["hits@1"]
            axes.scatter(*point, color=colour, label=kind)
            axes.annotate(row["model"], point, xytext=(6, -3), textcoords="offset points", fontsize=9)
        handles, labels = axes.get_legend_handles_labels()
        once = dict(zip(labels, handles, strict=True))
        axes.legend(once.values(), once, loc="upper right")
        axes.set(xlabel="Seconds for the whole command, on two CPU cores", ylabel="Hits@1 on zh_en", xlim=0)
        axes.spines[["top", "right"]].set_visible(False)
