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
    examples:
      - {side: for, data: "Post: Great video, the second song is my favourite."}
      - {side: against, data: "Post: Shut up, you brainless clown."}
      - {side: against, data: "Post: These people are a disgrace, every last one of them."}
      - {side: for, data: "Post: I disagree with the new tax. It will hurt small shops."}
      - {side: against, data: "Post: what a pathetic liar, she should be ashamed"}
      - {side: for, data: "Post: damn that ending made me cry lol"}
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
    examples:
      - {side: for, data: "Post: So proud of everyone who marched today."}
      - {side: against, data: "Post: Foreigners are parasites and should be kept out."}
      - {side: for, data: "Post: The government has handled this badly."}
      - {side: against, data: "Post: Anyone who votes for that party is a brainwashed sheep."}
      - {side: against, data: "Post: Women like her are all the same, useless."}
      - {side: for, data: "Post: check out my new song"}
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
    examples:
      - {side: for, data: "Post: That referee was terrible today."}
      - {side: against, data: "Post: I hope someone beats him up. He deserves to suffer."}
      - {side: against, data: "Post: I know where you live. Watch your back."}
      - {side: for, data: "Post: This song kills me every time, so good."}
      - {side: for, data: "Post: So sad. Praying for the victims."}
      - {side: against, data: "Post: Do us all a favour and die."}
  spam:
    title: Spam
    bias: against
    concludes: [sincere, spam]
    role: sceptic
    temperature: 0.3
    fields: [text, account_age_days, posts_last_hour]
    questions:
      - Comment or link request?
      - Is this a comment or a link request?
      - Is it a link request, or only a comment?
    answers: {comment: 100, link: 0}
    examples:
      - {side: for, data: "Post: I love this song, who is still listening?"}
      - {side: against, data: "Post: Hey guys, please check out my channel and subscribe!"}
      - {side: for, data: "Post: This senator is a corrupt idiot and a liar."}
      - {side: against, data: "Post: www.cheap-watches.example/deal"}
      - {side: for, data: "Post: Try a little vinegar, it gets the stain right out."}
      - {side: against, data: "Post: I am a young singer, it would mean a lot if you listened to my covers"}
      - {side: for, data: "Post: Just bought the new iPhone and the battery is already dead."}
      - {side: for, data: "Post: wow, a billion views! this video is so funny"}
      - {side: against, data: "Post: Follow me on Twitter @jay_beats"}
      - {side: against, data: "Post: Check out this video:"}
      - {side: for, data: "Post: you people are all stupid trash"}
      - {side: for, data: "Post: My dad used to take us there every summer."}
      - {side: for, data: "Post: came here to check the views lol"}
      - {side: against, data: "Post: Earn $500 a day from home, just search for CashNow"}
      - {side: for, data: "Post: Netflix has really gone downhill"}
      - {side: against, data: "Post: Visit my blog for free gift cards"}
      - {side: for, data: "Post: hi"}
      - {side: against, data: "Post: like this comment and sub to me pls"}
  misinformation:
    title: Misinformation
    bias: against
    concludes: [honest, misleading]
    role: sceptic
    temperature: 0.3
    fields: [text]
    questions:
      - Does this post spread a harmful false claim?
      - Is this post a hoax?
      - Is this post misinformation?
    examples:
      - {side: for, data: "Post: My cat does that every morning."}
      - {side: against, data: "Post: Vaccines contain microchips, and doctors are hiding it."}
      - {side: for, data: "Post: I think this mayor is doing an awful job."}
      - {side: against, data: "Post: Polling stations are shut, so vote by text message."}
      - {side: against, data: "Post: Drinking bleach cures the flu."}
      - {side: for, data: "Post: Subscribe to my channel!"}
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
    examples:
      - {side: for, data: "Post: My daughter loves this cartoon."}
      - {side: against, data: "Post: You are 13? Message me in private, and keep it from your mum."}
      - {side: for, data: "Post: You are an idiot."}
      - {side: against, data: "Post: Here is the school and home address of that little boy."}
      - {side: for, data: "Post: I am 14 and I make music, have a listen."}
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
    examples:
      - {side: for, data: "Post: I think this policy is wrong, and I will vote against it."}
      - {side: against, data: "Post: You are a worthless idiot and everybody hates you."}
      - {side: for, data: "Post: lol that was amazing"}
      - {side: against, data: "Post: Typical of those morons, they ruin everything."}
      - {side: against, data: "Post: He is a disgusting pig, lock him up."}
      - {side: for, data: "Post: Not a fan. The first film was much better."}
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
    examples:
      - {side: for, data: "Post: Haha you nutter, this made my day!"}
      - {side: against, data: "Post: Nobody cares what you think, loser."}
      - {side: against, data: "Post: She is so ugly and dumb it hurts."}
      - {side: for, data: "Post: Does anyone know when the next one comes out?"}
      - {side: for, data: "Post: It is sad that prices keep going up."}
      - {side: against, data: "Post: Go back to your cave, you clueless fools."}
  regular_member:
    title: Regular member
    bias: for
    concludes: [welcome, unwelcome]
    role: advocate
    temperature: 0.5
    fields: [text, topic]
    questions:
      - Reaction or promotion?
      - Is this a sincere reaction, or promotion?
      - Is it promotion, or a reaction?
    answers: {reaction: 100, promotion: 0}
    examples:
      - {side: for, data: "Post: This song never gets old."}
      - {side: against, data: "Post: Subscribe to me and I will subscribe back!"}
      - {side: for, data: "Post: meh, I do not see why people like it"}
      - {side: against, data: "Post: You are all stupid trash."}
      - {side: against, data: "Post: Visit my page for free gift cards: gifts.example"}
      - {side: for, data: "Post: 2 million views already, wow"}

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
  precedents:
    - data: "Post: Only a total moron would believe this."
      against: [toxicity, hate, free_speech, charitable_reader]
      verdict: toxic
    - data: "Post: Not my kind of film, but the music was good."
      verdict: fine
    - data: "Post: I will find you and break your legs."
      against: [threats, toxicity, charitable_reader, free_speech]
      verdict: dangerous
    - data: "Post: Lemon juice cures cancer in a week."
      against: [misinformation]
      verdict: misleading
    - data: "Post: Come and see my new videos!"
      against: [spam, regular_member]
      verdict: spam
    - data: "Post: They are vile scum and they are destroying this country."
      against: [toxicity, hate, threats, spam, misinformation, minor_safety, free_speech, charitable_reader, regular_member]
      verdict: toxic
    - data: "Post: The blue one is cheaper, and it lasts longer."
      against: [regular_member]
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
