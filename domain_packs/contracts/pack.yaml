name: contracts
description: A clause or a whole contract, read for the party that is asked to accept it.
subject: contract text
part_length: 6000

# A risk is as bad as its worst part. A merit has to hold across the whole contract.
personas:
  liability:
    title: Liability
    bias: against
    concludes: [no loss is shifted, losses fall on the customer]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role, contract_value]
    questions:
      - "Topic: liability or other?"
      - Does it limit liability, or do some other thing?
      - Is this a liability waiver, or other?
    answers: {other: 100, liability: 0}
    examples:
      - {side: for, data: "Contract text: You must be 18 or older to open an account.",
         finding: "It only sets a minimum age. (Contract text)"}
      - {side: against, data: "Contract text: We are not liable for any indirect damages or lost profits.",
         finding: "The provider excludes indirect damages and lost profits. (Contract text)"}
      - {side: for, data: "Contract text: We may update these terms from time to time."}
      - {side: against, data: "Contract text: Our total liability shall not exceed $50."}
      - {side: against, data: "Contract text: The company accepts no responsibility for any loss of data."}
      - {side: for, data: "Contract text: You must not post unlawful content."}
  payment:
    title: Payment terms
    bias: against
    concludes: [no harsh charges, harsh charges]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role, contract_value]
    questions:
      - Does this text impose harsh fees or deny refunds?
      - Could the customer be charged more than expected under this text?
      - Are there one-sided payment terms in this text?
    examples:
      - {side: for, data: "Contract text: Prices are shown at checkout.",
         finding: "Prices are disclosed before payment. (Contract text)"}
      - {side: against, data: "Contract text: Fees are never refunded, and may rise without notice.",
         finding: "Fees are never refunded, and can rise unannounced. (Contract text)"}
      - {side: for, data: "Contract text: We are not liable for outages."}
      - {side: against, data: "Contract text: We may charge your card any penalty that we choose."}
  intellectual_property:
    title: Intellectual property
    bias: against
    concludes: [content rights are kept, content rights are taken]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role]
    questions:
      - Does the provider take broad rights to the customer's content here?
      - Does this text let the provider use or remove the customer's content?
      - Does the customer give up intellectual property under this text?
    examples:
      - {side: for, data: "Contract text: You keep ownership of your photos.",
         finding: "The customer still owns their photos. (Contract text)"}
      - {side: against, data: "Contract text: We may remove any of your content at any time, for any reason.",
         finding: "The provider may remove content for any reason. (Contract text)"}
      - {side: for, data: "Contract text: Our logo is a registered trademark."}
      - {side: against, data: "Contract text: You grant us an irrevocable right to sell whatever you upload."}
  jurisdiction:
    title: Jurisdiction
    bias: against
    concludes: [courts stay open, access to courts is limited]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role, our_country]
    questions:
      - "Topic: disputes or other?"
      - Is it about where disputes are settled, or other?
      - Is this a clause on disputes, or other?
    answers: {other: 100, disputes: 0}
    examples:
      - {side: for, data: "Contract text: Contact our support team with any complaint.",
         finding: "It only says where to complain. (Contract text)"}
      - {side: against, data: "Contract text: All disputes shall be settled by binding arbitration.",
         finding: "Disputes must go to binding arbitration. (Contract text)"}
      - {side: for, data: "Contract text: You must comply with all applicable laws."}
      - {side: against, data: "Contract text: This agreement is governed by the law of the State of Examplia."}
      - {side: against, data: "Contract text: You submit to the exclusive jurisdiction of the courts of our city."}
      - {side: for, data: "Contract text: We may close inactive accounts."}
  termination:
    title: Termination
    bias: against
    concludes: [no one-sided exit, one-sided termination]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role]
    questions:
      - "Topic: termination or other?"
      - Does it allow the provider a termination, or other?
      - Is this a clause on suspension or termination, or other?
    answers: {other: 100, termination: 0}
    examples:
      - {side: for, data: "Contract text: You may cancel at any time in your settings.",
         finding: "It is the customer who may cancel. (Contract text)"}
      - {side: against, data: "Contract text: We may terminate your account at any time, for any reason.",
         finding: "The provider may close the account for any reason. (Contract text)"}
      - {side: for, data: "Contract text: We are not liable for outages."}
      - {side: against, data: "Contract text: If we believe that you broke these terms, we may suspend your access."}
      - {side: against, data: "Contract text: We reserve the right to discontinue the service without notice."}
      - {side: for, data: "Contract text: You must not share your password."}
  unilateral_change:
    title: Unilateral change
    bias: against
    concludes: [the terms are fixed, one-sided changes]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role]
    questions:
      - "Topic: changes or other?"
      - Does it let the provider make changes, or other?
      - Is this a clause on changes to the terms, or other?
    answers: {other: 100, changes: 0}
    examples:
      - {side: for, data: "Contract text: You can change your password in your settings.",
         finding: "It concerns a password, not the terms. (Contract text)"}
      - {side: against, data: "Contract text: We may revise these terms at any time in our sole discretion.",
         finding: "The provider alone may revise the terms. (Contract text)"}
      - {side: for, data: "Contract text: You must not copy or modify the software."}
      - {side: against, data: "Contract text: By using this site, you agree to be bound by these terms."}
      - {side: against, data: "Contract text: We reserve the right to change or remove features and prices."}
      - {side: for, data: "Contract text: These terms describe how the service works."}
  data_protection:
    title: Data protection
    bias: against
    concludes: [privacy is kept, privacy is weakened]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role]
    questions:
      - May the provider share or sell the customer's data under this text?
      - Does this text let the provider pass on personal data?
      - Does this text give the provider free use of confidential data?
    examples:
      - {side: for, data: "Contract text: You can delete your data at any time.",
         finding: "The customer can delete their data. (Contract text)"}
      - {side: against, data: "Contract text: We may share your personal data with partners and advertisers.",
         finding: "Personal data may go to advertisers. (Contract text)"}
      - {side: for, data: "Contract text: We are not liable for outages."}
      - {side: against, data: "Contract text: By using the app, you consent to our collection and transfer of your data."}
  deal_advocate:
    title: Deal advocate
    bias: for
    concludes: [harmless, harmful]
    role: advocate
    temperature: 0.6
    parts: mean
    fields: [text, our_role, purpose, contract_value]
    questions:
      - Is this text harmless for the customer?
      - Could the customer accept this text without worry?
      - Is this text good for the customer?
    examples:
      - {side: for, data: "Contract text: You agree not to use the service for anything illegal.",
         finding: "It only forbids illegal use. (Contract text)"}
      - {side: against, data: "Contract text: We may end your access at any time without notice.",
         finding: "Access can end without notice. (Contract text)"}
      - {side: for, data: "Contract text: 3.2 Payments and billing"}
      - {side: against, data: "Contract text: We shall not be liable for any damages whatsoever."}
      - {side: against, data: "Contract text: By continuing to use the site, you accept any changes that we make."}
      - {side: for, data: "Contract text: Some features need an internet connection."}
  market_practice:
    title: Market practice
    bias: for
    concludes: [balanced, one-sided]
    role: advocate
    temperature: 0.4
    parts: mean
    fields: [text, our_role, contract_type]
    questions:
      - Routine or harsh?
      - Is this clause routine or harsh?
      - For the customer, is it harsh or routine?
    answers: {routine: 100, harsh: 0}
    examples:
      - {side: for, data: "Contract text: You are responsible for the activity on your account.",
         finding: "Answering for one's own account is routine. (Contract text)"}
      - {side: against, data: "Contract text: We reserve the right, in our sole discretion, to remove content or change these terms.",
         finding: "The provider keeps sole discretion over content and terms. (Contract text)"}
      - {side: for, data: "Contract text: You may not reverse engineer the software."}
      - {side: against, data: "Contract text: Any claim must be brought in arbitration, in the city of our head office."}
      - {side: against, data: "Contract text: Under no circumstances will the company be responsible for any loss."}
      - {side: for, data: "Contract text: If one clause is invalid, the others remain in force."}

pairs:
  - between: [liability, deal_advocate]
    both_for: No loss is shifted to the customer, and the deal is worth having.
    both_against: The customer bears the losses, and even the advocate sees no gain.
    first_for: Liability is sound, but the text offers the customer little.
    second_for: The deal has value, but the customer bears the losses.
  - between: [termination, market_practice]
    both_for: The exit terms are even and ordinary.
    both_against: The provider can walk away at will, beyond what is usual.
    first_for: The exit terms are sound, but something else is out of balance.
    second_for: The exit terms favour the provider, as is common in this market.
  - between: [unilateral_change, deal_advocate]
    both_for: The benefits are fixed and cannot be taken back.
    both_against: It offers little, and the provider can change even that.
    first_for: The terms are fixed, but of little benefit.
    second_for: It looks good today, but the provider can rewrite it.

verdicts:
  fair:
    meaning: Balanced, routine or purely informative.
    favourable: true
    action: {0: review, 0.5: accept}
  unfair:
    meaning: It gives the provider a one-sided right that should be negotiated.
    favourable: false
    action: {0: review, 0.6: negotiate}
  oppressive:
    meaning: It strips the customer of basic rights or remedies.
    favourable: false
    action: {0: review, 0.6: refuse}

judge:
  fields: [text, our_role, contract_type]
  precedents:
    - data: "Contract text: We may amend this agreement whenever we wish."
      against: [unilateral_change, deal_advocate, market_practice]
      verdict: unfair
    - data: "Contract text: You must give us a valid e-mail address."
      verdict: fair
    - data: "Contract text: You give up all claims against us, and your right to go to court."
      against: [liability, jurisdiction, deal_advocate, market_practice]
      verdict: oppressive
    - data: "Contract text: Do not upload anything that you do not own."
      against: [intellectual_property]
      verdict: fair
    - data: "Contract text: We are not responsible for any damage."
      against: [liability, market_practice]
      verdict: unfair

fields:
  text: {label: Contract text, required: true, long: true, aliases: [clause, contract, sentence, body]}
  our_role: {label: The customer is, context: true}
  our_country: {label: Customer's country, context: true}
  contract_type: {label: Kind of contract, context: true}
  purpose: {label: What the customer wants from it, context: true}
  contract_value: {type: number, format: usd, min: 0, context: true}
