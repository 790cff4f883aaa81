name: fraud
description: Listings, applications and payments, screened for fraud, with a defence for the customer.
subject: case
min_lenses: 2

personas:
  pattern:
    title: Pattern matching
    bias: against
    concludes: [an ordinary case, a known kind of scam]
    role: sceptic
    temperature: 0.2
    fields: [title, description, category]
    questions:
      - Is this a scam?
      - Is this fraudulent?
      - Is someone being tricked here?
    examples:
      - {side: for, data: "Title: Backend engineer\nDescription: Join our platform team and build the API that our shops use.",
         finding: "It describes real work on an API. (Description)"}
      - {side: against, data: "Title: Data entry clerk, work from home\nDescription: Earn extra income in your spare time. No experience needed, apply now.",
         finding: "It promises spare-time income with no experience. (Description)"}
      - {side: against, data: "Title: URGENT: payroll assistant needed\nDescription: We are looking for honest, hardworking individuals. Send your details by e-mail."}
      - {side: for, data: "Title: Monthly gym fee\nDescription: The usual membership payment."}
      - {side: for, data: "Title: Sales representative\nDescription: You will join our Leeds office and look after our retail clients."}
      - {side: against, data: "Title: Your parcel is held\nDescription: Pay a small fee at this link today."}
  lure:
    title: Lures and pressure
    bias: against
    concludes: [a realistic offer, too good to be true]
    role: sceptic
    temperature: 0.4
    fields: [title, promises, stated_amount, demands]
    questions:
      - Is this offer too good to be true?
      - Does this promise easy money?
      - Does this rush people, or ask for money or personal details up front?
    examples:
      - {side: for, data: "Title: Product designer\nWhat is offered: Stock options, team lunches and a friendly office.",
         finding: "Options and lunches are usual perks. (What is offered)"}
      - {side: against, data: "Title: Home typist\nWhat is offered: $300 a day, paid weekly.\nWhat is asked for: A computer and internet access.",
         finding: "$300 a day is far too much for typing. (What is offered)"}
      - {side: against, data: "Title: Administrative assistant\nWhat is offered: High pay, a signing bonus, flexible hours and full training.\nWhat is asked for: No experience required."}
      - {side: for, data: "Title: Warehouse supervisor\nWhat is asked for: Three years in logistics and a forklift licence."}
  identity:
    title: Identity
    bias: against
    concludes: [a credible identity, a doubtful identity]
    role: sceptic
    temperature: 0.2
    fields: [profile, location, identity_verified, name_matches, contact_details, account_age_days]
    questions:
      - Is this customer clearly identified?
      - Does this customer look trustworthy?
      - Are the details of this customer specific and credible?
    answers: {"yes": 100, "no": 0}
    examples:
      - {side: for, data: "About the customer: Larkfield Labs builds scheduling software for dentists. Founded in 2011, we are 40 people in Bristol.",
         finding: "It names the firm, its product and its city. (About the customer)"}
      - {side: against, data: "About the customer: A leading global company with great opportunities.",
         finding: "It names no company and no product. (About the customer)"}
      - {side: against, data: "Identity check: failed\nAge of the account: 2 days (brand new)"}
      - {side: for, data: "Identity check: passed\nAge of the account: 900 days (long-standing)"}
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
    examples:
      - {side: for, data: "Amount: $45 (down 10% on the usual amount)",
         finding: "$45 is close to the usual amount. (Amount)"}
      - {side: against, data: "Amount: $7,000 (up 9,900% on the usual amount)\nFailed logins today: 6",
         finding: "There were 6 failed logins today. (Failed logins today)"}
      - {side: against, data: "Transactions in the last hour: 40\nRecent changes to the account: E-mail address changed today"}
      - {side: for, data: "Amount: $1,200 (up 20% on the usual amount)\nFailed logins today: 0"}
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
    examples:
      - {side: for, data: "Device: the usual one\nConnection: direct",
         finding: "It is the customer's usual device. (Device)"}
      - {side: against, data: "Device: never seen before\nConnection: through a VPN or proxy",
         finding: "The connection hides behind a VPN or proxy. (Connection)"}
      - {side: against, data: "Device: never seen before\nConnecting from: Brazil\nHome country: Norway"}
      - {side: for, data: "Connecting from: Spain\nHome country: Spain"}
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
    examples:
      - {side: for, data: "Payment method: Debit card\nPayee: paid before",
         finding: "This payee has been paid before. (Payee)"}
      - {side: against, data: "Payment method: Gift cards\nPayee: never paid before",
         finding: "Gift cards cannot be traced or recalled. (Payment method)"}
      - {side: against, data: "Linked accounts with confirmed fraud: 2\nPast chargebacks: 4"}
      - {side: for, data: "Linked accounts with confirmed fraud: 0\nPast chargebacks: 0"}
  defence:
    title: Customer's defence
    bias: for
    concludes: [an innocent explanation, no innocent explanation]
    role: advocate
    temperature: 0.7
    fields: [title, description, profile, explanation]
    questions:
      - Does this look trustworthy?
      - Is it clear who is behind this, and why?
      - Would a careful person trust this?
    examples:
      - {side: for, data: "Title: Office manager\nDescription: Run our studio day to day.\nAbout the customer: Fernway is a design agency of 25 people in Dublin.",
         finding: "It comes from a named design agency. (About the customer)"}
      - {side: against, data: "Title: Customer service representative\nDescription: We are seeking motivated people to start at once. Duties include answering phones and data entry.",
         finding: "It rushes applicants into generic duties. (Description)"}
      - {side: against, data: "Title: Project engineer\nDescription: A leading company is hiring. Manage projects and prepare reports. Send your resume."}
      - {side: for, data: "Title: Large card payment\nCustomer's explanation: A deposit for our wedding venue. The invoice is attached."}
      - {side: for, data: "Title: Support agent\nDescription: Help our users by chat.\nAbout the customer: We make a budgeting app, and are backed by two seed funds."}
      - {side: against, data: "Title: Transfer to a new payee\nDescription: Needed today, no questions."}
  substance:
    title: Substance
    bias: for
    concludes: [real detail, vague]
    role: advocate
    temperature: 0.4
    fields: [title, demands, category, department, documents]
    questions:
      - Is this specific and professional?
      - Do these details show a real business need?
      - Are these details concrete and consistent?
    examples:
      - {side: for, data: "Title: iOS developer\nWhat is asked for: Three years of Swift, and an app in the store.",
         finding: "It asks for Swift and a published app. (What is asked for)"}
      - {side: against, data: "Title: Clerical worker\nWhat is asked for: Must be 18, honest and able to type.",
         finding: "It asks for no skill beyond typing. (What is asked for)"}
      - {side: against, data: "Title: Receptionist needed urgently"}
      - {side: for, data: "Title: Marketing manager\nWhat is asked for: You have run paid campaigns for a software product, and love analytics."}
  track_record:
    title: Track record
    bias: for
    concludes: [an established customer, an unproven customer]
    role: advocate
    temperature: 0.4
    fields: [profile, account_age_days, good_transactions, chargebacks]
    questions:
      - Is this an established customer?
      - Does this customer have a solid history?
      - Has this customer earned trust?
    examples:
      - {side: for, data: "About the customer: Since 1998, Oakhurst has supplied 400 schools with lab equipment.",
         finding: "It has supplied 400 schools since 1998. (About the customer)"}
      - {side: against, data: "Age of the account: 3 days (brand new)\nPast transactions without trouble: 0",
         finding: "The account is only 3 days old. (Age of the account)"}
      - {side: against, data: "About the customer: We are a new, fast-growing opportunity with unlimited potential."}
      - {side: for, data: "Age of the account: 1,400 days (long-standing)\nPast transactions without trouble: 320"}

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
    meaning: The customer is deceiving people for money or data.
    favourable: false
    action: {0: review, 0.75: block}
  impostor:
    meaning: A false identity, or a real customer's account in a stranger's hands.
    favourable: false
    action: {0: review, 0.6: verify_identity}

judge:
  fields: [title, category, amount, explanation]
  precedents:
    - data: "Title: Work from home typist"
      against: [pattern, lure, defence, substance]
      no_data: [identity, behaviour, device, money_trail, track_record]
      verdict: scam
    - data: "Title: Laboratory technician"
      no_data: [behaviour, device, money_trail]
      verdict: genuine
    - data: "Title: Night-time transfer"
      against: [behaviour, device, money_trail]
      no_data: [lure, substance]
      verdict: impostor
    - data: "Title: Operations manager"
      against: [defence, identity]
      no_data: [behaviour, device, money_trail]
      verdict: scam
    - data: "Title: Bookshop order"
      no_data: [lure, substance]
      verdict: genuine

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

  profile: {label: About the customer, long: true, aliases: [company_profile]}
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
