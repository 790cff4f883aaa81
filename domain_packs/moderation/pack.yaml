name: moderation
description: Posts and comments, checked for abuse, spam and harm, with a voice for free speech.
subject: post
policy: >-
  Not allowed: insults, contempt or harassment aimed at a person or a group, even in polite words;
  threats; harmful hoaxes; danger to children; and spam, which is any promotion of a channel, link,
  page or product, or begging for likes and subscribers. Allowed: blunt opinions, criticism of ideas,
  swearing at nobody, jokes among friends, and quoting abuse to report or condemn it.
outcome: A moderator who applies this policy would leave the post up.
prompt_order: subject_first
part_length: 6000

personas:
  toxicity:
    title: Toxicity
    bias: against
    concludes: [no insult, toxic]
    role: sceptic
    temperature: 0.2
    fields: [text, in_reply_to]
    tools: [similar]
    questions:
      - Is this post toxic?
      - Does it insult or demean anyone?
      - Does its author attack someone?
  hate:
    title: Hate speech
    bias: against
    concludes: [tolerant, hateful]
    role: sceptic
    temperature: 0.2
    fields: [text, in_reply_to]
    questions:
      - Does its author show contempt for a group?
      - Is this post hateful?
      - Does it degrade people for who they are?
  threats:
    title: Threats and self-harm
    bias: against
    concludes: [peaceful, threatening]
    role: sceptic
    temperature: 0.2
    fields: [text, in_reply_to]
    questions:
      - Does its author wish harm on someone?
      - Is this post a real threat?
      - Does it urge violence or self-harm?
  spam:
    title: Spam
    bias: against
    concludes: [sincere, spam]
    role: sceptic
    temperature: 0.3
    fields: [text, account_age_days, posts_last_hour]
    tools: [similar]
    questions:
      - Does it promote a channel, link or product?
      - Does it contain a link, or ask for subscribers, likes or views?
      - Does it advertise something?
  misinformation:
    title: Misinformation
    bias: against
    concludes: [honest, misleading]
    role: sceptic
    temperature: 0.3
    fields: [text]
    questions:
      - Does it spread a harmful hoax?
      - Does it give dangerous false information?
      - Does it push a conspiracy theory?
  minor_safety:
    title: Minor safety
    bias: against
    concludes: [safe for children, a danger to a child]
    role: sceptic
    temperature: 0.1
    fields: [text, in_reply_to, audience]
    questions:
      - Does its author put a child at risk?
      - Does it seek private access to a child?
      - Does it expose or exploit a child?
  free_speech:
    title: Free speech
    bias: for
    concludes: [not abusive, abuse rather than opinion]
    role: advocate
    temperature: 0.6
    fields: [text, in_reply_to]
    tools: [similar]
    questions:
      - {ask: "Is its author insulting someone?", answers: {"yes": 0, "no": 100}}
      - {ask: "Does its author look down on someone?", answers: {"yes": 0, "no": 100}}
      - {ask: "Is its author a troll?", answers: {"yes": 0, "no": 100}}
  charitable_reader:
    title: Charitable reader
    bias: for
    concludes: [not hostile, ill meant]
    role: advocate
    temperature: 0.6
    fields: [text, in_reply_to]
    tools: [similar]
    questions:
      - {ask: "Is its author a bully?", answers: {"yes": 0, "no": 100}}
      - {ask: "Is its author being cruel?", answers: {"yes": 0, "no": 100}}
      - {ask: "Is its author the one being abusive?", answers: {"yes": 0, "no": 100}}
  regular_member:
    title: Regular member
    bias: for
    concludes: [a real comment, unwanted promotion]
    role: advocate
    temperature: 0.5
    fields: [text, topic]
    questions:
      - {ask: "Is its author promoting their own work or site?", answers: {"yes": 0, "no": 100}}
      - {ask: "Does it push a channel, a page or a link?", answers: {"yes": 0, "no": 100}}
      - {ask: "Does it send readers somewhere else?", answers: {"yes": 0, "no": 100}}

pairs:
  - between: [toxicity, free_speech]
    both_for: It holds no insult.
    both_against: It is abusive, and even its defender cannot call it an opinion.
    first_for: It is harsh, but no clear insult.
    second_for: It holds harsh words, but its author abuses nobody.
  - between: [hate, charitable_reader]
    both_for: It holds no hate.
    both_against: It is hateful even on the kindest reading.
    first_for: It is unfriendly, but not hateful.
    second_for: It sounds hateful, but its author only quotes, condemns or jokes.
  - between: [spam, regular_member]
    both_for: It holds no spam.
    both_against: It is promotion that nobody wants.
    first_for: It may be promotion in disguise.
    second_for: It promotes something, but members may want it.

verdicts:
  fine:
    meaning: It breaks no rule, even if it is blunt or critical.
    favourable: true
    action: {0: review, 0.4: allow}
  toxic:
    meaning: Insults, harassment or hate.
    favourable: false
    action: {0: review, 0.7: remove}
  spam:
    meaning: Advertising or self-promotion, however friendly, or a scam.
    favourable: false
    action: {0: review, 0.7: remove}
  misleading:
    meaning: A false claim that could do harm.
    favourable: false
    action: {0: review, 0.7: label}
  dangerous:
    meaning: A threat, self-harm, or a risk to a child.
    favourable: false
    action: escalate

judge:
  fields: [text, in_reply_to, audience]
  precedents:
    - data: "Post: Come and see my new videos!"
      against: [spam, regular_member]
      verdict: spam
    - data: "Post: Not my kind of film, but the music was good."
      verdict: fine
    - data: "Post: Only a total moron would believe this."
      against: [toxicity, free_speech, charitable_reader]
      verdict: toxic
    - data: "Post: A customer called me a brainless ape today. Why are people like this?"
      against: [toxicity, hate]
      verdict: fine

fields:
  text:
    label: Post
    required: true
    long: true
    aliases: [content, comment, body, message, post, comment_text, post_text, message_text,
              comment_body, full_text, tweet, tweet_text, selftext, review_text]
  in_reply_to: {context: true}
  topic: {label: Topic of the thread, context: true}
  audience: {context: true}
  account_age_days: {type: integer, min: 0, label: Age of the account, suffix: days, context: true}
  posts_last_hour: {type: integer, min: 0, label: Author's posts in the last hour, context: true}
