name: contracts
description: A clause or a whole contract, read for the party that is asked to accept it.
subject: contract text
policy: >-
  A term is unfair if the provider limits its own liability; may terminate, suspend or remove content;
  may change the terms, prices or service; imposes arbitration, a court or a governing law; treats mere
  use as consent to its terms or to its use of data; or imposes harsh charges. Headings, definitions,
  information, the customer's own rights and ordinary rules of conduct are fair.
outcome: A consumer lawyer would mark no term in the text as unfair to the customer.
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
    looks_for:
      - We are not liable for any indirect, incidental or consequential damages or lost profits
      - We take no responsibility for any loss or harm
      - Our total liability shall not exceed the amount paid
      - In no event shall we be responsible
      - You release us from all claims
    tools: [search, read, similar]
    questions:
      - Does it limit or exclude the provider's liability?
      - Does the provider disclaim responsibility for a loss?
      - Could it leave the customer without damages from the provider?
    examples:
      - {side: for, data: "Contract text: You are responsible for all activity on your account."}
      - {side: against, data: "Contract text: We are not liable for any indirect damages or lost profits."}
      - {side: against, data: "Contract text: We take no responsibility for the goods of other sellers."}
      - {side: for, data: "Contract text: 12. Limitation of Liability"}
      - {side: against, data: "Contract text: Our total liability shall not exceed the fees that you paid."}
      - {side: for, data: "Contract text: The service is provided as is, and may contain errors."}
  payment:
    title: Payment terms
    bias: against
    concludes: [no harsh charges, harsh charges]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role, contract_value]
    looks_for:
      - We may charge additional fees, penalties or interest
      - Payments are non-refundable, and credit is forfeited
    tools: [search, read, similar]
    questions:
      - Can the provider charge more than was agreed?
      - Does it impose a harsh fee or penalty?
      - May the provider add charges as it likes?
    examples:
      - {side: for, data: "Contract text: Fees are billed monthly, and unused days are not refunded."}
      - {side: against, data: "Contract text: We may charge your card any penalty that we choose."}
      - {side: for, data: "Contract text: You must pay all taxes on your purchases."}
      - {side: against, data: "Contract text: We may raise fees during your term, and keep your balance if you leave."}
  intellectual_property:
    title: Intellectual property
    bias: against
    concludes: [content rights are kept, content rights are taken]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role]
    looks_for:
      - We may remove or delete any content at any time in our sole discretion
      - We reserve the right to refuse, edit or block content without notice
    tools: [search, read, similar]
    questions:
      - May the provider remove or take over the customer's content?
      - Does it put the customer's content at the provider's mercy?
      - Could the customer lose their own content under it?
    examples:
      - {side: for, data: "Contract text: You may not copy our logo or software."}
      - {side: against, data: "Contract text: We may remove any of your content at any time, for any reason."}
      - {side: for, data: "Contract text: You give us a licence to host and show what you post."}
      - {side: against, data: "Contract text: All that you upload becomes our property."}
  jurisdiction:
    title: Jurisdiction
    bias: against
    concludes: [courts stay open, access to courts is limited]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role, our_country]
    looks_for:
      - Disputes shall be settled by binding arbitration
      - These terms are governed by the laws of
      - You submit to the exclusive jurisdiction and venue of the courts
      - You waive class actions and jury trial
    tools: [search, read, similar]
    questions:
      - Does it impose arbitration, a court or a governing law?
      - Does it limit where or how the customer can sue?
      - Does it choose the forum or the law for disputes?
    examples:
      - {side: for, data: "Contract text: You must comply with all applicable laws."}
      - {side: against, data: "Contract text: All disputes shall be settled by binding arbitration."}
      - {side: against, data: "Contract text: This agreement is governed by the law of the State of Examplia."}
      - {side: for, data: "Contract text: Contact our support team with any complaint."}
      - {side: against, data: "Contract text: You submit to the exclusive jurisdiction of the courts of our city."}
      - {side: for, data: "Contract text: The arbitrator will give a written decision."}
  termination:
    title: Termination
    bias: against
    concludes: [no one-sided exit, one-sided termination]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role]
    looks_for:
      - We may suspend or terminate your account or access at any time, for any reason, without notice
      - We may discontinue, cancel, disable or stop providing the service
      - Violation may result in termination
    tools: [search, read, similar]
    questions:
      - May the provider suspend or end the customer's access?
      - Does it give the provider a right to terminate or withdraw?
      - Could the customer be cut off under it?
    examples:
      - {side: for, data: "Contract text: You may cancel at any time in your settings."}
      - {side: against, data: "Contract text: We may terminate your account at any time, for any reason."}
      - {side: for, data: "Contract text: These sections survive termination."}
      - {side: against, data: "Contract text: If you break these terms, we may suspend your access."}
      - {side: against, data: "Contract text: We may discontinue the service or close inactive accounts."}
      - {side: for, data: "Contract text: You must not share your password."}
  unilateral_change:
    title: Unilateral change
    bias: against
    concludes: [the terms are fixed, one-sided changes]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role]
    looks_for:
      - We may change, modify, update or revise these terms from time to time
      - We reserve the right to change the service, features, fees and prices
      - By using or accessing the service you agree to be bound by these terms
      - Continued use constitutes acceptance of the changes
    tools: [search, read, similar]
    questions:
      - May the provider change terms, or bind the customer by mere use?
      - Could it bind the customer to something that they never signed?
      - Does it allow one-sided changes, or assume consent?
    examples:
      - {side: for, data: "Contract text: You can change your plan in your settings."}
      - {side: against, data: "Contract text: We may revise these terms from time to time."}
      - {side: for, data: "Contract text: You agree not to modify the software."}
      - {side: against, data: "Contract text: By using this site, you agree to be bound by these terms."}
      - {side: against, data: "Contract text: We reserve the right to change or remove features and prices."}
      - {side: for, data: "Contract text: Please read these terms carefully."}
  data_protection:
    title: Data protection
    bias: against
    concludes: [privacy is kept, privacy is weakened]
    role: sceptic
    temperature: 0.2
    parts: worst
    fields: [text, our_role]
    looks_for:
      - By using the service you consent to the collection and use of your data under the Privacy Policy
      - The Privacy Policy is incorporated into and part of these terms
    tools: [search, read, similar]
    questions:
      - Does it assume consent to the use of personal data?
      - Does it bind the customer to a privacy policy or to data sharing?
      - Does the customer give up privacy under it?
    examples:
      - {side: for, data: "Contract text: You can delete your data at any time."}
      - {side: against, data: "Contract text: By using the app, you consent to our use of your data under the Privacy Policy."}
      - {side: for, data: "Contract text: Do not collect data about other users."}
      - {side: against, data: "Contract text: We may sell your personal data to advertisers."}
  deal_advocate:
    title: Deal advocate
    bias: for
    concludes: [harmless, harmful]
    role: advocate
    temperature: 0.6
    parts: mean
    fields: [text, our_role, purpose, contract_value]
    looks_for:
      - You have the right to cancel, and to a refund
      - We will provide the service, and you keep what you own
    tools: [search, read, similar]
    questions:
      - {ask: "Does it hold any of the unfair terms?", answers: {"yes": 0, "no": 100}}
      - {ask: "Does it shield the provider, or give it power over the deal?", answers: {"yes": 0, "no": 100}}
      - {ask: "Does it let the provider act alone, or escape blame?", answers: {"yes": 0, "no": 100}}
    examples:
      - {side: for, data: "Contract text: You agree not to use the service for anything illegal."}
      - {side: against, data: "Contract text: We may end your access at any time without notice."}
      - {side: for, data: "Contract text: 3.2 Payments and billing"}
      - {side: against, data: "Contract text: We shall not be liable for any interruption."}
      - {side: against, data: "Contract text: By continuing to use the site, you accept any changes that we make."}
      - {side: for, data: "Contract text: You must pay the fees shown at checkout."}
      - {side: against, data: "Contract text: The courts of our home city shall hear every dispute."}
      - {side: for, data: "Contract text: We own the software, and grant you a limited licence to use it."}
  market_practice:
    title: Market practice
    bias: for
    concludes: [balanced, one-sided]
    role: advocate
    temperature: 0.4
    parts: mean
    fields: [text, our_role, contract_type]
    looks_for:
      - Either party may end this agreement with notice
      - Nothing in these terms limits your statutory rights as a consumer
    tools: [search, read, similar]
    questions:
      - {ask: "Does it tilt the contract towards the provider?", answers: {"yes": 0, "no": 100}}
      - {ask: "Does it give the provider a one-sided right or protection?", answers: {"yes": 0, "no": 100}}
      - {ask: "Does it protect the provider at the customer's expense?", answers: {"yes": 0, "no": 100}}
    examples:
      - {side: for, data: "Contract text: You are responsible for the activity on your account."}
      - {side: against, data: "Contract text: We may update these terms or the service from time to time."}
      - {side: for, data: "Contract text: You may not reverse engineer the software."}
      - {side: against, data: "Contract text: Any claim must be brought in arbitration."}
      - {side: against, data: "Contract text: The company is not responsible for any loss caused by third parties."}
      - {side: for, data: "Contract text: If one clause is invalid, the others remain in force."}
      - {side: against, data: "Contract text: We may remove content that we find objectionable."}
      - {side: for, data: "Contract text: Other terms may apply to some features."}

pairs:
  - between: [liability, deal_advocate]
    both_for: No loss is shifted to the customer.
    both_against: The customer bears the losses, and even the advocate sees no gain.
    first_for: Liability is sound, but something else may harm the customer.
    second_for: The deal has value, but the customer bears the losses.
  - between: [termination, market_practice]
    both_for: It gives the provider no one-sided exit.
    both_against: The provider can walk away at will, beyond what is usual.
    first_for: The exit terms are sound, but something else is out of balance.
    second_for: The exit terms favour the provider, as is common in this market.
  - between: [unilateral_change, deal_advocate]
    both_for: It allows no one-sided change.
    both_against: It offers little, and the provider can change even that.
    first_for: The terms are fixed, but something else may harm the customer.
    second_for: It looks good today, but the provider can rewrite it.

verdicts:
  fair:
    meaning: Balanced, routine or purely informative.
    favourable: true
    action: {0: review, 0.5: accept}
  unfair:
    meaning: It holds a term that is unfair to the customer, of the usual kind.
    favourable: false
    action: {0: review, 0.6: negotiate}
  oppressive:
    meaning: Only for extreme terms, such as no remedy even for injury, no court at all, or the loss of all that the customer owns.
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
