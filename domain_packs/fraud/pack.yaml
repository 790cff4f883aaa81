name: fraud
description: Listings, applications and payments, screened for fraud, with a defence for the customer.
subject: case
policy: >-
  Signs of fraud: no named or described company; high pay for unskilled or home work; urgency; generic
  wording; requests for money or personal details; activity unlike the customer's own. Signs of a genuine
  case: a named company with its own product and team; specific skills and duties; a steady history.
outcome: An investigation would find that the listing, application or payment is what it claims to be.
min_lenses: 2

personas:
  pattern:
    title: Pattern matching
    bias: against
    concludes: [an ordinary case, a known kind of scam]
    role: sceptic
    temperature: 0.2
    fields: [title, description, category, department]
    tools: [similar, search]
    questions:
      - Is this a scam?
      - Could this text be a generic template, with no real company behind it?
      - Does it follow a known pattern of fraud?
  lure:
    title: Lures and pressure
    bias: against
    concludes: [a realistic offer, too good to be true]
    role: sceptic
    temperature: 0.4
    fields: [title, promises, stated_amount]
    questions:
      - Is this offer too good to be true?
      - Is money the main bait?
      - Is this the kind of job or offer that scammers use as bait?
  identity:
    title: Identity
    bias: against
    concludes: [a credible identity, a doubtful identity]
    role: sceptic
    temperature: 0.2
    fields: [profile, location, identity_verified, name_matches, contact_details, account_age_days]
    questions:
      - Is this identity vague, missing or doubtful?
      - Is it unclear which company or person this is?
      - Could this identity be false?
  behaviour:
    title: Behaviour
    bias: against
    concludes: [normal activity, abnormal activity]
    role: sceptic
    temperature: 0.3
    fields: [amount, usual_amount, actions_last_hour, failed_logins, recent_changes]
    questions:
      - Is this activity abnormal for the customer?
      - Does this look like someone else is using the account?
      - Is this behaviour suspicious?
  device:
    title: Device and location
    bias: against
    concludes: [the usual device, a stranger's device]
    role: sceptic
    temperature: 0.2
    fields: [new_device, masked_connection, connection_country, home_country]
    questions:
      - Is the device or location suspicious?
      - Is this customer hiding where they are?
      - Does this connection look like a stranger's?
  money_trail:
    title: Money trail
    bias: against
    concludes: [an ordinary payment, a suspicious payment]
    role: sceptic
    temperature: 0.2
    fields: [payment_method, new_payee, linked_fraud_accounts, chargebacks]
    questions:
      - Is this money going somewhere suspicious?
      - Is this payment linked to fraud?
      - Does this look like a way to move stolen money?
  defence:
    title: Customer's defence
    bias: for
    concludes: [an innocent explanation, no innocent explanation]
    role: advocate
    temperature: 0.7
    fields: [title, profile, description, explanation]
    tools: [similar]
    questions:
      - Does it describe a specific company, team, product or purpose?
      - Is it clear who is behind this?
      - Would a careful person trust this?
  substance:
    title: Substance
    bias: for
    concludes: [real detail, vague]
    role: advocate
    temperature: 0.4
    fields: [title, profile, demands, category, documents]
    questions:
      - Is this specific?
      - Do these details show a real business need?
      - Would an honest business write this?
  track_record:
    title: Track record
    bias: for
    concludes: [an established customer, an unproven customer]
    role: advocate
    temperature: 0.4
    fields: [profile, account_age_days, good_transactions, chargebacks]
    tools: [history]
    questions:
      - Does this customer have a real product, service or history?
      - Is this an established customer?
      - Has this customer earned trust?

pairs:
  - between: [pattern, defence]
    both_for: It matches no known fraud, and it reads as honest.
    both_against: It matches a known fraud, and even the defence has no explanation.
    first_for: It matches no known fraud, but it is not convincing either.
    second_for: It resembles a fraud, but has an innocent explanation, as false alarms do.
  - between: [lure, substance]
    both_for: It is an ordinary offer with real detail.
    both_against: It is bait with nothing behind it.
    first_for: It is vague, but promises nothing unusual.
    second_for: It has real detail and an unusual lure, as a copied listing does.
  - between: [behaviour, track_record]
    both_for: An established customer acts as usual.
    both_against: An unproven account acts abnormally.
    first_for: The customer is new, and acts normally.
    second_for: A good account suddenly acts abnormally, as it does when it is taken over.

verdicts:
  genuine:
    meaning: An honest customer doing something ordinary.
    favourable: true
    action: {0: review, 0.5: approve}
  scam:
    meaning: A fake listing, job or offer, made to get money or data.
    favourable: false
    action: {0: review, 0.75: block}
  impostor:
    meaning: An account or a card in a stranger's hands, shown by its device or activity.
    favourable: false
    action: {0: review, 0.6: verify_identity}
    needs: [behaviour, device, money_trail]

judge:
  fields: [title, category, amount, explanation]

fields:
  title: {}
  description: {long: true, aliases: [text]}
  category: {aliases: [industry], context: true}
  department: {context: true}
  promises: {label: What is offered, long: true, aliases: [benefits]}
  demands: {label: What is asked for, long: true, aliases: [requirements]}
  stated_amount: {label: Stated pay or price, aliases: [salary_range]}
  documents: {label: Supporting documents}
  explanation: {label: Customer's explanation}

  profile: {label: About the customer, long: true, absent: none given, aliases: [company_profile]}
  location: {label: Stated location, context: true}
  contact_details: {}
  identity_verified: {type: boolean, label: Identity check, words: [passed, failed]}
  name_matches: {type: boolean, label: Name on the payment method, words: [matches the account, differs from the account]}
  account_age_days:
    type: integer
    min: 0
    label: Age of the account
    suffix: days
    bands: {0: brand new, 30: recent, 365: long-standing}
  good_transactions: {type: integer, min: 0, label: Past transactions without trouble}
  chargebacks: {type: integer, min: 0, label: Past chargebacks}

  amount:
    type: number
    format: usd
    min: 0
    compare: {field: usual_amount, since: on the usual amount}
  usual_amount: {type: number, format: usd, min: 0, context: true}
  actions_last_hour: {type: integer, min: 0, label: Transactions in the last hour}
  failed_logins: {type: integer, min: 0, label: Failed logins today}
  recent_changes: {type: list, label: Recent changes to the account}

  new_device: {type: boolean, label: Device, words: [never seen before, the usual one]}
  masked_connection: {type: boolean, label: Connection, words: [through a VPN or proxy, direct]}
  connection_country: {label: Connecting from}
  home_country: {context: true}

  payment_method: {}
  new_payee: {type: boolean, label: Payee, words: [never paid before, paid before]}
  linked_fraud_accounts: {type: integer, min: 0, label: Linked accounts with confirmed fraud}
