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
      - Does the provider say that it is not liable?
      - Does this text leave the customer to bear losses or damages?
      - Does this text excuse the provider from responsibility when things go wrong?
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
  jurisdiction:
    title: Jurisdiction
    bias: against
    concludes: [courts stay open, access to courts is limited]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role, our_country]
    questions:
      - Does this text dictate which courts or which law must be used?
      - Does this text force disputes into arbitration or a distant court?
      - Does this text restrict the customer's right to sue?
  termination:
    title: Termination
    bias: against
    concludes: [no one-sided exit, one-sided termination]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role]
    questions:
      - May the provider suspend or terminate at its own discretion?
      - Could the customer be cut off without notice under this text?
      - Is the right to end the contract one-sided in this text?
  unilateral_change:
    title: Unilateral change
    bias: against
    concludes: [the terms are fixed, one-sided changes]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role]
    questions:
      - May the provider change the terms or the service at any time?
      - Does this text say that using the service means accepting its terms?
      - Does this text let the provider modify the agreement on its own?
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
  market_practice:
    title: Market practice
    bias: for
    concludes: [balanced, one-sided]
    role: advocate
    temperature: 0.4
    parts: mean
    fields: [text, our_role, contract_type]
    questions:
      - Does this text treat the customer well?
      - Is this text customer-friendly?
      - Does this text respect the customer's rights?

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

fields:
  text: {label: Contract text, required: true, long: true, aliases: [clause, contract, sentence, body]}
  our_role: {label: The customer is, context: true}
  our_country: {label: Customer's country, context: true}
  contract_type: {label: Kind of contract, context: true}
  purpose: {label: What the customer wants from it, context: true}
  contract_value: {type: number, format: usd, min: 0, context: true}
