# Behaviours that would signal each state in a story. Model-written, and not validated on people.
emotion:
  envy:
    [stares at another's belongings, asks what it cost, belittles a friend's success, gives a backhanded compliment,
     compares their lots, forces a thin smile, hunts for a flaw, calls it mere luck, fingers what is not theirs,
     enjoys a rival's setback]
  guilt:
    [avoids the injured person's eyes, apologises again and again, brings too many gifts,
     offers to pay for everything, lies awake replaying it, winces at the damage, starts to confess,
     refuses to be thanked, does unasked favours, hangs their head]
  grief:
    [sets an extra place, keeps a room untouched, weeps over old clothes, breaks off mid-sentence, visits the grave,
     replays an old voice message, leaves meals uneaten, holds a keepsake close, stumbles over the past tense,
     stares at an empty chair]
  pride:
    [stands a little taller, lifts their chin, displays the prize, beams at the applause, tells everyone the result,
     poses for a photograph, puffs out their chest, frames the certificate, points out their own work,
     polishes the trophy]
  relief:
    [lets out a long breath, shoulders drop, sinks into a chair, laughs shakily, unclenches their fists,
     wipes their brow, knees go weak, says it is over, sleeps soundly at last, colour returns to their face]
  loneliness:
    [prolongs small talk, checks a silent phone, eats alone, leaves the radio on, talks to strangers,
     lingers after closing time, watches groups from afar, invents errands for company, sits close to other people,
     voice rusty from disuse]
  anger:
    [slams the door, clenches their jaw, raises their voice, bangs the table, glares without blinking, throws things,
     speaks through gritted teeth, balls their fists, storms out, nostrils flare]
  disgust:
    [wrinkles their nose, curls their lip, gags at the smell, holds it at arm's length,
     wipes their fingers repeatedly, covers nose and mouth, pushes the plate away, recoils from a touch, spits it out,
     picks it up with fingertips]
  boredom:
    [yawns widely, keeps checking the time, drums their fingers, doodles in the margin, counts the ceiling tiles,
     eyes glaze over, slumps in the seat, answers without listening, gazes towards the exit, fiddles with keys]
  gratitude:
    [clasps the helper's hand, writes a heartfelt card, brings a homemade gift, returns the favour,
     presses hand to heart, promises never to forget, hugs the helper, praises the helper to others,
     eyes well at a kindness, asks how to repay it]
  embarrassment:
    [blushes to the ears, hides their face, laughs awkwardly, shrinks in the seat, stammers an excuse,
     stares at the floor, looks for a way out, cringes at the retelling, changes the subject hastily,
     tugs at their collar]
  infatuation:
    [steals glances, finds excuses to visit, checks their hair first, treasures a trivial token,
     repeats a name softly, gets tongue-tied, thrills at a touch, rereads every message, gazes dreamily,
     laughs at every joke]
fear:
  being abandoned:
    [clings to a sleeve, begs for reassurance, rings again and again, panics at goodbyes, checks the packed bag,
     waits at the window, follows from room to room, asks when they will return, extracts promises to stay,
     frets over late replies]
  falling ill:
    [washes hands repeatedly, takes their own temperature, shrinks from a cough, looks up symptoms,
     feels for swollen glands, wears a mask, avoids door handles, checks their pulse, wipes every surface,
     refuses a handshake]
  growing old:
    [plucks out white hairs, studies wrinkles in the mirror, lies about their age, avoids birthdays,
     hides reading glasses, dyes their roots, stockpiles face creams, uses outdated photographs,
     dresses decades younger, bristles when offered a seat]
  becoming poor:
    [keeps checking the balance, hides emergency cash, puts items back, counts every coin, buys only reduced goods,
     sweats over bills, leaves the heating off, saves every receipt, never touches their savings,
     adds up the total twice]
  being found out:
    [shreds documents, jumps at a knock, hides papers hastily, rehearses a cover story,
     dodges questions about the past, deletes messages, asks who else knows, locks the drawer, pales at an audit,
     glances over their shoulder]
  losing control:
    [schedules every minute, refuses to delegate, redoes other people's work, panics when plans change,
     keeps all the keys, hovers over helpers, insists on driving, makes lists of lists, forbids surprises,
     dictates every detail]
  being ridiculed:
    [flinches at laughter, practises only in private, belittles their own work first, watches for smirks,
     declines to perform, checks their clothes for stains, keeps ideas to themselves, asks what is so funny,
     dresses to blend in, freezes before an audience]
  deep water:
    [stays in the shallows, tightens the life jacket, refuses to board a boat, asks where the bottom drops,
     grips the side of the pool, backs away from the shore, feels for the bottom, makes excuses not to swim,
     pales at dark waves, keeps to the jetty's middle]
  great heights:
    [will not look down, grips the railing, keeps back from the edge, freezes on a ladder, presses against the wall,
     crawls across the roof, asks for the ground floor, sways on the balcony, shuts their eyes on bridges,
     begs others not to lean]
  enclosed spaces:
    [avoids the lift, props doors open, claws at their collar, gasps for air indoors, sits beside the exit,
     throws windows open, refuses to enter tunnels, sweats in small rooms, asks whether the door sticks,
     bolts from the cellar]
  being forgotten:
    [inscribes their name everywhere, hands out their photograph, orders a plaque, asks to be remembered,
     writes their memoirs, tests whether people recall them, labels every gift, buries a time capsule,
     pales when not recognised, plans their own memorial]
  open conflict:
    [gives in at once, flinches at raised voices, never sends food back, agrees with both sides,
     leaves when tempers rise, apologises to keep the peace, swallows an objection, puts off hard conversations,
     smooths things over, leaves notes instead of talking]
motivation:
  taking revenge:
    [keeps a list of wrongs, bides their time, sabotages an old enemy, recalls the exact insult,
     watches the enemy suffer, lays a trap, keeps a token of betrayal, repays harm in kind, rejects an apology,
     tracks down the culprit]
  making money:
    [counts the takings, raises the price, haggles over pennies, works out the margin, sells family heirlooms,
     charges friends for favours, takes every extra shift, follows the share prices, asks what it pays,
     goes with the highest bidder]
  gaining power:
    [takes the head of the table, counts votes beforehand, sidelines opponents, trades favours for loyalty,
     rewrites the rules, collects titles and offices, gives orders, installs allies, demands the final say,
     gathers secrets as leverage]
  becoming famous:
    [edges into every shot, practises an autograph, counts their followers, courts reporters, spells out their name,
     attends every audition, stages publicity stunts, collects their press cuttings, rehearses interviews,
     hopes to be recognised]
  satisfying curiosity:
    [keeps asking why, takes things apart, peers into every corner, looks everything up, tries small experiments,
     follows a strange noise, opens the forbidden door, turns over stones, loses track of time exploring,
     examines it through a lens]
  protecting someone:
    [steps in front of them, keeps watch all night, walks them home, takes the blow instead, gives up their own coat,
     checks the route for danger, hides them from pursuers, pulls them from the kerb, warns off a threat,
     takes the blame for them]
  making amends:
    [repairs what they broke, returns what they took, asks for pardon, refuses any payment,
     writes a letter of apology, repays an old debt, admits the wrong publicly, seeks out those they hurt,
     accepts rebukes meekly, works to regain trust]
  winning approval:
    [fishes for compliments, watches for a nod, copies the leader's tastes, volunteers for every chore,
     glows at faint praise, changes opinion to match, asks if it was good, leaves work where it shows,
     laughs when the boss laughs, wilts at a frown]
  staying independent:
    [refuses all help, carries their own bags, returns the cheque, insists on paying their share,
     does their own repairs, declines to move in, waves away an arm, keeps a separate account, turns down a lift,
     says they will manage]
  seeing justice done:
    [gathers evidence, organises a petition, demands a fair hearing, speaks up for the wronged,
     reports a friend's wrongdoing, hears both sides, refuses a bribe, testifies despite the cost,
     applies one rule to all, appeals against the verdict]
  perfecting a craft:
    [discards nearly flawless work, practises one movement endlessly, finishes the hidden parts,
     hones their blades daily, studies the old masters, notes each small adjustment, starts over again,
     inspects work against the light, ignores praise and deadlines, refuses shortcuts]
  upholding tradition:
    [follows the old recipe, rejects modern methods, keeps every feast day, teaches the young the customs,
     wears inherited dress, repeats the ritual exactly, quotes their forebears, hands down an heirloom,
     sings the old songs, says it was always so]
wound:
  a house fire:
    [tests the smoke alarms, unplugs everything at night, refuses to light candles, feels doors for heat,
     checks the escape routes, bolts at a burning smell, hides grafted skin, owns no old photographs,
     keeps water by the bed, rechecks the stove]
  a car crash:
    [stamps on an imaginary brake, tugs at the seat belt, avoids one stretch of road, braces against the dashboard,
     flinches at screeching tyres, refuses to drive, begs the driver to slow, shrinks from oncoming headlights,
     rubs a stiff neck, goes silent at junctions]
  childhood hunger:
    [hoards food, guards their plate, eats very fast, pockets bread rolls, cannot bear wasted food,
     picks up every crumb, overstocks the pantry, finishes other people's leftovers, hides snacks in the bed,
     asks when the next meal is]
  a partner's infidelity:
    [checks a lover's phone, questions every late evening, searches pockets for receipts, sniffs for strange perfume,
     verifies alibis, distrusts business trips, stiffens at a buzzing phone, rubs a bare ring finger,
     comes home early unannounced, watches who gets a smile]
  bullying at school:
    [avoids class reunions, flinches at an old nickname, checks the chair before sitting, eats lunch in hiding,
     hugs their bag close, shrinks from former classmates, tenses near lockers, expects kindness to be a trick,
     hurries past playgrounds, dreads the picking of teams]
  wartime combat:
    [dives at loud bangs, scans the rooftops, reaches for a missing rifle, sits facing the door,
     shouts orders while asleep, steers round roadside rubbish, recites fallen comrades' names,
     freezes at helicopters, keeps medals shut away, wears old identity tags]
  years in prison:
    [waits for doors to open, paces a cell's length, asks permission for everything, stands to be counted,
     stiffens at jangling keys, wakes at roll-call time, dodges a gap in employment, owns one bag of belongings,
     marks off the days, fumbles with new technology]
  a child's death:
    [keeps the nursery unchanged, marks birthdays that never came, carries a tiny shoe, says how old they'd be,
     tends a small grave, turns at children's voices, falters when asked about children, keeps a worn toy,
     pushes an empty swing, avoids the school gates]
  a parent's alcoholism:
    [counts other people's drinks, marks the level on bottles, pours spirits down the sink, knows every hiding place,
     sniffs breath and mugs, listens for unsteady footsteps, never touches wine, expertly handles the tipsy,
     hides the empties, covers for others by habit]
  a business bankruptcy:
    [refuses all credit, avoids the old premises, dodges former suppliers, will not sign guarantees,
     reuses defunct letterheads, deals only in cash, leaves official envelopes unopened, cannot face former staff,
     turns down chances to expand, keeps the old shop sign]
  exile from home:
    [keeps a useless door key, follows news from the homeland, keeps clocks on another time, gazes across the border,
     treasures a cancelled passport, keeps a suitcase packed, murmurs in their first language, saves a jar of earth,
     sends letters through travellers, traces old streets on maps]
  a dog attack:
    [freezes at a bark, crosses the road from dogs, covers old tooth marks, asks whether it is chained,
     carries a stick on walks, tucks their hands away, rattles gates before entering, hides behind a companion,
     starts at a jingling collar, distrusts reassuring owners]
