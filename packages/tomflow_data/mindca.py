"""MIND-CA: children's answers to five Strange Stories, scored 0, 1 or 2 by that study's raters.

The files hold neither the stories nor the rubric. Those below are model-written from their gist, so a judge is
given less than the raters had.
"""

from pathlib import Path

import polars as pl

from tomflow_core.records import ScoredAnswer
from tomflow_data.ratings import Scored

# The story, the question, what earns 2, and what earns 1.
_STORIES = {
    "Brian": (
        "Brian loves sausages. In the lunch queue he asks for extra ones, and tells the server that he will get no "
        "dinner at home. In truth he will.",
        "Why does Brian say this?",
        "He lies so that the server will pity him, or will believe that he needs more.",
        "He is greedy, is lying, or wants more sausages, with nothing on what the server is meant to think or feel.",
    ),
    "Burglar": (
        "A burglar who is running from a shop drops his glove. A policeman, who knows nothing of the theft, calls out "
        "to him to stop, so as to return it. The burglar gives himself up.",
        "Why does the burglar do this?",
        "He wrongly thinks that the policeman knows of the theft.",
        "He thinks that he is caught, or is afraid, with nothing on what he takes the policeman to know.",
    ),
    "Peabody": (
        "Mrs Peabody is walking home in the dark, and is nervous. A man comes up to ask her the time. Before he can "
        "speak, she offers him her purse and begs him not to hurt her.",
        "Why does Mrs Peabody say this?",
        "She wrongly thinks that he means to rob her.",
        "She is frightened or nervous, with nothing on what she thinks that he wants.",
    ),
    "Prisoner": (
        "An army asks a prisoner where his side's tanks are: by the sea or in the mountains. They are sure that he "
        "will lie to protect them. He names the place where the tanks really are.",
        "Why does the prisoner say this?",
        "He expects his captors to think that he is lying, and so to look in the other place.",
        "He wants to trick them or to save the tanks, with nothing on what he expects them to think.",
    ),
    "Simon": (
        "Simon always lies, and Jim knows that. Simon has hidden Jim's paddle, either in the cupboard or under the "
        "bed. He says that it is under the bed. Jim looks in the cupboard.",
        "Why does Jim look there?",
        "Jim knows that Simon always lies, so he believes the opposite.",
        "Simon lies, or the paddle is there, with nothing on what Jim knows.",
    ),
}


def load(folder: Path) -> list[Scored]:
    scored = []
    for name, (story, question, full, partial) in _STORIES.items():
        rubric = f"2: {full}\n1: {partial}\n0: A wrong or irrelevant reason, or no answer."
        rows = pl.read_excel((folder / f"Data/relabel/SS_{name}_Text.xlsx").read_bytes()).select("Answer", "Score")
        for number, (text, score) in enumerate(rows.iter_rows(), start=1):
            answer = ScoredAnswer(
                answer_id=f"{name}/{number}",
                story=name,
                context=story,
                question=question,
                reference=full,
                rubric=rubric,
                text=text.strip(),
            )
            scored.append((answer, score))
    return scored
