name: mergers
description: Acquisition targets, screened before due diligence.
subject: company
outcome: Within four years the company is acquired or listed, rather than shut down.
min_lenses: 3

personas:
  financials:
    title: Financials
    bias: against
    concludes: [sound finances, weak finances]
    role: sceptic
    temperature: 0.2
    fields: [revenue, gross_margin, ebitda_margin, net_debt, runway_months, accounts_audited]
    questions:
      - Is this company in financial trouble?
      - Are this company's finances weak?
      - Is this company likely to run out of money?
  customer_concentration:
    title: Customer concentration
    bias: against
    concludes: [a broad customer base, dependence on few customers]
    role: sceptic
    temperature: 0.2
    fields: [top_customer_share, top10_customer_share, customers, annual_churn, change_of_control]
    questions:
      - Does this company depend on too few customers?
      - Could this company easily lose much of its revenue?
      - Is this company's customer base fragile?
  valuation:
    title: Valuation
    bias: against
    concludes: [a fair price, overpriced]
    role: sceptic
    temperature: 0.3
    fields: [asking_price, revenue_multiple, peer_revenue_multiple, deal_terms]
    questions:
      - Is this company overpriced?
      - Would the buyer be paying too much?
      - Is this company expensive?
  integration:
    title: Integration risk
    bias: against
    concludes: [easy to integrate, hard to integrate]
    role: sceptic
    temperature: 0.4
    fields: [team_size, location, regions, systems, culture, acquirer]
    questions:
      - Would this company be hard to integrate?
      - {ask: "Is this company simple and compatible?", answers: {"yes": 100, "no": 0}}
      - Does this company have conflicting systems or culture?
  legal:
    title: Legal and regulatory
    bias: against
    concludes: [little legal risk, legal risk]
    role: sceptic
    temperature: 0.2
    fields: [one_liner, industry, litigation, ip_ownership, combined_market_share, nonprofit]
    tools: [search, read]
    questions:
      - Is this company being sued?
      - Is this company in legal trouble?
      - {ask: "Is this an ordinary, lawful business?", answers: {"yes": 100, "no": 0}}
  competition:
    title: Competition
    bias: against
    concludes: [hard to copy, easy to copy]
    role: sceptic
    temperature: 0.5
    fields: [description, tags, competitors]
    questions:
      - Is this business easy to copy?
      - Is this company likely to lose to its competitors?
      - Is this a weak product in a crowded market?
  strategic_fit:
    title: Strategic fit
    bias: for
    concludes: [strategic value, no strategic value]
    role: advocate
    temperature: 0.7
    fields: [one_liner, description, subindustry, acquirer, synergies]
    tools: [search, similar]
    questions:
      - Would a larger company want to buy this business?
      - Does this company own something of strategic value?
      - Would buying this company make the buyer stronger?
  growth:
    title: Growth
    bias: for
    concludes: [growing, stalled]
    role: advocate
    temperature: 0.6
    fields: [revenue_growth, net_revenue_retention, market_size, is_hiring, top_company]
    tools: [history]
    questions:
      - Is this company growing fast?
      - Does this company have strong momentum?
      - Is this business expanding?
  talent:
    title: Talent
    bias: for
    concludes: [a strong team, a thin team]
    role: advocate
    temperature: 0.5
    fields: [team_size, leadership, leaders_staying, staff_turnover]
    questions:
      - Does this company have a strong team?
      - Is this team worth acquiring?
      - Has this company built a substantial, capable staff?

pairs:
  - between: [integration, strategic_fit]
    both_for: It fits the buyer and can be absorbed. This is the strongest signal.
    both_against: It would be hard to absorb, for no strategic gain.
    first_for: It is easy to absorb, but there is no reason to own it.
    second_for: The synergies are real on paper, and may be lost in the integration.
  - between: [financials, growth]
    both_for: It grows on sound finances.
    both_against: It is weak and is not growing out of it.
    first_for: It is sound but slow, so it is worth only a modest price.
    second_for: It buys its growth with losses or debt.
  - between: [customer_concentration, growth]
    both_for: Its growth rests on many customers.
    both_against: It is stalled, and depends on a few customers.
    first_for: Its customers are many and steady, but it is not growing.
    second_for: Its growth rests on a few customers, who may leave after a sale.
  - between: [competition, talent]
    both_for: A strong team holds a position that it can defend.
    both_against: Neither the product nor the team is worth buying.
    first_for: The product can be defended, but the team is thin.
    second_for: The team is worth more than the product.

verdicts:
  attractive:
    meaning: A sound, growing business that is worth owning.
    favourable: true
    action: {0: monitor, 0.6: start_diligence}
  talented:
    meaning: Worth buying for its people or technology, not as a business.
    favourable: true
    action: {0: monitor, 0.6: meet_the_team}
  overpriced:
    meaning: A decent business at a price or on terms that leave no gain.
    favourable: false
    action: renegotiate
  weak:
    meaning: Too small, stalled or easily copied to be worth buying.
    favourable: false
    action: {0: monitor, 0.5: pass}
  risky:
    meaning: Debt, lawsuits or dependence that could sink the buyer's investment.
    favourable: false
    action: pass

judge:
  fields: [name, one_liner, industry, acquirer]

# Shares, margins and growth are fractions: 0.12, or 12% with the sign.
fields:
  name: {context: true, identifying: true}
  one_liner: {label: What it does, aliases: [tagline]}
  description: {long: true, aliases: [long_description]}
  industry: {}
  subindustry: {label: Segment, context: true}
  tags: {type: list, context: true}
  location: {label: Headquarters}
  regions: {type: list, label: Operates in}
  nonprofit: {type: boolean, label: Legal form, words: [a nonprofit, for profit], context: true}
  acquirer: {label: The buyer, context: true}
  synergies: {label: Expected synergies}
  competitors: {}

  revenue: {type: number, format: usd, min: 0, label: Revenue a year}
  revenue_growth:
    type: number
    format: change
    min: -1
    label: Revenue in a year
    bands: {-1: shrinking, 0: slow, 0.15: healthy, 0.4: fast}
  gross_margin: {type: number, format: percent, max: 1}
  ebitda_margin: {type: number, format: percent, max: 1, label: EBITDA margin, bands: {-1000: heavy losses, -0.2: losses, 0: profitable}}
  net_debt: {type: number, format: usd}
  runway_months: {type: number, min: 0, label: Cash lasts, suffix: months, bands: {0: critical, 9: short, 18: comfortable}}
  accounts_audited: {type: boolean, label: Accounts, words: [audited, not audited]}
  net_revenue_retention: {type: number, format: percent, min: 0, max: 5}
  market_size: {type: number, format: usd, min: 0}
  is_hiring: {type: boolean, label: Hiring, words: [has open positions, has no open positions]}
  top_company: {type: boolean, label: Standing with its investors, words: [among their top companies, not among their top companies]}

  customers: {type: integer, min: 0}
  top_customer_share:
    type: number
    format: percent
    min: 0
    max: 1
    label: Revenue from the largest customer
    bands: {0: well spread, 0.1: notable, 0.25: dependent}
  top10_customer_share: {type: number, format: percent, min: 0, max: 1, label: Revenue from the ten largest}
  annual_churn: {type: number, format: percent, min: 0, max: 1, label: Customers lost a year}
  change_of_control: {type: boolean, label: Key contracts after a sale, words: [customers may cancel them, stay in force]}

  asking_price: {type: number, format: usd, min: 0}
  revenue_multiple:
    type: number
    min: 0
    label: Price
    suffix: times revenue
    bands: {0: a modest price, 5: a full price, 8: expensive, 15: very expensive}
    compare: {field: peer_revenue_multiple, since: on the price of similar companies}
  peer_revenue_multiple: {type: number, min: 0, label: Price of similar companies, suffix: times revenue, context: true}
  deal_terms: {}

  team_size:
    type: integer
    min: 0
    unknown: [0]
    label: Employees
    aliases: [employees, headcount]
    bands: {0: founders only, 5: a small team, 25: an established team, 200: a large organisation}
  leadership: {}
  leaders_staying: {type: boolean, label: Leaders after a sale, words: [will stay, will leave]}
  staff_turnover: {type: number, format: percent, min: 0, label: Staff who leave a year}
  systems: {label: Technology and systems}
  culture: {}

  litigation: {label: Lawsuits and investigations}
  ip_ownership: {label: Ownership of its technology}
  combined_market_share: {type: number, format: percent, min: 0, max: 1, label: Market share together with the buyer}
