"""Implicature: a yes-or-no question gets a reply that says neither. What does the speaker mean?

A scalar reply uses a weaker word than the question did (no), or a stronger one (yes). An indirect reply gives a
reason. Each story is one question with both replies, so answers are balanced; the two splits share no question.
"""

import random
from functools import partial

from tomflow_core.records import Item
from tomflow_synth.splits import NAMES, Split, distinct_stories

# The question, a reply that means yes, and a reply that means no.
_SCALAR = [
    ("Did you eat most of the cookies?", "I ate all of them.", "I ate a few of them."),
    ("Did most of the guests come?", "All of them came.", "A few of them came."),
    ("Did you read most of the book?", "I read all of it.", "I read a little of it."),
    ("Have you paid most of the bills?", "I have paid every one.", "I have paid one or two."),
    ("Did most of the seeds grow?", "Every one grew.", "One or two grew."),
    ("Did you see most of the film?", "I saw all of it.", "I saw a little of it."),
    ("Do you often swim?", "I swim every day.", "I swim once in a while."),
    ("Is the bus usually late?", "It is always late.", "It is late now and then."),
    ("Do you often cook?", "I always cook.", "I cook now and then."),
    ("Was the concert good?", "It was wonderful.", "It was bearable."),
    ("Is the hotel nice?", "It is perfect.", "It is tolerable."),
    ("Was the essay good?", "It was excellent.", "It was passable."),
    ("Is the soup hot?", "It is boiling.", "It is lukewarm."),
    ("Is the lake cold?", "It is freezing.", "It is a little cool."),
    ("Is the new office big?", "It is enormous.", "It is just adequate."),
    ("Is rain likely?", "It is certain.", "It is just possible."),
    ("Are you likely to win?", "I am sure to.", "I have a small chance."),
    ("Do you like the painting?", "I love it.", "I can put up with it."),
    ("Did you fix the tap?", "I fixed it and the sink too.", "I tried to."),
    ("Did you finish the report?", "I finished it and sent it.", "I started it."),
    ("Did you climb the hill?", "I climbed it twice.", "I got halfway."),
    ("Did you run five miles?", "I ran ten.", "I ran two."),
    ("Have you washed the cups and the plates?", "I have washed everything.", "I have washed the cups."),
    ("Did you call Mum and Dad?", "I called the whole family.", "I called Mum."),
]
_INDIRECT = [
    ("Are you coming to the party?", "I have already bought a gift.", "I have to work late."),
    ("Would you like some cake?", "Cake is my favourite.", "I am on a diet."),
    ("Can you drive me home?", "My car is right outside.", "My car broke down."),
    ("Shall we go for a walk?", "Let me get my shoes.", "My foot hurts."),
    ("Did you pass the exam?", "We are celebrating tonight.", "I have to take it again."),
    ("Do you want some coffee?", "I could use a cup.", "It would keep me awake."),
    ("Can you lend me some money?", "How much do you need?", "I am broke."),
    ("Did you sleep well?", "I feel so fresh.", "The baby cried all night."),
    ("Will you join the choir?", "When do we start?", "I am a terrible singer."),
    ("Is the shop open?", "I just bought milk there.", "The door is locked."),
    ("Did your team win?", "We brought the cup home.", "Maybe next year."),
    ("Do you want to see a film?", "I will get the tickets.", "I am too tired."),
    ("Are you hungry?", "I could eat a horse.", "I just had lunch."),
    ("Can you help me move?", "Tell me when to come.", "I have a bad back."),
    ("Did you get the job?", "I start on Monday.", "They chose someone else."),
    ("Shall we eat outside?", "It is such a lovely day.", "It is about to rain."),
    ("Do you like dogs?", "I have three of them.", "I was bitten as a child."),
    ("Can I borrow your bike?", "Here is the key.", "I need it today."),
    ("Did you catch the train?", "I even found a seat.", "It left a minute early."),
    ("Will you dance with me?", "I was hoping you would ask.", "I have twisted my ankle."),
    ("Are you going to the beach?", "I have packed my towel.", "I burn too easily."),
    ("Did you enjoy the novel?", "I read it in one night.", "I gave up after ten pages."),
    ("Can you look after my cat?", "Bring her over.", "I am allergic."),
    ("Is your cold better?", "I went running today.", "I am still in bed."),
    ("Do you want more rice?", "Fill my plate.", "I am full."),
    ("Will you sell me the lamp?", "It is yours for ten pounds.", "It was my grandmother's."),
    ("Can we meet tomorrow?", "I am free all day.", "I will be out of town."),
    ("Did the plant survive?", "It has new leaves.", "I threw it out."),
    ("Do you play chess?", "I won the club prize.", "I never learned the rules."),
    ("Are you ready to leave?", "My coat is on.", "I still have to pack."),
    ("Did you find your keys?", "They were under the sofa.", "I am still looking."),
    ("Shall I open the window?", "Fresh air would be lovely.", "I am cold already."),
    ("Will you come camping?", "I will bring my tent.", "I hate sleeping outside."),
    ("Is the printer working?", "I just used it.", "Someone is coming to repair it."),
    ("Did you like the gift?", "I wear it every day.", "I took it back to the shop."),
    ("Can you come to dinner?", "I will bring the wine.", "I have other plans."),
]
_SITUATIONS = [("scalar", *row) for row in _SCALAR] + [("indirect", *row) for row in _INDIRECT]


def generate(stories: int, split: Split) -> list[Item]:
    return distinct_stories(f"implicature/{split}", stories, partial(_story, split))


def _story(split: Split, rng: random.Random, number: int) -> list[Item]:
    situations = list(enumerate(_SITUATIONS))[split == "test" :: 2]
    random.Random(split).shuffle(situations)
    situation, (kind, question, affirming, denying) = situations[number % len(situations)]
    asker, speaker = rng.sample(NAMES[split], 2)
    return [
        Item(
            item_id=f"{split}/{number}/{answer}",
            # Retellings of one question under other names are not independent.
            cluster=f"question{situation}",
            context=f'{asker} asks, "{question}" {speaker} says, "{reply}"',
            question=f"Does {speaker} mean yes or no?",
            options=["yes", "no"],
            answer=answer,
            foil=foil,
            tags={"kind": kind, "meaning": answer},
        )
        for reply, answer, foil in ((affirming, "yes", "no"), (denying, "no", "yes"))
    ]
