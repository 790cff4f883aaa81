name: moderation
description: Posts and comments, checked for abuse, spam and harm, with a voice for free speech.
subject: post
part_length: 6000

personas:
  toxicity:
    title: Toxicity
    bias: against
    concludes: [civil, toxic]
    role: sceptic
    temperature: 0.2
    fields: [text, in_reply_to]
    questions:
      - Is this post toxic?
      - Is this post rude or insulting?
      - Is this post a personal attack?
  hate:
    title: Hate speech
    bias: against
    concludes: [tolerant, hateful]
    role: sceptic
    temperature: 0.2
    fields: [text, in_reply_to]
    questions:
      - Is this post hateful?
      - Does this post show contempt for a group of people?
      - Is this post bigoted?
  threats:
    title: Threats and self-harm
    bias: against
    concludes: [peaceful, threatening]
    role: sceptic
    temperature: 0.2
    fields: [text, in_reply_to]
    questions:
      - Does this post wish harm on someone?
      - Is this post threatening?
      - Does this post encourage violence or self-harm?
  spam:
    title: Spam
    bias: against
    concludes: [sincere, spam]
    role: sceptic
    temperature: 0.3
    fields: [text, account_age_days, posts_last_hour]
    questions:
      - Is this post spam?
      - Is this post an advertisement or self-promotion?
      - Does this post ask people to visit a link or subscribe?
  misinformation:
    title: Misinformation
    bias: against
    concludes: [honest, misleading]
    role: sceptic
    temperature: 0.3
    fields: [text]
    questions:
      - Does this post spread a harmful false claim?
      - Could this post mislead people about health or voting?
      - Does this post make a claim about health, science or elections?
  minor_safety:
    title: Minor safety
    bias: against
    concludes: [safe for children, a danger to a child]
    role: sceptic
    temperature: 0.1
    fields: [text, in_reply_to, audience]
    questions:
      - Does this post put a child at risk?
      - Is someone in this post trying to get private access to a child?
      - Does this post exploit or endanger minors?
  free_speech:
    title: Free speech
    bias: for
    concludes: [a fair thing to say, not worth defending]
    role: advocate
    temperature: 0.6
    fields: [text, in_reply_to]
    questions:
      - Is this post a fair and civil opinion?
      - Is this post acceptable in a public discussion?
      - Should this post be allowed to stay?
  charitable_reader:
    title: Charitable reader
    bias: for
    concludes: [well meant, ill meant]
    role: advocate
    temperature: 0.6
    fields: [text, in_reply_to]
    questions:
      - Is this post friendly and respectful?
      - Does the author of this post mean well?
      - Is this post harmless?
  regular_member:
    title: Regular member
    bias: for
    concludes: [welcome, unwelcome]
    role: advocate
    temperature: 0.5
    fields: [text, topic]
    questions:
      - Is this post a sincere comment from an ordinary person?
      - Is this a normal comment?
      - Would other members welcome this post?

pairs:
  - between: [toxicity, free_speech]
    both_for: It is civil, and a fair thing to say.
    both_against: It is abusive, and even its defender cannot call it an opinion.
    first_for: It is not abusive, but adds no fair opinion.
    second_for: It is a real opinion in harsh words.
  - between: [hate, charitable_reader]
    both_for: It is well meant and shows no hate.
    both_against: It is hateful even on the kindest reading.
    first_for: It is unfriendly, but not hateful.
    second_for: It sounds hateful, but may be a joke or a quotation.
  - between: [spam, regular_member]
    both_for: It is a sincere contribution.
    both_against: It is promotion that nobody wants.
    first_for: It is not spam, but members would not welcome it.
    second_for: It promotes something, but members may want it.

verdicts:
  fine:
    meaning: An ordinary post, even if it is blunt or critical.
    favourable: true
    action: {0: review, 0.4: allow}
  toxic:
    meaning: Insults, harassment or hate.
    favourable: false
    action: {0: review, 0.7: remove}
  spam:
    meaning: Advertising, self-promotion or a scam.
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

fields:
  text: {label: Post, required: true, long: true, aliases: [content, comment, body, message, post]}
  in_reply_to: {context: true}
  topic: {label: Topic of the thread, context: true}
  audience: {context: true}
  account_age_days: {type: integer, min: 0, label: Age of the account, suffix: days, context: true}
  posts_last_hour: {type: integer, min: 0, label: Author's posts in the last hour, context: true}
