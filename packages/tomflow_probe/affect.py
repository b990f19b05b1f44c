"""Emotion words, valence and arousal in texts, by a lexicon."""

import polars as pl

_WORD = r"\p{L}+(?:'\p{L}+)?"


def affect(texts: pl.Series, lexicon: pl.DataFrame) -> pl.DataFrame:
    """A row for each text. Counts are per 100 words. A mean over no words is missing, and not neutral."""
    words = texts.str.to_lowercase().str.replace_all("\u2019", "'").str.extract_all(_WORD)
    table = pl.DataFrame({"word": words}).with_row_index("text")
    found = table.filter(pl.col("word").list.len() > 0).explode("word", empty_as_null=False)
    emotions, word = pl.col("emotions").fill_null([]), pl.col("word")
    names = sorted({name for each in lexicon["emotions"] for name in each})
    means = (
        found.join(lexicon, on="word", how="left", maintain_order="left")
        .group_by("text")
        .agg(
            (100 * (emotions.list.len() > 0).mean() if names else pl.lit(None, pl.Float64)).alias("emotion_words"),
            pl.col("valence", "arousal").mean(),
            (1 - word.n_unique() / word.len()).alias("repetition"),
            *((100 * emotions.list.contains(name).mean()).alias(f"words_of_{name}") for name in names),
        )
    )
    lengths = table.select("text", words=pl.col("word").list.len().cast(pl.Float64))
    return lengths.join(means, on="text", how="left", maintain_order="left").drop("text")
