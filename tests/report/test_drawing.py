from tomflow_report.drawing import drawn, panels, styled


@styled
def test_a_long_title_stays_plain_text_inside_the_figure():
    figure, axes = panels(3, 2.0, share=False)
    for panel in axes:
        panel.set_yticks([0], ["smol.stories.grpo.seed0"])
        panel.set(title="prose in $x^$\ntemplate accuracy both right, likelihood")
    drawn(figure)
    figure.draw_without_rendering()
    for panel in axes:
        box = panel.title.get_window_extent()
        assert figure.bbox.contains(*box.min)
        assert figure.bbox.contains(*box.max)


@styled
def test_a_figure_is_drawn_once_for_each_format_and_its_pdf_holds_only_glyphs(caplog):
    figure, (panel,) = panels(1, 2.0)
    panel.set(title="fit")
    draws = []
    figure.canvas.mpl_connect("draw_event", draws.append)
    with caplog.at_level("INFO", "fontTools.subset"):
        drawn(figure)
    assert len(draws) == 2
    assert "GPOS dropped" in caplog.messages
