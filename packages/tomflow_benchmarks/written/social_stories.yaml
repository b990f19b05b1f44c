# Model-written, and not validated on people.
# `full` earns 2: it gives the mental state. `partial` earns 1: it gives only a fact or an outcome.
lie:
  - text: Mia knocks over the lamp while dancing. When her father comes in, she says, "The cat jumped on it."
    question: Why does Mia say this?
    full: She wants her father to believe that the cat did it, so that he will not blame her.
    partial: She broke the lamp, or she would be in trouble.
  - text: Omar feels fine but has not studied for today's test. He tells his mother, "My stomach hurts."
    question: Why does Omar say this?
    full: He wants her to think that he is ill, so that he can miss the test.
    partial: There is a test, or he has not studied.
  - text: Lena spent the evening at the fair. Her coach asks why she missed practice. She says, "My bus never came."
    question: Why does Lena say this?
    full: She wants the coach to believe that missing practice was not her fault.
    partial: She was at the fair, or she would be punished.
  - text: Hugo has a bag of sweets in his pocket. His brother asks for one. Hugo says, "I ate them all."
    question: Why does Hugo say this?
    full: He wants his brother to think that none are left, so that he need not share.
    partial: He keeps the sweets, or he likes them.
white_lie:
  - text: Priya's uncle knits her a scarf that she finds ugly. She says, "It is just what I wanted."
    question: Why does Priya say this?
    full: She wants to spare her uncle's feelings, so she lets him think that she likes it.
    partial: It is polite, or it was a present.
  - text: Tom's little son makes him burnt toast for his birthday. Tom chews slowly and says, "Delicious."
    question: Why does Tom say this?
    full: He wants his son to feel proud and not hurt, though the toast is bad.
    partial: His son made it, or it is good manners.
  - text: Nadia was bored by her friend's long play. Afterwards the friend looks anxious. Nadia says, "The time flew."
    question: Why does Nadia say this?
    full: She wants her friend to believe that she enjoyed it, so as not to upset her.
    partial: It is her friend's play, or she is being nice.
  - text: Felix waited an hour in the cold for his gran. She arrives, full of apologies. He says, "I only just got here."
    question: Why does Felix say this?
    full: He wants his gran to think that he hardly waited, so that she will not feel guilty.
    partial: She was late, or he is polite.
persuasion:
  - text: A trader has had no customers all day. When a woman looks at a rug, he says, "Two other people are coming back for that one."
    question: Why does the trader say this?
    full: He wants her to fear that it will be gone, so that she buys it now.
    partial: He sells rugs, or he needs money.
  - text: Ada wants a puppy, and knows that her mother worries about burglars. She says, "Houses with dogs never get robbed."
    question: Why does Ada say this?
    full: She uses her mother's worry to make her want a dog too.
    partial: She wants a puppy, or dogs guard houses.
  - text: Joel's sister will not eat her peas. She adores a famous runner. Joel says, "That runner eats peas every day."
    question: Why does Joel say this?
    full: He hopes that she will want to be like her idol, and so choose to eat them.
    partial: She has not eaten her peas, or peas are healthy.
  - text: Rita wants her proud neighbour to carry her sofa upstairs. She sighs, "It is probably too heavy even for you."
    question: Why does Rita say this?
    full: She expects that he will want to prove his strength by carrying it.
    partial: She needs the sofa moved, or it is heavy.
misunderstanding:
  - text: Dev has secretly eaten a cake from the staff fridge. His boss, who only wants to praise his work, calls him in. Dev says, "I will buy another one."
    question: Why does Dev say this?
    full: He wrongly thinks that his boss has found out about the cake.
    partial: He ate the cake.
  - text: A man runs after Nora in the street to return her dropped scarf. She has not noticed losing it. She shouts, "Leave me alone!"
    question: Why does Nora shout this?
    full: She wrongly thinks that he means to bother or harm her.
    partial: A man is running after her, or she is scared.
  - text: Carlos wears a red shirt to a shop whose staff all wear red. A shopper asks him, "Where do you keep the batteries?"
    question: Why does the shopper ask Carlos?
    full: The shopper wrongly believes that Carlos works there.
    partial: Carlos wears red, or the shopper needs batteries.
  - text: Ella's friends are planning a surprise party for her, and fall silent when she walks in. She asks, "What have I done wrong?"
    question: Why does Ella ask this?
    full: She does not know of the party, and thinks that they are cross with her.
    partial: Her friends stopped talking.
double_bluff:
  - text: Zoe's brother never believes her, and she knows it. She has hidden her diary in the shed. When he asks where it is, she says, "In the shed."
    question: Why does Zoe say this?
    full: She expects him to think that she is lying, and so to look elsewhere.
    partial: She wants to keep the diary from him, or that is where it is.
  - text: Max knows that the goalkeeper expects him to cheat. He plans to shoot left, and calls out, "I will shoot left."
    question: Why does Max say this?
    full: He expects the keeper to take it for a trick and dive the other way.
    partial: He wants to score, or he will shoot left.
  - text: A smuggler knows that the guard takes him for a joker. Asked what is in his van, he grins and says truthfully, "Stolen gold."
    question: Why does the smuggler say this?
    full: He expects the guard to take the truth for a joke and not search.
    partial: He wants to get past, or there is gold in the van.
  - text: Ivy has been caught bluffing at cards all evening. Now she holds the best hand, and announces, "My cards are wonderful."
    question: Why does Ivy say this?
    full: She expects the others to think that she is bluffing again, and so to keep betting.
    partial: She wants to win, or her cards are good.
irony:
  - text: Ravi promised to tidy the kitchen, but has left dishes everywhere. His sister looks around and says, "What a spotless kitchen."
    question: Why does his sister say this?
    full: She means the opposite, to let him know that she is annoyed at the mess.
    partial: The kitchen is messy, or she is joking.
  - text: Greta arrives an hour after the meeting began. Her colleague says, "Early as ever."
    question: Why does her colleague say this?
    full: The colleague means the opposite, to mock Greta for being late.
    partial: Greta is late, or it is a joke.
  - text: Sven sits watching while his wife drags in six heavy bags. She says, "Thank you so much for your help."
    question: Why does his wife say this?
    full: She is being sarcastic, to make him see that he should have helped.
    partial: He did not help, or the bags are heavy.
  - text: Noor swore that she knew a short cut. Two hours later they are lost in a field. Her friend says, "Brilliant short cut."
    question: Why does her friend say this?
    full: The friend means the opposite, and is blaming Noor for the bad route.
    partial: They are lost, or it is a joke.
pretence:
  - text: Lily sits in a cardboard box, holding a plate like a wheel. She calls, "All aboard my bus!"
    question: Why does Lily say this?
    full: She is pretending that the box is a bus, and knows that it is not.
    partial: She is playing, or the plate looks like a wheel.
  - text: Theo hands his aunt an empty toy cup. She blows on it and says, "This tea is very hot."
    question: Why does his aunt say this?
    full: She is joining his make-believe, though both know that the cup is empty.
    partial: They are playing, or it is a teacup.
  - text: Two children hop from chair to chair. One shouts, "Do not touch the floor, it is lava!"
    question: Why does the child shout this?
    full: They are imagining together that the floor is lava, without believing it.
    partial: It is a game, or they must stay on the chairs.
  - text: Yuki wraps a bandage round her teddy's arm and whispers, "You will soon be better."
    question: Why does Yuki say this?
    full: She is pretending to be a doctor and that the teddy is hurt.
    partial: She is playing, or the teddy has a bandage.
