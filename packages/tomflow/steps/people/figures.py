"""People's gains beside the models'."""

import polars as pl

from tomflow_report.drawing import Drawing, Mark, add_key, draw_marks, drawn, key_to, label_rows, panels, styled

_Estimate = tuple[float, float | None, float | None]


@styled
def beside_people(people: pl.DataFrame) -> Drawing:
    """A row of panels for each group's training, and a column for each test."""
    rows = people.filter(pl.col("minus").is_null())
    groups, tests = (rows[name].unique(maintain_order=True).to_list() for name in ("group", "benchmark"))
    entries = {group: {test: _entries(rows.filter(group=group, benchmark=test)) for test in tests} for group in groups}
    labels = {
        group: sorted(
            {key for test in own.values() for key in test},
            key=lambda key: (key[0], key[1].replace("DPO", "T")),
        )
        for group, own in entries.items()
    }
    height = 0.75 + 0.3 * max(map(len, labels.values()))
    figure, axes = panels(len(groups) * len(tests), height, share=False, margin=0.25, in_a_row=len(tests))
    for place, panel in enumerate(axes):
        group, test = groups[place // len(tests)], tests[place % len(tests)]
        label_rows(panel, [name for _, name in labels[group]])
        own = entries[group][test].items()
        draw_marks(panel, (Mark(labels[group].index(key), *estimate, 2 - key[0]) for key, estimate in own))
        panel.set(title=f"{group} training: {test}", xlabel="Change in score")
        panel.tick_params(labelleft=not place % len(tests))
        if place:
            panel.sharex(axes[0])
    kinds = sorted({kind for own in labels.values() for kind, _ in own})
    names = ("People", "The published model", "This study")
    add_key(figure, [key_to(2 - kind, names[kind]) for kind in kinds])
    return drawn(figure)


def _entries(rows: pl.DataFrame) -> dict[tuple[int, str], _Estimate]:
    """Estimates by their kind (people, the published model, ours) and their label."""
    entries: dict[tuple[int, str], _Estimate] = {}
    for row in rows.iter_rows(named=True):
        entries[0, "Children, published" if row["published"] else "Participants"] = (
            row["gain"],
            row["gain_ci_low"],
            row["gain_ci_high"],
        )
        if row["published_model"] is not None:
            entries[1, f"Published model, {row['stage'].upper()}"] = (row["published_model"], None, None)
        if row["condition"] and not row["withheld"]:
            entries[2, row["condition"]] = (row["change"], row["change_ci_low"], row["change_ci_high"])
    return {key: estimate for key, estimate in entries.items() if estimate[0] is not None}
