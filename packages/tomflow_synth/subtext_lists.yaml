# What vignettes are about. Model-written, and not validated on people.
# Each state maps to the beginnings of the words that would name it outright.
settings:
  - a ferry terminal at dawn
  - a half-furnished new house
  - a hospital corridor
  - an allotment in autumn
  - a village hall
  - a late-night launderette
  - a restaurant kitchen
  - a cluttered attic
  - a museum gallery
  - a roadside garage
  - a wedding reception
  - a second-hand bookshop
  - a railway platform
  - a crowded bus
  - a photographer's studio
  - a supermarket checkout
  - an office after hours
  - a family kitchen
  - a rehearsal room
  - a lakeside jetty
  - a cathedral tower
  - a hotel lobby
  - a school library
  - a corner cafe
  - an auction room
  - a Saturday street market
  - a committee room
  - a television studio
  - a rocky beach
  - a campsite in the rain
  - a back garden
  - a sports club changing room
  - a rented flat
  - a carpenter's workshop
  - a small bakery
  - a holiday cottage
  - a country road
  - a works canteen
  - a harbour on a festival night
  - a city park
relationships:
  - former business partners
  - grown siblings
  - old school friends
  - next-door neighbours
  - colleagues
  - cousins
  - spouses
  - flatmates
  - strangers
  - teammates
  - parent and grown child
  - teacher and former pupil
  - employer and employee
  - in-laws
  - former spouses
  - new acquaintances
  - landlord and tenant
  - fellow volunteers
  - bandmates
  - travelling companions
  - mentor and apprentice
  - shopkeeper and regular customer
  - sweethearts
  - grandparent and grandchild
states:
  emotion:
    envy: [envy, envie, envious, jealous, covet]
    guilt: [guilt, remorse, contrit]
    grief: [grief, griev, mourn, bereave, sorrow]
    pride: [pride, proud]
    relief: [relief, reliev]
    loneliness: [lonel, lonesome]
    anger: [anger, angry, angri, furious, fury, enrage, irate, wrath]
    disgust: [disgust, revuls, revolted, revolting, repuls]
    boredom: [bored, boring, tedium, tedious]
    gratitude: [gratitude, grateful, thankful]
    embarrassment: [embarrass, mortif, humiliat]
    infatuation: [infatuat, smitten, besotted, in love, lovesick]
  fear:
    being abandoned: [abandon, desertion, forsak, being left]
    falling ill: [falling ill, fall ill, being ill, illness, sickness, getting sick, disease, hypochondri]
    growing old: [growing old, grow old, getting old, old age, ageing, aging]
    becoming poor: [becoming poor, being poor, poverty, penniless, destitut]
    being found out: [found out, being exposed, exposure, unmask]
    losing control: [control]
    being ridiculed: [ridicule, ridiculing, mocked, mockery, mocking, laughed at, derision]
    deep water: [deep water, drown]
    great heights: [heights, vertigo, acrophobi]
    enclosed spaces: [enclosed, confined, claustrophobi, tight space, small space]
    being forgotten: [forgotten, oblivion, unremembered]
    open conflict: [conflict, confront, quarrel, argument]
  motivation:
    taking revenge: [reveng, vengeance, vengeful, aveng, retaliat, payback]
    making money: [money, wealth, greed, profit, riches]
    gaining power: [power, dominance, dominat]
    becoming famous: [famous, fame, celebrity, stardom, renown]
    satisfying curiosity: [curio, inquisitiv]
    protecting someone: [protect, safeguard, shielding]
    making amends: [amends, atone, atoning, redemption]
    winning approval: [approv, validation]
    staying independent: [independen, self-relian, self-sufficien, autonom]
    seeing justice done: [justice, injustice, fairness]
    perfecting a craft: [perfecting, perfection, craft, mastery]
    upholding tradition: [tradition, heritage]
  wound:
    a house fire: [fire, blaze, burned down, burnt down]
    a car crash: [crash, collision, accident]
    childhood hunger: [hunger, hungry, starv, famine]
    a partner's infidelity: [infidel, unfaithful, adulter, cheat, affair]
    bullying at school: [bully, bulli, picked on]
    wartime combat: [wartime, combat, warfare, battle]
    years in prison: [prison, imprison, jail, gaol, incarcerat]
    a child's death: [death, died, dead child, bereave]
    a parent's alcoholism: [alcoholi, drunk]
    a business bankruptcy: [bankrupt, insolven, went bust]
    exile from home: [exile, banish, refugee, deport]
    a dog attack: [attack, maul, bitten, savaged]
