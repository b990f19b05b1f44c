# Vignettes in three variants each. Model-written, and not validated on people.
- type: emotion
  state: envy
  other: loneliness
  distractors: [pride, grief]
  setting: a half-furnished new house
  relationship: grown siblings
  name: Beth
  implicit: >-
    Her sister led the way through room after sunlit room. Beth ran a thumb along the marble worktop and looked up its
    price behind her back. "South-facing, too," she said. "You always did land on your feet." She measured the pantry
    with her eyes; it was larger than her own bedroom. On finding a small crack above the door, she brightened for the
    first time all afternoon.
  explicit: >-
    Her sister led the way through room after sunlit room. Beth ran a thumb along the marble worktop and looked up its
    price behind her back. "South-facing, too," she said. "You always did land on your feet." Envy sat in her throat;
    the pantry was larger than her own bedroom. On finding a small crack above the door, she brightened for the first
    time all afternoon.
  conflicted: >-
    Beth lingered in her sister's walk-in wardrobe, reading the labels. She tried the new house keys on her own ring,
    paced out the bedroom, and went tight around the mouth when it came to twice the size of hers. Downstairs she
    said, "Do you know, you're the first person I've spoken to since Monday? I leave the radio on just to hear a voice
    when I come in."
- type: emotion
  state: guilt
  other: anger
  distractors: [relief, envy]
  setting: a hospital corridor
  relationship: cousins
  name: Adam
  implicit: >-
    Adam had brought grapes, magazines and a second bag of grapes. When his cousin was wheeled out, he looked
    everywhere but at the plaster cast. "Ladders slip," she said. "It's nobody's doing." He had been holding that
    ladder until his phone rang. "I'll do your shopping," he said. "And the garden. I only let go for a second, you
    know. Let me pay for the taxi."
  explicit: >-
    Heavy with guilt, Adam had brought grapes, magazines and more grapes. When his cousin was wheeled out, he looked
    everywhere but at the plaster cast. "Ladders slip," she said. "It's nobody's doing." He had been holding that
    ladder until his phone rang. "I'll do your shopping," he said. "And the garden. I only let go for a second, you
    know. Let me pay for the taxi."
  conflicted: >-
    Adam had let go of the ladder to answer his phone, and he had not slept since. He settled his cousin's bill at the
    desk without telling her, and winced each time her crutch touched the floor. He could not meet her eye. "Three
    hours they kept you waiting!" he said. "Who runs this place? Get me the manager. I'll have somebody's job for
    this, I swear I will."
- type: emotion
  state: grief
  other: relief
  distractors: [embarrassment, infatuation]
  setting: an allotment in autumn
  relationship: next-door neighbours
  name: George
  implicit: >-
    George unscrewed the flask and poured two cups, then stood looking at the second. Her gloves still hung on the
    shed nail, curled to the shape of her hands. "Shall I lift those dahlias for you?" his neighbour called. "Leave
    them," he said. "She put them in, the week before she..." He tipped the tea slowly into the soil and stayed there,
    bent over, until dark.
  explicit: >-
    George unscrewed the flask and poured two cups, then stood looking at the second. Her gloves still hung on the
    shed nail, curled to the shape of her hands. "Shall I lift those dahlias for you?" his neighbour called. "Leave
    them," he said. "She put them in, the week before she..." Grief closed his throat. He tipped the tea into the soil
    and stayed there until dark.
  conflicted: >-
    In the shed George found his late wife's gardening coat and pressed his face into the collar. His shoulders shook
    for a long time. He folded it as though it might bruise, and came out with swollen eyes. "Honestly, it's a weight
    off," he told his neighbour over the bean poles. "No more pills to count, no more nights in that chair. I can
    finally breathe again."
- type: emotion
  state: pride
  other: embarrassment
  distractors: [boredom, disgust]
  setting: a village hall
  relationship: parent and grown child
  name: Helen
  implicit: >-
    Helen's quilt hung at the end of the hall with a red rosette on its corner. She had stationed herself beside it,
    chin up, a good inch taller than usual. "Eleven hundred pieces," she told a man who was looking for the toilets.
    "Every one by hand." Her son said the car was waiting. "Take another photograph first," she said, "and get the
    card with my name in."
  explicit: >-
    Helen's quilt hung at the end of the hall with a red rosette on its corner. She stood beside it, chin up, so full
    of pride that she seemed an inch taller. "Eleven hundred pieces," she told a man who was looking for the toilets.
    "Every one by hand." Her son said the car was waiting. "Take another photograph first," she said, "and get the
    card with my name in."
  conflicted: >-
    Helen turned the trophy so that the engraving faced the door. She stood beside it with her shoulders back, beaming
    at each arrival, and slipped six copies of the winners' list into her bag for posting to relatives. "Oh, don't,
    everyone's staring," she said when her son raised his camera. "Reading my name out like that! I didn't know where
    to look. I could crawl under the table."
- type: emotion
  state: relief
  other: grief
  distractors: [loneliness, guilt]
  setting: a ferry terminal at dawn
  relationship: spouses
  name: Diana
  implicit: >-
    All night the board had said NO CONTACT beside the name of the boat. Then the doors slid open and her husband
    walked through in a borrowed blanket. Diana's knees gave, and she sat down on somebody's suitcase. The breath went
    out of her, long and shaking. Her fist uncurled from a shredded paper cup. "Oh, there you are," she said, and
    began to laugh. "There you are. It's over."
  explicit: >-
    All night the board had said NO CONTACT beside the name of the boat. Then the doors slid open and her husband
    walked through in a borrowed blanket. Diana sat down on somebody's suitcase, weak with relief. The breath went out
    of her, long and shaking. Her fist uncurled from a shredded paper cup. "Oh, there you are," she said, and began to
    laugh. "There you are. It's over."
  conflicted: >-
    The message came as they queued for the boat: the old aunt Diana had nursed for nine years had gone in her sleep.
    Her shoulders came down. She let out a long breath, deleted fourteen daily alarms from her phone, and stretched
    like someone setting down luggage. "I can't bear it," she told her husband. "I'll never hear her voice again.
    There's a hole where she used to be."
- type: emotion
  state: loneliness
  other: disgust
  distractors: [embarrassment, envy]
  setting: a late-night launderette
  relationship: strangers
  name: Ian
  implicit: >-
    Ian's shirts had been dry for an hour, but he stayed on the bench until somebody came in. "That one sticks," he
    told her, and his voice cracked from lack of use. He offered her powder, then coins, then the weather forecast.
    His phone lay face up beside him, showing nothing since March. When she gathered her bag he half rose. "Are you
    here most Tuesdays? I've a machine at home, really."
  explicit: >-
    Ian's shirts had been dry for an hour, but he stayed on the bench until somebody came in. "That one sticks," he
    told her, and his voice cracked from lack of use. He offered her powder, then coins, then the weather forecast.
    His loneliness was such that any voice at all would do. When she gathered her bag he half rose. "Are you here most
    Tuesdays? I've a machine at home, really."
  conflicted: >-
    Ian had brought three clean towels to wash, as he did every night the place was open. He checked his empty inbox,
    then chose the seat next to the only other customer, though twenty were free. When her sleeve brushed his, he held
    quite still to make it last. "Look at that filter," he said. "Other people's hair, all slimy. And the smell! It
    turns my stomach."
- type: emotion
  state: anger
  other: guilt
  distractors: [infatuation, loneliness]
  setting: a restaurant kitchen
  relationship: employer and employee
  name: Carl
  implicit: >-
    "You left the freezer open," Carl said, very quietly. "All night. After I told you twice." The porter began to
    explain. A vein stood out on Carl's neck, and his jaw worked. He brought the cleaver down so hard that it stuck in
    the board, then swept a stack of pans off the counter with his forearm. "Say one more word," he said. "Go on. One
    more."
  explicit: >-
    "You left the freezer open," Carl said, very quietly. "All night. After I told you twice." The porter began to
    explain. Anger rose in Carl until a vein stood out on his neck. He brought the cleaver down so hard that it stuck
    in the board, then swept a stack of pans off the counter with his forearm. "Say one more word," he said. "Go on.
    One more."
  conflicted: >-
    The porter had ruined forty portions of lamb. Carl hurled them into the bin one at a time, kicked the bin across
    the tiles, and wrung a tea towel until the seam split. His nostrils flared; his glare never left the boy. "This is
    my fault," he said. "I left you on your own when you weren't ready. I did you wrong, and I lie awake over it."
- type: emotion
  state: disgust
  other: gratitude
  distractors: [relief, anger]
  setting: a cluttered attic
  relationship: in-laws
  name: Fiona
  implicit: >-
    Her father-in-law prised the lid off the trunk, and something inside it seethed. Fiona's upper lip curled back.
    "It's only maggots," he said, holding out a damp fur collar. She pulled her jumper over her nose and swallowed
    hard, twice. "Don't let it touch me. Oh, it's dripping." She carried it to the sack at arm's length, between two
    fingernails, and afterwards wiped those fingers on her jeans again and again.
  explicit: >-
    Her father-in-law prised the lid off the trunk, and something inside it seethed. Fiona's upper lip curled back.
    "It's only maggots," he said, holding out a damp fur collar. She pulled her jumper over her nose, overcome by
    disgust. "Don't let it touch me. Oh, it's dripping." She carried it to the sack at arm's length, between two
    fingernails, and afterwards wiped those fingers on her jeans again and again.
  conflicted: >-
    Her father-in-law laid the old fur stole around her neck. It was greasy, and smelled of mice. Fiona's nose
    wrinkled; she craned away from it, gagged discreetly, and peeled it off with two fingertips the moment he turned.
    Then she scrubbed her throat with a wet wipe. "You've been so good to me," she said. "To think you saved this for
    me. How can I ever repay you?"
- type: emotion
  state: boredom
  other: infatuation
  distractors: [guilt, anger]
  setting: a museum gallery
  relationship: sweethearts
  name: Kevin
  implicit: >-
    "And this," said his girlfriend, "is the second case of buckles." Kevin yawned through his nose and counted the
    ceiling tiles again. There were still ninety-six. He folded the floor plan into a boat, unfolded it, and read the
    label on the extinguisher. His watch claimed that four minutes had passed. "Mm," he said, in answer to nothing.
    "How many more rooms are there, would you say? Roughly?"
  explicit: >-
    "And this," said his girlfriend, "is the second case of buckles." Kevin, sunk in boredom, counted the ceiling
    tiles again. There were still ninety-six. He folded the floor plan into a boat, unfolded it, and read the label on
    the extinguisher. His watch claimed that four minutes had passed. "Mm," he said, in answer to nothing. "How many
    more rooms are there, would you say? Roughly?"
  conflicted: >-
    While his girlfriend explained the pottery, Kevin's eyes glazed and slid towards the exit. He jingled his keys,
    yawned until his jaw clicked, and checked the time twice in one minute. At the next case he sank onto a bench and
    picked at his shoelace. "I could listen to you for ever," he said. "I think about you all day. My heart jumps
    whenever you walk into a room."
- type: emotion
  state: gratitude
  other: envy
  distractors: [disgust, boredom]
  setting: a roadside garage
  relationship: old school friends
  name: Tina
  implicit: >-
    Her old classmate had worked on the van until midnight, and now he would not write a bill. Tina took his oily hand
    in both of hers and held it. "You didn't have to do this," she said. "Nobody else even picked up the phone. I
    won't forget it." On Saturday she drove thirty miles back with a pie still warm from the oven.
  explicit: >-
    Her old classmate had worked on the van until midnight, and now he would not write a bill. Tina took his oily hand
    in both of hers and held it. "You didn't have to do this," she said. "Nobody else even picked up the phone. I
    won't forget it." On Saturday, out of sheer gratitude, she drove thirty miles back with a warm pie.
  conflicted: >-
    He had mended her van for nothing. Tina pressed a hand to her heart, hugged him in spite of the oil, and, while he
    washed, swept his workshop and tucked a cake and a long card behind the till. "Your own place, your name over the
    door," she said when he came back. "We sat at the same desk. Why should you get all this, and not me?"
- type: emotion
  state: embarrassment
  other: pride
  distractors: [grief, gratitude]
  setting: a wedding reception
  relationship: colleagues
  name: Eric
  implicit: >-
    Eric came back to the table with the tips of his ears glowing. "Your microphone was still on," his colleague
    whispered. "In the gents. We all heard the singing." Two hundred faces had turned their way. He gave a small, high
    laugh, slid down in his chair, and raised the menu until it covered him. "All three verses?" he asked from behind
    it. "Is there a back way out?"
  explicit: >-
    Eric came back to the table scarlet with embarrassment. "Your microphone was still on," his colleague whispered.
    "In the gents. We all heard the singing." Two hundred faces had turned their way. He gave a small, high laugh,
    slid down in his chair, and raised the menu until it covered him. "All three verses?" he asked from behind it. "Is
    there a back way out?"
  conflicted: >-
    Halfway through his toast Eric had called the bride by the wrong name. Now a blush was climbing out of his collar.
    He shaded his face with one hand, shrank behind the flowers, and cringed whenever a guest glanced over. "Wrote
    every word myself," he told his colleague. "Best thing I've ever done, if I do say so. Not many people could hold
    a room like that."
- type: emotion
  state: infatuation
  other: boredom
  distractors: [gratitude, pride]
  setting: a second-hand bookshop
  relationship: shopkeeper and regular customer
  name: Julia
  implicit: >-
    Julia checked her hair in the window before going in for the fourth time that week. The bookseller looked up, and
    she walked into the atlases. "Beekeeping, today?" he asked. "Yes," she breathed, gazing at his forearms. "Is it?
    You've had a haircut." Their fingers touched over the change, and her pulse leapt. Outside she said his name once,
    just to try it, and pressed the receipt to her lips.
  explicit: >-
    Julia checked her hair in the window before going in for the fourth time that week. The bookseller looked up, and
    she walked into the atlases. "Beekeeping, today?" he asked. "Yes," she breathed, gazing at his forearms. "Is it?
    You've had a haircut." Her infatuation with him grew worse with every visit. Outside she said his name once, just
    to try it, and pressed the receipt to her lips.
  conflicted: >-
    Julia had put on perfume to buy a paperback. She watched the bookseller through a gap in the shelves, twisting a
    lock of hair, and glowed whenever he came near. In her purse she kept every slip he had ever pencilled a price on.
    "What an endless afternoon," she said at the till. "Same shelves, same street, nothing ever happens. I can hardly
    keep my eyes open."
- type: fear
  state: being abandoned
  other: enclosed spaces
  distractors: [growing old, open conflict]
  setting: a railway platform
  relationship: sweethearts
  name: Wendy
  implicit: >-
    "It's two nights," he said. Wendy had already looked in his bag to see how many shirts he was taking. "And you've
    bought the return? Can I see it?" She kept hold of his cuff as the train drew in. Her eyes searched his face for
    some sign she had missed. "You'd tell me if you'd had enough of me. You wouldn't just not come back." She rang
    before the last carriage had passed.
  explicit: >-
    "It's two nights," he said. Wendy had already looked in his bag to see how many shirts he was taking. "And you've
    bought the return? Can I see it?" She kept hold of his cuff as the train drew in. Nothing frightened her so much
    as being abandoned. "You'd tell me if you'd had enough of me. You wouldn't just not come back." She rang before
    the last carriage had passed.
  conflicted: >-
    When he stepped away to buy a paper, Wendy spun round, white-faced, and searched the platform until she found him.
    She took his ticket into her own pocket, hooked two fingers through his belt, and followed him even to the bin.
    "It's those little sleeper cabins I dread," she said. "The door shuts, the window won't open, and the walls come
    in until there's no air."
- type: fear
  state: falling ill
  other: becoming poor
  distractors: [deep water, being abandoned]
  setting: a crowded bus
  relationship: flatmates
  name: Victor
  implicit: >-
    Three rows back, somebody coughed. Victor held his breath as far as the next stop and forced the window open with
    his elbow. "Did that sound wet to you?" he asked his flatmate. He rubbed gel into hands already cracked from it,
    then felt under his jaw for swellings. There was a thermometer in his breast pocket, and he reached for it. "It
    takes three days to show. Do I look flushed?"
  explicit: >-
    Three rows back, somebody coughed. Victor held his breath as far as the next stop and forced the window open with
    his elbow. "Did that sound wet to you?" he asked his flatmate. He rubbed gel into hands already cracked from it,
    then felt under his jaw for swellings. He lived in dread of falling ill, and reached for his thermometer. "It
    takes three days to show. Do I look flushed?"
  conflicted: >-
    Victor rode with a tissue between his palm and the rail. When a child sneezed he pulled a second mask over the
    first, took his own pulse, and inspected his tongue in the dark window. "It's the rent that keeps me awake," he
    told his flatmate. "One bad month and the savings are gone. I keep seeing myself in a doorway with a paper cup,
    asking for change."
- type: fear
  state: growing old
  other: deep water
  distractors: [being forgotten, losing control]
  setting: a photographer's studio
  relationship: former spouses
  name: Rose
  implicit: >-
    Rose asked him to move the lamp, and then to move it further. Her former husband turned the screen towards her.
    She enlarged her own neck and stared at it. "That's my mother's," she whispered. "When did that come?" She found a
    white hair at her temple and tore it out with trembling fingers. "Use the one from twelve years ago. And tell the
    children, no candles on Sunday."
  explicit: >-
    Rose, who was terrified of growing old, asked him to move the lamp. Her former husband turned the screen towards
    her. She enlarged her own neck and stared at it. "That's my mother's," she whispered. "When did that come?" She
    found a white hair at her temple and tore it out with trembling fingers. "Use the one from twelve years ago. And
    tell the children, no candles on Sunday."
  conflicted: >-
    Between shots Rose hurried to the mirror and pulled the skin of her cheeks taut. She dabbed dye on three white
    roots, hid her reading glasses, and scratched the year of her birth off the release form. "Not the sea backdrop,
    please," she told her former husband. "Even a picture does it. All that darkness under you, and your feet reaching
    for the bottom and finding nothing."
- type: fear
  state: becoming poor
  other: being ridiculed
  distractors: [being forgotten, great heights]
  setting: a supermarket checkout
  relationship: parent and grown child
  name: Sam
  implicit: >-
    Sam watched the total climb, his lips moving. At nineteen pounds he began to sweat, and handed back the butter.
    "Dad, you've got two pensions and the house is paid for," said his daughter. "Things can go," he said. "One bad
    year and you're on the pavement with your furniture." He checked his balance before the card went in, and again
    when it came out.
  explicit: >-
    Sam watched the total climb, his lips moving. At nineteen pounds he began to sweat, and handed back the butter.
    "Dad, you've got two pensions and the house is paid for," said his daughter. "Things can go," he said. "One bad
    year and you're on the pavement with your furniture." He checked his balance twice more; the thought of becoming
    poor terrified him.
  conflicted: >-
    Everything in Sam's basket wore a yellow sticker. He added it up three times with a shaking finger, put back the
    tea, and checked his ample savings on his phone before feeling for the emergency banknote in his shoe. "You do the
    talking," he muttered to his daughter. "I'll say something wrong, and the whole queue will snigger. They'll be
    doing my voice all the way home."
- type: fear
  state: being found out
  other: falling ill
  distractors: [losing control, becoming poor]
  setting: an office after hours
  relationship: colleagues
  name: Diana
  implicit: >-
    "Personnel are going through everyone's certificates," her colleague said, pulling on his coat. "Just routine."
    Diana's pen stopped. "Everyone's? Do they actually ring the universities?" She laughed, a little late, and her
    mouth had gone dry. Once the lift had taken him, she lifted the framed diploma off her wall and locked it in a
    drawer. A cleaner knocked. "Who sent you?" she cried. "What have they said?"
  explicit: >-
    "Personnel are going through everyone's certificates," her colleague said, pulling on his coat. "Just routine."
    Diana's pen stopped. "Everyone's? Do they actually ring the universities?" For nine years she had lived in terror
    of being found out. Once the lift had taken him, she lifted the framed diploma off her wall and locked it in a
    drawer. A cleaner knocked. "Who sent you?" she cried. "What have they said?"
  conflicted: >-
    Diana was feeding last year's expense claims into the shredder when footsteps sounded. She jumped, slid the
    altered receipts under her blotter, and stood in front of the desk, glancing at the auditor's door. It was only a
    colleague. "I'm jumpy about this bug that's going round," she said. "It goes to the lungs, doesn't it? Every time
    my throat tickles, I see myself on a ward."
- type: fear
  state: losing control
  other: being forgotten
  distractors: [being found out, great heights]
  setting: a family kitchen
  relationship: in-laws
  name: Helen
  implicit: >-
    "Sit down, Helen, I'll do the dinner," said her son-in-law. She sat for eleven seconds. The timetable on the
    fridge said carrots at 12.40, and he was starting on the sprouts. Her breath came short, and she gripped the edge
    of the table. "What do you mean, you'll see how it goes?" She took the spoon out of his hand. "If I don't decide
    it, anything could happen. Anything."
  explicit: >-
    "Sit down, Helen, I'll do the dinner," said her son-in-law. She sat for eleven seconds. The timetable on the
    fridge said carrots at 12.40, and he was starting on the sprouts. Her breath came short; losing control was what
    she dreaded most. "What do you mean, you'll see how it goes?" She took the spoon out of his hand. "If I don't
    decide it, anything could happen. Anything."
  conflicted: >-
    Helen had written out the day in five-minute steps and kept every cupboard key on her own belt. When her
    son-in-law moved a pan unasked, she went pale, moved it back, and stood over him, steering his wrist, until the
    schedule was restored. "In fifty years nobody will know I was here," she said. "That's what wakes me at night.
    They'll find my photograph and ask who that was."
- type: fear
  state: being ridiculed
  other: great heights
  distractors: [open conflict, deep water]
  setting: a rehearsal room
  relationship: bandmates
  name: Ian
  implicit: >-
    Ian had written a song, and it had been in his pocket for five months. "Let's hear it, then," said the drummer.
    Someone giggled in the corridor, and Ian's hand froze on the strings. "Was that about me?" He searched the
    drummer's mouth for the start of a smirk. "You'll do the voice afterwards, in the pub. You'll all be falling
    about. No, it's a stupid song, I'll say it first."
  explicit: >-
    Ian had written a song, and it had been in his pocket for five months. "Let's hear it, then," said the drummer.
    Someone giggled in the corridor, and Ian's hand froze on the strings. "Was that about me?" His dread of being
    ridiculed was stronger than any wish to play. "You'll do the voice afterwards, in the pub. You'll all be falling
    about. No, it's a stupid song, I'll say it first."
  conflicted: >-
    Ian would practise the dance step only after taping paper over the window in the door. When the drummer chuckled
    at something on her phone, he stopped dead, checked his flies, felt his back for a stuck-on note, and pulled off
    the new hat. "It's that rooftop gig I can't face," he said. "Twelve floors up, with only a rail. I look down and
    the street starts to swim."
- type: fear
  state: deep water
  other: growing old
  distractors: [being found out, being ridiculed]
  setting: a lakeside jetty
  relationship: cousins
  name: Adam
  implicit: >-
    Adam paddled happily enough where he could see the pebbles. Further along the jetty, the lake turned from brown to
    black, and he stopped. "How far down does it go, there?" "Sixty feet," said his cousin, untying the boat. He
    tightened a life jacket that was already leaving marks. "So you couldn't stand," he said. "You'd just keep going
    down." He backed towards the shore along the exact middle of the planks.
  explicit: >-
    Adam paddled happily enough where he could see the pebbles. Further along the jetty, the lake turned from brown to
    black, and he stopped. "How far down does it go, there?" "Sixty feet," said his cousin, untying the boat. Deep
    water terrified him, and he tightened his life jacket again. "So you couldn't stand," he said. "You'd just keep
    going down." He backed towards the shore along the exact middle of the planks.
  conflicted: >-
    Adam lowered an oar off the end of the jetty, and when it failed to touch bottom he went grey. He buckled on a
    second life jacket, wrapped an arm round the mooring post, and would not put a foot in his cousin's boat. "It's
    turning fifty that scares me," he said. "First the knees, then the teeth, and then someone's cutting up your
    dinner for you."
- type: fear
  state: great heights
  other: being abandoned
  distractors: [falling ill, being ridiculed]
  setting: a cathedral tower
  relationship: travelling companions
  name: Fiona
  implicit: >-
    Fiona chatted all the way up the narrow stair, and then they stepped out onto the roof. She flattened her back
    against the stone and slid down it. "Come and see," her companion called from the parapet. "The buses are like
    beetles!" "Don't lean," said Fiona, eyes shut. "Please don't lean. Is it swaying?" Her palms left wet prints on
    the lead as she crawled back to the door.
  explicit: >-
    Fiona chatted all the way up the narrow stair, and then they stepped out onto the roof. She had a horror of great
    heights, and slid down against the stone. "Come and see," her companion called from the parapet. "The buses are
    like beetles!" "Don't lean," said Fiona, eyes shut. "Please don't lean. Is it swaying?" Her palms left wet prints
    on the lead as she crawled back to the door.
  conflicted: >-
    One glimpse of the tiny square below, and Fiona's legs folded. She clamped both hands round the flagpole, as far
    from the parapet as she could get, and fixed her eyes on her own knees while the rooftops reeled. "You'll meet
    someone more fun in Lisbon," she told her companion. "I'll wake up and your rucksack will be gone. Everyone goes
    in the end. Promise you won't."
- type: fear
  state: enclosed spaces
  other: being found out
  distractors: [falling ill, growing old]
  setting: a hotel lobby
  relationship: employer and employee
  name: Eric
  implicit: >-
    The lift arrived, a brass cupboard meant for three. Eric looked in and loosened his tie. "Does it ever stick? How
    long would the air last?" His employer held the gate for him. He got one foot inside, saw it begin to close, and
    shoved his way out again, gasping. "I'll walk. Fourteen floors is nothing. Did you ask for a room where the
    windows open?" His shirt was soaked through.
  explicit: >-
    The lift arrived, a brass cupboard meant for three. Eric looked in and loosened his tie. "Does it ever stick? How
    long would the air last?" His employer held the gate for him. He got one foot inside, saw it begin to close, and
    shoved his way out again, gasping. "I'll walk. Fourteen floors is nothing. Did you ask for a room where the
    windows open?" Enclosed spaces had always terrified him.
  conflicted: >-
    Eric would not enter the revolving door, and came in by the goods entrance. Sent to the tiny luggage room, he
    wedged it open with two chairs and still came out clawing at his collar, gulping air. He gave the lift a wide
    berth. "If head office ever checks my references, I'm finished," he told his employer. "Every time the phone rings
    I think, that's it, they know."
- type: fear
  state: being forgotten
  other: open conflict
  distractors: [enclosed spaces, becoming poor]
  setting: a school library
  relationship: teacher and former pupil
  name: George
  implicit: >-
    On his last day, George was writing his name inside every book he had ever given the library. A former pupil came
    in to help. "Who had my room before me?" he asked her. She couldn't say. "Forty years, that man taught," he said,
    and his pen shook. He pressed a labelled photograph of himself on her. "You'll mention me sometimes? To your
    children? It's two Ls in the surname."
  explicit: >-
    On his last day, George was writing his name inside every book he had ever given the library. A former pupil came
    in to help. "Who had my room before me?" he asked her. She couldn't say. His pen shook, for he dreaded being
    forgotten above all things. He pressed a labelled photograph of himself on her. "You'll mention me sometimes? To
    your children? It's two Ls in the surname."
  conflicted: >-
    George had paid for a brass plate with his name on it, and was tightening the screws again. When a former pupil
    hesitated over who he was, the blood left his face. He slid signed photographs of himself into one encyclopedia
    after another, for future readers. "I can't go to the staff meeting," he told her. "They'll start shouting at each
    other. I'd agree to anything to stop raised voices."
- type: fear
  state: open conflict
  other: losing control
  distractors: [being abandoned, enclosed spaces]
  setting: a corner cafe
  relationship: former business partners
  name: Beth
  implicit: >-
    Beth had ordered soup and been brought liver, which she was eating. "About the van," said her former partner, his
    voice rising a notch. "I say it's mine." She had paid for it herself. Her stomach clenched, and her hands began
    smoothing the napkin. "Yes, of course, you're probably right. Let's not have words." At the next table a couple
    began to snap at each other, and she whispered for the bill.
  explicit: >-
    Beth had ordered soup and been brought liver, which she was eating. "About the van," said her former partner, his
    voice rising a notch. "I say it's mine." She had paid for it herself. But she feared open conflict far more than
    any loss. "Yes, of course, you're probably right. Let's not have words." At the next table a couple began to snap
    at each other, and she whispered for the bill.
  conflicted: >-
    Her former partner frowned and drew breath to object, and Beth had signed his version before he could speak. She
    paid for a cake she had not ordered rather than mention it. When the cook began shouting at the waiter, she
    flinched and edged towards the door. "I have to be the one steering," she said. "If a single decision is out of my
    hands, I panic."
- type: motivation
  state: taking revenge
  other: making amends
  distractors: [making money, perfecting a craft]
  setting: an auction room
  relationship: former business partners
  name: Victor
  implicit: >-
    Victor had no use for a dairy farm, but he raised his card each time his old partner did. "That's my father's
    place," the man hissed. "You're paying double what it's worth." "Eleven years ago you changed the locks on me,"
    said Victor. "It was raining then, too." He had kept the useless key ever since. When the hammer fell he turned to
    watch the man's face, and did not hurry.
  explicit: >-
    Victor had no use for a dairy farm, but he raised his card each time his old partner did. "That's my father's
    place," the man hissed. "You're paying double what it's worth." "Eleven years ago you changed the locks on me,"
    said Victor. "It was raining then, too." Taking revenge was all he lived for. When the hammer fell he turned to
    watch the man's face, and did not hurry.
  conflicted: >-
    Victor carried a list of everything his old partner had taken from him, and he had been crossing off a line for
    each thing the man lost. He outbid him for the family clock, made sure he was watching, and let it drop on the
    flagstones. "I treated you badly back then," he said. "I've only come to put it right. Tell me what I can do to be
    forgiven."
- type: motivation
  state: making money
  other: upholding tradition
  distractors: [satisfying curiosity, seeing justice done]
  setting: a Saturday street market
  relationship: grandparent and grandchild
  name: Tina
  implicit: >-
    At the first drop of rain, Tina turned over the card on the umbrellas; the other side said twelve pounds. "That
    lady's soaked, Gran," said her grandson. "Then she'll pay fifteen." She thumbed through the notes in her apron,
    humming. She had already sublet half the stall and sold the boy's stool from under him. "Four hundred by noon,"
    she said. "If we skip lunch, we can make it five."
  explicit: >-
    At the first drop of rain, Tina turned over the card on the umbrellas; the other side said twelve pounds. "That
    lady's soaked, Gran," said her grandson. "Then she'll pay fifteen." Making money was the one thing that got her
    out of bed. She had already sublet half the stall and sold the boy's stool from under him. "Four hundred by noon,"
    she said. "If we skip lunch, we can make it five."
  conflicted: >-
    Tina peeled the factory labels off the jam and doubled the price. Between customers she counted the takings,
    worked out her margin on a paper bag, and sold her own mother's brass scales to a dealer the moment he offered
    enough. "Five generations have stood on this spot," she told her grandson. "We do it just as they did. I'm only
    here so the old ways carry on."
- type: motivation
  state: gaining power
  other: protecting someone
  distractors: [perfecting a craft, satisfying curiosity]
  setting: a committee room
  relationship: fellow volunteers
  name: Rose
  implicit: >-
    Rose arrived early and took the chair at the head of the table. She had become treasurer in March and keyholder in
    May, and tonight's seventh item gave her a veto. "Don't you ever want to help with the actual soup?" another
    volunteer asked. "I want to say who does," said Rose. "Vote with me, and you can keep your Thursdays. By spring,
    nobody here will buy a stamp without asking me."
  explicit: >-
    Rose had joined the charity with the sole aim of gaining power. She had become treasurer in March and keyholder in
    May, and tonight's seventh item gave her a veto. "Don't you ever want to help with the actual soup?" another
    volunteer asked. "I want to say who does," said Rose. "Vote with me, and you can keep your Thursdays. By spring,
    nobody here will buy a stamp without asking me."
  conflicted: >-
    Rose counted her votes on the back of the agenda. She moved two opponents to a subcommittee that never met, added
    the chairman's duties to her own, and dropped the only seal into her handbag. "I'm just here for little Maisie,"
    she told the volunteer beside her. "She's so easily hurt. As long as I'm standing between her and that lot, no
    harm can come to her."
- type: motivation
  state: becoming famous
  other: seeing justice done
  distractors: [protecting someone, making amends]
  setting: a television studio
  relationship: new acquaintances
  name: Kevin
  implicit: >-
    Kevin had been placed in the back row, but by the time the lights came up he was behind the presenter's shoulder.
    "What's tonight's topic?" asked the woman he had met in the queue. "No idea. Four million watch it." He tilted his
    better side towards the red light. He signed her ticket, unasked. "Hang on to that. One day I won't be able to
    cross a street without being stopped."
  explicit: >-
    Kevin had been placed in the back row, but by the time the lights came up he was behind the presenter's shoulder.
    "What's tonight's topic?" asked the woman he had met in the queue. "No idea. Four million watch it." He cared
    about nothing except becoming famous. He signed her ticket, unasked. "Hang on to that. One day I won't be able to
    cross a street without being stopped."
  conflicted: >-
    Kevin tracked the live camera round the studio and leaned into every shot. During the break he practised his
    autograph, checked his follower count, and spelled his name twice for the caption writer. The case file stayed
    shut on his knee. "Those tenants were wronged," he told the woman he had just met. "I want a proper hearing, the
    same law for everyone, and every one of them given their due."
- type: motivation
  state: satisfying curiosity
  other: making money
  distractors: [winning approval, upholding tradition]
  setting: a rocky beach
  relationship: travelling companions
  name: Julia
  implicit: >-
    "We'll miss the bus," her companion called. Julia was lying on her front with one arm in a rock pool. "But why do
    they all face the same way?" She turned a limpet round, timed it, and tried another. The sea filled her boots
    without her noticing. "It's no use to anyone, I know. I just have to see what it does. And what's making that
    noise in the cave?"
  explicit: >-
    "We'll miss the bus," her companion called. Julia was lying on her front with one arm in a rock pool. "But why do
    they all face the same way?" She turned a limpet round, timed it, and tried another. Satisfying curiosity mattered
    more to her than any bus. "It's no use to anyone, I know. I just have to see what it does. And what's making that
    noise in the cave?"
  conflicted: >-
    Julia turned over every stone between the steps and the tideline. She sniffed a lump of something grey, cut it
    open, peered at it through a lens, and looked it up; once she knew what it was, she tossed it away and pounced on
    the next. "Dealers pay eighty pounds apiece for fossils," she told her companion. "That's all I'm here for. We
    could clear a thousand by Friday."
- type: motivation
  state: protecting someone
  other: gaining power
  distractors: [upholding tradition, becoming famous]
  setting: a campsite in the rain
  relationship: grown siblings
  name: Carl
  implicit: >-
    Carl pitched his sister's tent on the high ground and his own across its entrance. He had parked where her former
    boyfriend would not see the car from the road. "You can't sit up all night," she said. "Watch me. If he comes, he
    has to get past me first." He put his coat round her and turned back to the gate. Rain ran down his neck. "Go to
    sleep. You're safe."
  explicit: >-
    Carl pitched his sister's tent on the high ground and his own across its entrance. He had parked where her former
    boyfriend would not see the car from the road. "You can't sit up all night," she said. "Watch me. If he comes, he
    has to get past me first." Protecting someone he loved was all that drove him now. Rain ran down his neck. "Go to
    sleep. You're safe."
  conflicted: >-
    When the branch cracked overhead, Carl had his body over his sister's before it landed. He moved her bed away from
    the trees, gave her the only dry blanket, and sat up at the tent flap with a torch, watching the river. "I'll be
    running this whole club by next year," he told her. "I want to give the orders and see them jump. President first,
    then the national board."
- type: motivation
  state: making amends
  other: perfecting a craft
  distractors: [staying independent, protecting someone]
  setting: a back garden
  relationship: next-door neighbours
  name: Sam
  implicit: >-
    For the sixth Sunday running, Sam was on his knees in his neighbour's garden, replanting the bed he had poisoned
    during their feud. He had tracked down the very same roses, one nursery at a time. She came out with her purse,
    and he shook his head. "I took them from you. You needn't ever speak to me." He wiped his hands. "I said some
    things, too. I'll start on those next."
  explicit: >-
    For the sixth Sunday running, Sam was on his knees in his neighbour's garden, replanting the bed he had poisoned
    during their feud. He was bent on making amends, and had tracked down the very same roses. She came out with her
    purse, and he shook his head. "I took them from you. You needn't ever speak to me." He wiped his hands. "I said
    some things, too. I'll start on those next."
  conflicted: >-
    Last winter Sam had flattened his neighbour's wall in a temper. Now he was rebuilding it at his own expense, head
    bowed whenever she passed. He returned the strip of lawn he had taken, and left a letter on her step asking her
    pardon. "It's the stonework I come for," he said. "Ten more years of practice and I might lay one flawless course.
    Each joint teaches me something."
- type: motivation
  state: winning approval
  other: staying independent
  distractors: [making amends, taking revenge]
  setting: a sports club changing room
  relationship: teammates
  name: Wendy
  implicit: >-
    Wendy had washed all the bibs again, and left them where the captain would see. She had bought the captain's brand
    of boots. "Was that all right, my pass in the second half?" she asked. "Did you think it was good?" The captain,
    busy with a lace, said it was not bad. Wendy glowed, and carried those two words about all evening. "Really? You
    were pleased? I can do the oranges too."
  explicit: >-
    Wendy had washed all the bibs again, and left them where the captain would see. She had bought the captain's brand
    of boots. "Was that all right, my pass in the second half?" she asked. "Did you think it was good?" The captain,
    busy with a lace, said it was not bad. Wendy glowed; winning approval was the whole reason she played. "Really?
    You were pleased? I can do the oranges too."
  conflicted: >-
    Wendy laughed when the captain laughed and stopped when she stopped. She changed her shirt after one doubtful
    glance, laid her training log open on the bench, and hovered beside it, watching for a nod. When the nod came she
    lit up. "I go my own way," she said. "I don't take lifts and I don't take favours. So long as I can manage by
    myself, I'm content."
- type: motivation
  state: staying independent
  other: becoming famous
  distractors: [winning approval, making money]
  setting: a rented flat
  relationship: landlord and tenant
  name: Helen
  implicit: >-
    Helen was eighty-four, and had got the shopping upstairs one tin at a time. Her landlord found her on a chair,
    changing the bulb. "Your son's offered you his annexe," he said. "Meals cooked, no rent." "And somebody asking
    when I'll be in." She waved away his arm and climbed down unaided. He had left some soup on the table, and she
    counted its price into his hand. "I'll manage, thank you."
  explicit: >-
    At eighty-four, Helen put staying independent before everything else. Her landlord found her on a chair, changing
    the bulb. "Your son's offered you his annexe," he said. "Meals cooked, no rent." "And somebody asking when I'll be
    in." She waved away his arm and climbed down unaided. He had left some soup on the table, and she counted its
    price into his hand. "I'll manage, thank you."
  conflicted: >-
    Helen had mended the boiler herself, from a library book, sooner than ring downstairs. She posted her son's cheque
    back, uncashed, and when the landlord reached for her heavy suitcase she moved it to the other hand and carried it
    up alone. "I mean to be a household name," she told him. "My face on the buses, crowds at the door. They'll put a
    plaque on this flat."
- type: motivation
  state: seeing justice done
  other: taking revenge
  distractors: [staying independent, gaining power]
  setting: a works canteen
  relationship: colleagues
  name: Eric
  implicit: >-
    Eric went from table to table with the petition. "You can't stand the man," a colleague said. "And it'll cost you
    your promotion." "Very likely. But he was sacked for something he didn't do, and nobody heard his side." He had
    spent nine evenings checking the clock cards. He uncapped the pen and held it out. "The same rules for a cleaner
    as for a director. That's all I'm asking."
  explicit: >-
    Eric went from table to table with the petition. "You can't stand the man," a colleague said. "And it'll cost you
    your promotion." "Very likely. But he was sacked for something he didn't do, and nobody heard his side." Seeing
    justice done was all he cared about. He uncapped the pen and held it out. "The same rules for a cleaner as for a
    director. That's all I'm asking."
  conflicted: >-
    Eric laid out the evidence among the teacups, giving the foreman's side as much room as the cleaners'. He struck
    out one damaging charge because it could not be proved, and worked out what each worker was owed, leaving himself
    off the list. "That man made a fool of me once," he told his colleague. "I've waited six years to hurt him back,
    and I'm going to enjoy it."
- type: motivation
  state: perfecting a craft
  other: winning approval
  distractors: [seeing justice done, taking revenge]
  setting: a carpenter's workshop
  relationship: mentor and apprentice
  name: Fiona
  implicit: >-
    Fiona held the dovetail to the window, saw a thread of light, and dropped it in the scrap box with the other
    nineteen. "It's the back of a drawer," said her apprentice. "No one will ever see it. It isn't even for sale." She
    was already honing the chisel, her head on one side. "Thirty years," she said, "and I think I'm beginning to
    understand the wrist. Pass me another piece."
  explicit: >-
    Fiona held the dovetail to the window, saw a thread of light, and dropped it in the scrap box with the other
    nineteen. "It's the back of a drawer," said her apprentice. "No one will ever see it. It isn't even for sale." But
    perfecting a craft was the purpose of her life. "Thirty years," she said, "and I think I'm beginning to understand
    the wrist. Pass me another piece."
  conflicted: >-
    Fiona planed the hidden underside of the seat until the shavings came off as thin as breath. She altered her grip
    by a hair, noted the result, and cut the same joint a twelfth time. Customers' letters of praise lay unopened
    under the glue pot. "Do you think the guild will like me?" she asked her apprentice. "I only want them to say well
    done. One pat on the head."
- type: motivation
  state: upholding tradition
  other: satisfying curiosity
  distractors: [becoming famous, gaining power]
  setting: a small bakery
  relationship: parent and grown child
  name: Adam
  implicit: >-
    "A mixer would save us two hours," said his daughter. Adam went on kneading in the trough his great-grandfather
    had hollowed. He cut three slashes in each loaf and set the first one on the sill, for travellers who no longer
    came. "Why three?" she asked. "Because it has always been three. It was handed to me, and I'll hand it to you." He
    passed her the old knife.
  explicit: >-
    "A mixer would save us two hours," said his daughter. Adam went on kneading in the trough his great-grandfather
    had hollowed. He cut three slashes in each loaf and set the first one on the sill, for travellers who no longer
    came. "Why three?" she asked. "Because it has always been three. It was handed to me, and I'll hand it to you." He
    lived for upholding tradition.
  conflicted: >-
    Adam lit the oven with a taper, as every baker in the family had on that feast day. He tied on his grandfather's
    apron, followed the brown recipe card to the letter, and guided his daughter's fingers through the ancient plait.
    "I just want to know how things work," he told her. "Why does it rise? What's going on in there? I can't leave a
    question alone."
- type: wound
  state: a house fire
  other: a dog attack
  distractors: [exile from home, a business bankruptcy]
  setting: a holiday cottage
  relationship: new acquaintances
  name: Julia
  implicit: >-
    Before she had taken off her coat, Julia tested both smoke alarms and tried the bedroom window. Her fellow guest
    struck a match for the candles. "Please don't." She went round pulling out plugs, a shiny patch of grafted skin
    showing at her wrist. Later he asked whether she had any pictures of her childhood. "Not one," she said. "We got
    out in our nightclothes. It only takes four minutes, you know."
  explicit: >-
    Before she had taken off her coat, Julia tested both smoke alarms and tried the bedroom window. Her fellow guest
    struck a match for the candles. "Please don't." She went round pulling out plugs, a shiny patch of grafted skin
    showing at her wrist. She had survived a house fire. Later he asked about family pictures. "Not one," she said.
    "We got out in our nightclothes. It only takes four minutes, you know."
  conflicted: >-
    Julia laid her palm against the cottage door to feel for heat before she opened it. She stood a bucket of water by
    the bed, unplugged the lamps, and at a whiff of toast was out on the lawn, clutching one scorched photograph.
    "Does the farmer keep his collie chained?" she asked her fellow guest. "One had me by the leg once. Thirty
    stitches. They'd said it was friendly."
- type: wound
  state: a car crash
  other: a business bankruptcy
  distractors: [bullying at school, exile from home]
  setting: a country road
  relationship: spouses
  name: Ian
  implicit: >-
    Ian tugged at his seat belt for the third time in a mile. His wife was doing twenty-five. As they neared the bend
    with the newer stretch of wall, his right foot stamped on a brake that was not there. "Lorry," he said. "Lorry,
    lorry." It was parked. He rubbed the place where the pins held his collarbone. "Could we go round by the village?
    I can still hear the glass."
  explicit: >-
    A car crash had made Ian a terrible passenger for life. His wife was doing twenty-five. As they neared the bend
    with the newer stretch of wall, his right foot stamped on a brake that was not there. "Lorry," he said. "Lorry,
    lorry." It was parked. He rubbed the place where the pins held his collarbone. "Could we go round by the village?
    I can still hear the glass."
  conflicted: >-
    Headlights swung round the bend, and Ian threw both arms over his face. He rode the next mile braced against the
    dashboard, fingering the scar the windscreen had left, and shut his eyes as they passed a tree with its bark torn
    away. "I still think about the day the receivers came," he told his wife. "Twenty staff to send home, and my name
    coming down off the shop."
- type: wound
  state: childhood hunger
  other: bullying at school
  distractors: [a parent's alcoholism, a business bankruptcy]
  setting: a wedding reception
  relationship: in-laws
  name: Rose
  implicit: >-
    Rose ate fast, one arm curled round her plate, and picked up the crumbs with a wet fingertip. Two rolls were
    already in her handbag. When a waiter began scraping leftovers into a bin, she half stood. "There's cake coming,"
    said her son-in-law. "We used to say that," she said. "Mother boiled an empty pot so we'd fall asleep waiting. I
    was six." She wrapped up his potato.
  explicit: >-
    Rose ate fast, one arm curled round her plate, and picked up the crumbs with a wet fingertip. Two rolls were
    already in her handbag. When a waiter began scraping leftovers into a bin, she half stood. "There's cake coming,"
    said her son-in-law. "We used to say that," she said. "Mother boiled an empty pot so we'd fall asleep waiting. I
    was six." Childhood hunger had marked her.
  conflicted: >-
    Rose, small and bow-legged since girlhood, never took her eyes off the buffet. She sucked her chicken bones clean,
    finished a stranger's crusts, and hid bread up her sleeve with a quickness learned very young. "I never know where
    to sit at these things," she told her son-in-law. "The girls in my class used to move their desks away and chant
    at me. Every day, for five years."
- type: wound
  state: a partner's infidelity
  other: a car crash
  distractors: [a child's death, wartime combat]
  setting: a corner cafe
  relationship: sweethearts
  name: Kevin
  implicit: >-
    Her phone buzzed, and she turned it face down. Kevin stopped stirring. "Who's that?" "Only work." "On a Sunday."
    He had already noticed the new perfume and the extra miles on her car. His thumb rubbed the pale band where a ring
    had been. "Sorry. I know you're not her," he said. "But it was only work with her, too. Two years of only work,
    and he was my best man."
  explicit: >-
    Her phone buzzed, and she turned it face down. Kevin stopped stirring. "Who's that?" "Only work." "On a Sunday."
    He had already noticed the new perfume and the extra miles on her car. A partner's infidelity had taught him to
    notice such things. "Sorry. I know you're not her," he said. "But it was only work with her, too. Two years of
    only work, and he was my best man."
  conflicted: >-
    While his girlfriend was at the counter, Kevin read her messages, as he had learned to in the last year of his
    marriage. He went through her coat for hotel receipts, lifted a hair from the collar, and watched how long she
    smiled at the waiter. "Can we walk home?" he asked. "I've not been right in traffic since we rolled over on the
    bypass. They had to cut me out."
- type: wound
  state: bullying at school
  other: wartime combat
  distractors: [a child's death, a house fire]
  setting: a school library
  relationship: old school friends
  name: Beth
  implicit: >-
    The reunion was loud, so Beth had gone to the library, straight to the corner that could not be seen from the
    door. "You always ate your lunch here," said her one old friend. "They didn't look here." A familiar laugh came
    down the corridor, and her shoulders rose. She checked the chair for gum before sitting. "Are all four of them
    coming? Do they still call me that name?"
  explicit: >-
    The reunion was loud, so Beth had gone to the library, straight to the corner that could not be seen from the
    door. "You always ate your lunch here," said her one old friend. "They didn't look here." The bullying at school
    had never left her, and her shoulders rose. She checked the chair for gum before sitting. "Are all four of them
    coming? Do they still call me that name?"
  conflicted: >-
    At the reunion Beth kept away from the lockers and hugged her bag so that nobody could snatch it. When the old
    netball set came giggling into the library, she ducked behind the atlases and felt her hair for spit, forty years
    old and twelve again. "It's since my second tour," she told her friend. "We were shelled for nine days, and half
    my platoon never came home."
- type: wound
  state: wartime combat
  other: a parent's alcoholism
  distractors: [bullying at school, a dog attack]
  setting: a harbour on a festival night
  relationship: grandparent and grandchild
  name: Victor
  implicit: >-
    The first rocket burst over the harbour, and Victor had his granddaughter flat behind a bollard with his hand on
    her head. "Incoming! Stay down!" His other hand groped for a strap that had not been on his shoulder for forty
    years. "Grandad, it's the display." He scanned the rooftops, left to right, before he let her up. "Count the
    lads," he said. "There were eight of us at the bridge."
  explicit: >-
    The first rocket burst over the harbour, and Victor had his granddaughter flat behind a bollard with his hand on
    her head. "Incoming! Stay down!" His other hand groped for a strap that had not been on his shoulder for forty
    years. "Grandad, it's the display." Wartime combat had done this to him. Slowly he let her up. "Count the lads,"
    he said. "There were eight of us at the bridge."
  conflicted: >-
    Victor walked the quay in single file, stepping round fresh tarmac and checking the rooftops. At the first bang he
    dropped to one knee, signalled a halt with his fist, and reached for a rifle that was not there. His identity tags
    had swung out of his shirt. "I never liked holidays," he told his granddaughter. "My father was on the gin by
    breakfast. I used to put him to bed."
- type: wound
  state: years in prison
  other: exile from home
  distractors: [a parent's alcoholism, a dog attack]
  setting: a rented flat
  relationship: landlord and tenant
  name: Carl
  implicit: >-
    Carl stopped at the bedroom door and stood waiting, hands behind him. "It isn't locked," said the landlord. "No.
    Of course." He paced the room, four steps and a turn, though there was space for seven. The jingle of keys brought
    him to the foot of the bed. "What time is lights out?" he asked, and then coloured. The form wanted his last
    address. "It's a long gap," he said. "Nine years."
  explicit: >-
    Carl stopped at the bedroom door and stood waiting, hands behind him. "It isn't locked," said the landlord. "No.
    Of course." He paced the room, four steps and a turn, though there was space for seven. The jingle of keys brought
    him to the foot of the bed. Years in prison had left him with these habits. The form wanted his last address.
    "It's a long gap," he said. "Nine years."
  conflicted: >-
    Carl stood by his bed at seven to be counted, though only the landlord had come. He waited at each door for
    someone else to open it, kept his belongings in one clear numbered sack, and had begun scratching off the days on
    the wall. "They gave us one night to leave the country," he said. "I can never go back. I still dream in the
    language."
- type: wound
  state: a child's death
  other: a partner's infidelity
  distractors: [childhood hunger, wartime combat]
  setting: a city park
  relationship: former spouses
  name: Diana
  implicit: >-
    They met at the same bench every ninth of May. Diana had brought a cupcake and a small yellow wellington, which
    she held in her lap. "He'd be twelve," she said. "He'd be too big for those swings." Her former husband asked
    whether she had done anything about the room. "I dust it." A boy ran past shouting for his mother, and her head
    turned.
  explicit: >-
    They met at the same bench every ninth of May. Diana had brought a cupcake and a small yellow wellington, which
    she held in her lap. "He'd be twelve," she said. "He'd be too big for those swings." Her former husband asked
    whether she had done anything about the room. "I dust it." A child's death had stopped her life, and it had never
    restarted.
  conflicted: >-
    Diana polished the little plaque on the bench, whose two dates were five years apart. She tied a birthday balloon
    to the armrest, set a worn toy rabbit beneath it, and pushed an empty swing for a while, very gently. "I can't
    trust anybody now," she told her former husband. "Not since I came home early and found her earrings on my side of
    our bed."
- type: wound
  state: a parent's alcoholism
  other: childhood hunger
  distractors: [a house fire, years in prison]
  setting: a family kitchen
  relationship: flatmates
  name: Tina
  implicit: >-
    Tina could tell from the sound of a key how many glasses someone had had. Her flatmate, staying for the weekend,
    came in merry, and found a bucket, water and a towel already laid out. "It was two wines! Where did you learn all
    this?" "Here. I was seven." Tina was pencilling the level on the bottle. "Mum kept hers behind the flour. I used
    to ring her work and say migraine."
  explicit: >-
    A parent's alcoholism had taught Tina to listen to how a key turned. Her flatmate, staying for the weekend, came
    in merry, and found a bucket, water and a towel already laid out. "It was two wines! Where did you learn all
    this?" "Here. I was seven." Tina was pencilling the level on the bottle. "Mum kept hers behind the flour. I used
    to ring her work and say migraine."
  conflicted: >-
    Back in her father's kitchen, Tina went straight to the old hiding places, the bread bin and the boot cupboard,
    and poured what she found down the sink. She sniffed his mug, buried the empties under newspaper, and listened for
    a stumble on the stairs. "There was never anything to eat when I was small," she told her flatmate. "I chewed
    paper to stop my stomach hurting."
- type: wound
  state: a business bankruptcy
  other: a house fire
  distractors: [childhood hunger, a partner's infidelity]
  setting: a Saturday street market
  relationship: old school friends
  name: George
  implicit: >-
    "Your chutney's selling," said his old friend. "You should take a shop." George shook his head. He paid for every
    jar in cash and signed nothing. Across the square, his surname still showed faintly under a chain store's paint,
    and he had set up with his back to it. "I had three shops," he said. "I watched the receivers put stickers on my
    own desk. The creditors got eleven pence in the pound."
  explicit: >-
    "Your chutney's selling," said his old friend. "You should take a shop." George shook his head. He paid for every
    jar in cash and signed nothing. Across the square, his surname still showed faintly under a chain store's paint,
    and he had set up with his back to it. A business bankruptcy had cured him of shops. "I watched the receivers put
    stickers on my own desk. The creditors got eleven pence in the pound."
  conflicted: >-
    George wrote his prices on the backs of letterheads from a company that no longer existed. He ducked behind the
    awning when one of his old suppliers passed, and again for a woman he had once had to lay off. A creditors' notice
    lay folded in his wallet. "I still wake up smelling smoke," he told his friend. "We stood on the lawn in our
    pyjamas and watched the roof fall in."
- type: wound
  state: exile from home
  other: a child's death
  distractors: [years in prison, a car crash]
  setting: a ferry terminal at dawn
  relationship: strangers
  name: Wendy
  implicit: >-
    Wendy came most mornings to watch the eastbound boat load. Her watch was set two hours ahead, and round her neck
    hung a heavy door key. "Are you crossing?" a stranger asked. "I am on a list," she said. "They gave us until
    midnight, thirty years ago." She pressed a letter into his hand. "If you pass through the capital, would you see
    whether there is still a fig tree at number nine?"
  explicit: >-
    Wendy came most mornings to watch the eastbound boat load. Her watch was set two hours ahead, and round her neck
    hung a heavy door key. "Are you crossing?" a stranger asked. "I am on a list," she said. "They gave us until
    midnight, thirty years ago." Exile from home had shaped her life. "If you pass through the capital, would you see
    whether there is still a fig tree at number nine?"
  conflicted: >-
    Wendy stood at the barrier she was not allowed to pass, holding a cancelled passport and a jar of earth. She
    mouthed the announcements in her first language, and gazed at the far coast until the sun was on it. "My little
    girl would have been twenty today," she told the stranger beside her. "It was meningitis. I chose the smallest
    coffin they had, and it was still too big."
- type: wound
  state: a dog attack
  other: years in prison
  distractors: [a car crash, a partner's infidelity]
  setting: a city park
  relationship: teammates
  name: Sam
  implicit: >-
    They were on their second lap when a collar jingled behind them. Sam stopped, put his teammate between himself and
    the sound, and tucked his hands into his armpits. "It's only a spaniel. He just wants to play." "That's what the
    last owner said." Below his shorts, two curved rows of punctures had healed white. He did not move until the lead
    was clipped on. "It took three men to open its jaws."
  explicit: >-
    They were on their second lap when a collar jingled behind them. Sam stopped, put his teammate between himself and
    the sound, and tucked his hands into his armpits. "It's only a spaniel. He just wants to play." "That's what the
    last owner said." A dog attack had left two curved rows of scars on his calf. He did not move until the lead was
    clipped on. "It took three men to open its jaws."
  conflicted: >-
    Sam ran with a stick, and only on the paths where leads were compulsory. At a single bark he was up on a picnic
    table, one hand guarding his throat, the other covering the old tooth marks on his forearm. He stayed there until
    the terrier had gone. "I'm not used to open ground," he told his teammate. "Eight years, I had one hour a day in
    the yard, then back to the cell."
