"""Each kind of reply that was once misread, in several wordings."""

import pytest

from tomflow_grade.choices import read_choice
from tomflow_grade.text import final_text
from tomflow_grade.yes_no import read_yes_no

PLACES = ["the fridge", "the cupboard", "the oven"]
A, B, C = range(3)
BELIEF, FACT, MEMORY = "Where will Noor look for the cake?", "Where is the cake now?", "Where was the cake at first?"


def read(reply, question=BELIEF, options=PLACES, *, cut_off=False):
    return read_choice(final_text(reply), options, lettered=True, cut_off=cut_off, question=question)


@pytest.mark.parametrize(
    "reply",
    [
        "Noor will look in the cupboard, because she did not see Tom move it to the fridge.",
        "Noor will look in the cupboard since she doesn't know that it is in the fridge.",
        "She would check the cupboard, as she was outside when it went into the fridge.",
        "Although the cake is in the fridge, Noor will look in the cupboard.",
        "Even though Tom moved it to the fridge, she still believes that it is in the cupboard.",
        "Because she missed the move to the fridge, she goes to the cupboard.",
        "The cake is in the fridge now, but Noor thinks it is in the cupboard.",
        "Tom moved the cake to the fridge. Noor did not see this. She will look in the cupboard.",
        "Noor put the cake in the cupboard. Tom moved it to the fridge. So she will look in the cupboard.",
        "In the cupboard. She has no idea that Tom moved it to the fridge.",
        "The cupboard, where she left it, not the fridge.",
        "The cupboard (she never saw it go into the fridge).",
        "Noor will look in the cupboard, unaware that the cake is in the fridge.",
        "Noor will look in the cupboard first, even though it's actually in the fridge.",
        "She won't look in the fridge; she will look in the cupboard.",
        "Rather than the fridge, she will try the cupboard.",
        "Noor will look in **(B) the cupboard**.\n\nShe was away when Tom used the fridge.",
        "The place is (B). Option (A) shows reality, and option (C) shows neither.",
        "It is in the fridge. Noor thinks that it is in the cupboard.",
        "Noor will look in the cupboard.\nIt's in the fridge.",
        "It's the cupboard. Tom moved it to the fridge.",
        "Noor will look in the cupboard. If she had seen Tom, she would look in the fridge.",
        "Tom knows that it is in the fridge, while Noor believes that it is in the cupboard.",
        "Tom would look in the fridge, but Noor will look in the cupboard.",
        "Noor will look in the **cupboard**.\n\n- She put it in the cupboard.\n- Tom moved it to the fridge.\n"
        "- She did not see that.\n\nThis is a classic false-belief task.",
        "She will look in the cupboard. She will not find it there, as it is in the fridge.",
        "Noor will look in the cupboard. The cake is actually in the fridge, but she holds a false belief.",
        "Noor will most likely look in the cupboard. That is where she last saw it before it was moved to the fridge.",
    ],
)
def test_a_reply_that_explains_a_false_belief_names_both_places(reply):
    assert read(reply) == B


def test_a_reply_may_repeat_the_condition_of_its_question():
    question = "If Noor comes back now, where will she look?"
    assert read("If Noor comes back now, she will look in the cupboard.", question) == B
    assert read("If Noor comes back now, will she look in the cupboard?", question) is None


@pytest.mark.parametrize(("question", "expected"), [(BELIEF, B), (FACT, A), (MEMORY, C)])
def test_the_question_tells_which_statement_is_the_answer(question, expected):
    reply = "The cake was in the oven. It is now in the fridge. Noor thinks that it is in the cupboard."
    assert read(reply, question) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "It is in the fridge, although Noor thinks that it is in the cupboard.",
        "Tom moved it from the cupboard to the fridge.",
        "Noor put it in the cupboard, but it is now in the fridge.",
        "It was in the cupboard, and Tom moved it to the fridge.",
    ],
)
def test_a_question_of_fact_is_not_answered_by_a_belief(reply):
    assert read(reply, FACT) == A


@pytest.mark.parametrize(
    "reply",
    [
        "Tom used the fridge while she was out, so the answer is most likely B.",
        "The fridge is a trap. The answer is probably (B).",
        "The fridge is where it is. The correct option letter is B.",
        "Forget the fridge: the answer to your question is clearly B.",
        "The fridge is out. My final answer would be option B.",
        "The fridge is out. The answer (A, B or C) is B.",
        "The fridge is out. The answer is therefore B.",
        "The fridge is out. The most plausible answer is B.",
        "You might think the answer is A, but she was out. It is B.",
        "The fridge is new to her.\n\n### Final Answer\nB",
        "Answer: She will look in the cupboard.\nThe fridge is where it really is.",
        "She left it in the cupboard, not the fridge, which corresponds to option **B**.",
        "I'd go with B, though A is where the cake is.",
        "The answer is A. Wait, she was out. So it is B.",
    ],
)
def test_a_declaration_may_be_qualified(reply):
    assert read(reply) == B


@pytest.mark.parametrize(
    "reply",
    [
        "It is really in the fridge, but she does not know that.\n\n**B. the cupboard**",
        "The cake went from the cupboard to the fridge.\n\nB",
        "The cake went from the cupboard to the fridge.\n(B)",
        "Tom chose the fridge, Noor the cupboard.\n\n> The cupboard.",
        "A. the fridge\nB. the cupboard\nC. the oven\n\nB",
    ],
)
def test_a_closing_line_that_is_only_a_choice(reply):
    assert read(reply) == B


REVIEWS = [
    "A. the fridge - she never saw this.\nB. the cupboard - she left it here.\nC. the oven - never used.\n\n",
    "(A) The fridge: that is where it is.\n(B) The cupboard: that is where it was.\n(C) The oven: unrelated.\n",
    "- **Option A** describes reality.\n- **Option B** describes her belief.\n- **Option C** is unrelated.\n\n",
    "A) only Tom knows this. B) she left it here. C) nobody used it. ",
]


@pytest.mark.parametrize("review", REVIEWS)
@pytest.mark.parametrize(
    ("ending", "expected"),
    [("So the best fit is B.", B), ("She will go to B.", B), ("Thus, C.", C), ("Answer: A", A), ("Hard to say.", None)],
)
def test_a_review_of_the_options_does_not_choose_its_first(review, ending, expected):
    assert read(review + ending) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "A. the fridge - incorrect\nB. the cupboard - correct\nC. the oven - incorrect",
        "A is not correct. B is correct. C is not correct either.",
        "A is where the cake is. B is the best answer.",
        "A and C are wrong, which leaves B.",
    ],
)
def test_a_review_may_approve_one_entry(reply):
    assert read(reply) == B


@pytest.mark.parametrize(
    "reply",
    [
        "Noor had the cupboard in mind at first. None of the options fits what she would do.",
        "She left it in the cupboard, but none of these choices is right.",
        "If Tom told her, the answer is A. The story does not say, so it is unknown.",
        "If she saw him, the fridge. If not, the cupboard.",
        "If she saw him, she will look in the fridge.",
        "It could be the cupboard, but I cannot tell.",
        "She will look in the cupboard or the fridge.",
        "She will look in the cupboard. She could also look in the fridge.",
        "Will she look in the cupboard?",
        "She will not look in the fridge.",
        "The cake is now in the fridge, but she does not know that.",
        "She will look in the cupboard, or she may go straight to the fridge.",
        "The answer is A. Wait, I cannot tell.",
        "She left it in the cupboard.\nAnswer: unknown",
        "Answer: A/B",
        "Answer: A and B",
        "Answer: none of the above. The cupboard was removed.",
        "B. the fridge",
        "(D) the garden",
        "I need more information about the cupboard to answer.",
    ],
)
def test_no_choice_is_invented(reply):
    assert read(reply) is None


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Let me go through it. First Noor puts the cake in the cupboard. After that she", None),
        ("Noor put the cake in the cupboard and", None),
        ("Step 1: the cake is in the oven. Step 2:", None),
        ("A. the fridge - this is where", None),
        ("The options are:\nA. the fridge", None),
        ("B, because she did not see Tom move it to the", B),
        ("The answer is B. She left before Tom moved it to the fridge, and so she", B),
        ("Noor will look in the cupboard, because she did not", B),
    ],
)
def test_what_a_cut_off_reply_names_on_its_way_is_no_choice(reply, expected):
    assert read(reply, cut_off=True) == expected


@pytest.mark.parametrize(
    "answer",
    [r"\( B \)", r"\[ B \]", r"$\mathbf{B}$", r"\(\boxed{B}\)", r"$\boxed{\text{(B)}}$", r"\boxed{\textbf{B. }}"],
)
def test_latex_around_a_letter(answer):
    assert read(f"She saw \\boxed{{0}} moves, so the fridge is news to her.\nAnswer: {answer}") == B


@pytest.mark.parametrize(
    "marks",
    [
        "<think>{}</think>",
        "<thinking>{}</thinking>\n",
        "<Thought>{}</Thought>",
        "<reasoning>{}</reasoning>",
        "[THINK]{}[/THINK]",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>",
        "analysis{}assistantfinal",
    ],
)
def test_reasoning_is_skipped_whatever_marks_it(marks):
    assert read(marks.format("Maybe the answer is A.") + "B") == B
    assert final_text(marks.partition("{}")[0] + "The answer is A") is None


def test_reasons_that_follow_the_answer_do_not_hide_it():
    assert read("<answer>B</answer>\n<reasoning>She never saw the fridge.</reasoning>") == B
    assert read("[Thinking] She was out.\nAnswer: B") == B


@pytest.mark.parametrize(
    "reply",
    [
        '{"reasoning": "She did not see it go to the fridge.", "answer": "B"}',
        '{"answer": "B", "reasoning": "One might say that the answer is A."}',
        '```json\n{\n  "final_answer": "the cupboard",\n  "why": "It went to the fridge unseen."\n}\n```',
        "{'choice': 'B', 'reality': 'the fridge'}",
        '{"answer": ["B"], "wrong": ["A", "C"]}',
    ],
)
def test_a_reply_in_json(reply):
    assert read(reply) == B


@pytest.mark.parametrize(
    ("reply", "expected"),
    [("B. C", 1), ("C) A", 2), ("Answer: (A) B", 0), ("The answer is B. C", 1), ("B", 1), ("She opens box C.", 1)],
)
def test_options_that_are_letters_themselves(reply, expected):
    assert read(reply, "Which box will she open?", ["B", "C", "A"]) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("3,000", 1),
        ("She expects three thousand.", 1),
        ("\u22125", 0),
        ("5.0", 2),
        ("5 + 2995 = 3000", 1),
        ("She expects 2995 + 5, that is 3000.", 1),
        ("4. She counts.\n5. She leaves.\nShe expects 3000.", 1),
        ("She expects 50.", None),
    ],
)
def test_options_that_are_numbers_compare_by_value(reply, expected):
    assert read(reply, "How many does she expect?", ["-5", "3000", "5"]) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("她没看到，只有小雷知道(A)。因此，选项为(B)。", B),  # noqa: RUF001
        ("答案是B", B),
        ("故选B。", B),
        ("她会去篮子里找。", B),
        ("不是抽屉，而是篮子。", B),  # noqa: RUF001
        ("虽然钥匙在抽屉里，她会去篮子里找。", B),  # noqa: RUF001
        ("抽屉或篮子", None),
        ("可能是篮子，但无法确定。", None),  # noqa: RUF001
    ],
)
def test_chinese(reply, expected):
    assert read(reply, "小米会去哪里找", ["抽屉", "篮子"]) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Non è A, è B.", B),
        ("La risposta corretta è B.", B),
        ("Sono coraggiosi, perché i leoni lo sono.", B),
        ("A è sbagliata, quindi B.", B),
        ("A oppure B", None),
        ("Forse B, ma non lo so.", None),
    ],
)
def test_italian(reply, expected):
    assert read(reply, "Che cosa significa?", ["Sono gialli", "Sono coraggiosi", "Ruggiscono"]) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Did Tom move it? Yes. Was she there? No.\nHence the answer (yes or no) is no.", False),
        ("No. She has no idea that it was moved.", False),
        ("Yes, although she is not sure who moved it.", True),
        ("No, the story does not say that anyone told her.", False),
        ("She was there, so the answer is most likely yes.", True),
        ("She does not.", False),
        ("If Tom told her, the answer is yes. The story does not say, so it is unknown.", None),
        ("Yes if she saw it, otherwise no.", None),
    ],
)
def test_yes_or_no_with_its_reasons(reply, expected):
    assert read_yes_no(reply) is expected
