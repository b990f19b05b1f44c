# Model-written, and not validated on people.
# `full` earns 2: it gives the salient shared property. `partial` earns 1: it is related but vague.
physical:
  - text: The new goalkeeper is a giraffe.
    question: What does this mean?
    full: The goalkeeper is very tall.
    partial: The goalkeeper looks unusual, or is good at reaching the ball.
  - text: After the walk, Pia's hands were ice.
    question: What does this mean?
    full: Her hands were very cold.
    partial: Her hands were uncomfortable, or the weather was bad.
  - text: On the track, Malik is a cheetah.
    question: What does this mean?
    full: He runs very fast.
    partial: He is a good or sporty runner.
  - text: The baby's cheeks are peaches.
    question: What does this mean?
    full: The cheeks are soft, round and rosy.
    partial: The baby is pretty or sweet.
  - text: Our old mattress is a rock.
    question: What does this mean?
    full: The mattress is very hard.
    partial: The mattress is bad or uncomfortable.
  - text: At noon the classroom was an oven.
    question: What does this mean?
    full: The room was very hot.
    partial: The room was unpleasant to be in.
  - text: The removal man is an ox.
    question: What does this mean?
    full: He is very strong.
    partial: He is big, or good at his work.
  - text: Grandpa's snore is a chainsaw.
    question: What does this mean?
    full: His snoring is very loud and rough.
    partial: His snoring is annoying.
  - text: The gymnast is a rubber band.
    question: What does this mean?
    full: The gymnast is very flexible.
    partial: The gymnast moves well.
  - text: That suitcase is a feather.
    question: What does this mean?
    full: The suitcase is very light.
    partial: The suitcase is handy or small.
  - text: This morning the lake was a mirror.
    question: What does this mean?
    full: The water was smooth and still, and reflected things.
    partial: The lake was beautiful or clean.
  - text: In the mornings my brother is a snail.
    question: What does this mean?
    full: He moves very slowly.
    partial: He is tired or late.
mental:
  - text: When plans change, Dad is a volcano.
    question: What does this mean?
    full: He bursts into sudden anger.
    partial: He is loud, or he dislikes change.
  - text: In lessons, Amira is a sponge.
    question: What does this mean?
    full: She takes in and remembers knowledge easily.
    partial: She is a good pupil.
  - text: Once he has decided, Boris is a mule.
    question: What does this mean?
    full: He is stubborn and will not change his mind.
    partial: He is difficult or strong.
  - text: With a secret, Hana is a safe.
    question: What does this mean?
    full: She can be trusted never to tell.
    partial: She is a good friend, or she is quiet.
  - text: In an argument, Luca is a weather vane.
    question: What does this mean?
    full: He keeps changing his opinion to follow others.
    partial: He is bad at arguing.
  - text: When I was sad, my aunt was a lighthouse.
    question: What does this mean?
    full: She gave me hope and guidance.
    partial: She was nice, or she was there.
  - text: Among strangers, Edie is a clam.
    question: What does this mean?
    full: She is shy and keeps her thoughts to herself.
    partial: She is quiet, or dislikes strangers.
  - text: In business, Mr Cole is a fox.
    question: What does this mean?
    full: He is cunning and outwits others.
    partial: He is successful.
  - text: Grandad's memory is a sieve.
    question: What does this mean?
    full: He forgets things easily.
    partial: He is old, or something is wrong with him.
  - text: To his friends, Jonas is an open book.
    question: What does this mean?
    full: His thoughts and feelings are easy to know.
    partial: He is friendly or talks a lot.
  - text: Before the exam, Tara's mind was a beehive.
    question: What does this mean?
    full: She had many restless, worried thoughts.
    partial: She was busy, or had much to study.
  - text: When people beg for help, the landlord is a stone.
    question: What does this mean?
    full: He feels no pity.
    partial: He does nothing, or he is unpleasant.
