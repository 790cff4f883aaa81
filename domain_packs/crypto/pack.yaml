name: crypto
description: Crypto assets, sorted into kinds of opportunity and kinds of risk.
subject: asset
min_lenses: 3

personas:
  short_seller:
    title: Short seller
    bias: against
    concludes: [no red flags, a losing bet]
    role: sceptic
    temperature: 0.3
    fields: [public_notice, is_honeypot, sell_tax, buy_tax, hidden_owner, owner_change_balance,
             transfer_hook, frozen_by_default, lp_locked_share, liquidity_usd, pair_created_at,
             hacks, hack_losses_usd, drawdown_from_ath, drawdown_from_365d_high, daily_volatility_90d,
             volume_median_30d, volume_median_30d_90d_ago]
    questions:
      - Is this asset collapsing or a scam?
      - Is this asset in deep trouble?
      - Are holders of this asset likely to lose most of their money?
    examples:
      - {side: for, data: "Price: down 35% from its high of the past year (usual for crypto)\nTrading on a typical day: $8.2 million (healthy; up 12% in 90 days)",
         finding: "Trading is healthy, at $8.2 million a day. (Trading on a typical day)"}
      - {side: against, data: "Price: down 95% from its high of the past year (a collapse)\nTrading on a typical day: $2,400 (almost none; down 80% in 90 days)",
         finding: "The price has collapsed by 95%. (Price)"}
      - {side: against, data: "Selling: works normally\nTax on selling: 30% (a trap)\nContract ownership: has a hidden owner (a sign of a scam)",
         finding: "A 30% tax on selling traps holders. (Tax on selling)"}
      - {side: for, data: "Selling: works normally\nLiquidity on exchanges: $12 million (deep)\nPrice against its record: down 60% from its all-time high",
         finding: "Liquidity of $12 million lets holders exit. (Liquidity on exchanges)"}
  hype_agent:
    title: Hype agent
    bias: for
    concludes: [strong momentum, no momentum]
    role: advocate
    temperature: 0.7
    fields: [ret_24h, ret_7d, ret_30d, ret_90d, ret_365d, btc_ret_90d, trending_rank,
             tvl_change_7d, dex_buys_24h, dex_sells_24h]
    questions:
      - Does this asset have strong upward momentum?
      - Is the price of this asset rising?
      - Are buyers excited about this asset right now?
    examples:
      - {side: for, data: "Price in 30 days: up 35%\nPrice in 90 days: up 80%",
         finding: "The price is up 80% in 90 days. (Price in 90 days)"}
      - {side: against, data: "Price in 7 days: up 2%\nPrice in 30 days: down 22%\nPrice in 90 days: down 55%",
         finding: "The price has fallen 55% in 90 days. (Price in 90 days)"}
      - {side: against, data: "Price in 24 hours: down 1%\nPrice in 30 days: down 6%\nPrice in a year: down 40%",
         finding: "The price has lost 40% in a year. (Price in a year)"}
      - {side: for, data: "Price in 7 days: up 14%\nPrice in 30 days: up 9%\nPlace among trending searches: 4",
         finding: "A 14% rise in a week draws buyers. (Price in 7 days)"}
  tokenomics:
    title: Tokenomics
    bias: against
    concludes: [a fairly spread supply, a supply that puts holders at risk]
    role: sceptic
    temperature: 0.2
    fields: [market_cap, fully_diluted_valuation, circulating_supply, total_supply, max_supply,
             top10_holder_share, creator_share, is_mintable, unlock_share_12m, trust_list]
    questions:
      - {ask: "Is the supply widely spread?", answers: {"yes": 100, "no": 0}}
      - Could the owners crash the price?
      - Are holders of this token at high risk of dilution?
    examples:
      - {side: for, data: "Held by the ten largest wallets: 14% (widely spread)\nNew tokens: cannot be minted",
         finding: "The ten largest wallets hold only 14%. (Held by the ten largest wallets)"}
      - {side: against, data: "Held by the ten largest wallets: 78% (highly concentrated)",
         finding: "Ten wallets hold 78%, and could crash the price. (Held by the ten largest wallets)"}
      - {side: against, data: "Market cap: $20 million (small)\nValue if all tokens circulated: $400 million",
         finding: "The full supply is worth $400 million, far above the market cap. (Value if all tokens circulated)"}
      - {side: for, data: "Market cap: $3.1 billion (large)\nValue if all tokens circulated: $3.3 billion",
         finding: "Nearly all tokens already circulate. (Value if all tokens circulated)"}
  technology:
    title: Technology
    bias: against
    concludes: [active development, stalled development]
    role: sceptic
    temperature: 0.2
    fields: [repo_archived, repo_pushed_at, commits_90d, code_repo_contributors,
             code_repo_stars, code_repo_stars_90d_ago, code_repo_forks,
             code_repo_closed_pull_issues, code_repo_closed_pull_issues_90d_ago,
             code_repo_closed_issues, code_repo_closed_issues_90d_ago, code_repo_open_issues,
             code_repo_open_pull_issues, code_repo_subscribers, audits, is_open_source, is_proxy]
    questions:
      - Is this project abandoned?
      - Is this a dead project?
      - {ask: "Is development of this project active?", answers: {"yes": 100, "no": 0}}
    examples:
      - {side: for, data: "Last code change: 2 days ago\nCommits in 90 days: 210 (active)",
         finding: "210 commits in 90 days show steady work. (Commits in 90 days)"}
      - {side: against, data: "Last code change: 3 years ago\nCommits in 90 days: 0 (abandoned)",
         finding: "The code has not changed for 3 years. (Last code change)"}
      - {side: against, data: "GitHub stars: 12 (an obscure project; unchanged in 90 days)\nPull requests finished: 4 (unchanged in 90 days)",
         finding: "No pull request was finished in 90 days. (Pull requests finished)"}
      - {side: for, data: "GitHub stars: 900 (a popular project; up 6% in 90 days)\nPull requests finished: 1,300 (up 11% in 90 days)",
         finding: "Finished pull requests are up 11%. (Pull requests finished)"}
  traction:
    title: Traction
    bias: for
    concludes: [strong real use, little real use]
    role: advocate
    temperature: 0.3
    fields: [tvl, fees_30d, fees_previous_30d, revenue_30d, holder_count, volume_24h,
             volume_median_30d, volume_median_30d_90d_ago, market_cap_rank]
    questions:
      - Is there strong real demand for this asset?
      - Is this asset widely used?
      - Is activity in this asset healthy?
    examples:
      - {side: for, data: "Trading on a typical day: $4.5 million (healthy; down 5% in 90 days)",
         finding: "$4.5 million trades on a typical day. (Trading on a typical day)"}
      - {side: against, data: "Trading on a typical day: $6,200 (almost none; up 10% in 90 days)",
         finding: "Only $6,200 trades on a typical day. (Trading on a typical day)"}
      - {side: against, data: "Holders: 310 (very few)\nTrading in 24 hours: $21,000",
         finding: "It has only 310 holders. (Holders)"}
      - {side: for, data: "Deposits in the protocol: $240 million (substantial)\nFees that users paid in 30 days: $1.9 million",
         finding: "Users paid $1.9 million in fees. (Fees that users paid in 30 days)"}
  regulatory:
    title: Regulatory
    bias: against
    concludes: [no legal trouble, legal trouble]
    role: sceptic
    temperature: 0.2
    fields: [enforcement_actions, policy_headlines, legal_status, country_origin,
             is_blacklisted, transfer_pausable]
    questions:
      - Is this asset in legal trouble?
      - Is this asset under investigation or banned?
      - Does this asset break the law?
    examples:
      - {side: for, data: "Home country: Switzerland\nPausing of transfers: not possible",
         finding: "It is based in Switzerland, with no known case. (Home country)"}
      - {side: against, data: "Enforcement actions: Regulator charges the issuer with an unregistered offering",
         finding: "A regulator has charged the issuer. (Enforcement actions)"}
      - {side: against, data: "Policy news: Exchanges delist the token after a ban",
         finding: "Exchanges delisted it after a ban. (Policy news)"}
      - {side: for, data: "Freezing of wallets: the issuer can do it\nLegal status: Licensed and supervised",
         finding: "It is licensed and supervised. (Legal status)"}
  narrative:
    title: Narrative
    bias: for
    concludes: [much attention, little attention]
    role: advocate
    temperature: 0.7
    fields: [description, categories, headlines, news_articles_7d, news_tone, trending_rank,
             total_page_views, total_page_views_90d_ago, whitepaper]
    questions:
      - Is this asset getting a lot of attention?
      - Are many people talking about this asset?
      - Is the story of this asset catching on?
    examples:
      - {side: for, data: "News articles in 7 days: 85 (much attention)\nPlace among trending searches: 3",
         finding: "85 articles covered it in a week. (News articles in 7 days)"}
      - {side: against, data: "Page views on a market site: 2,100 (very little attention; up 0.8% in 90 days)",
         finding: "Its page has only 2,100 views. (Page views on a market site)"}
      - {side: against, data: "Description: A token for payments.\nNews articles in 7 days: 0 (ignored)",
         finding: "No article covered it in a week. (News articles in 7 days)"}
      - {side: for, data: "Page views on a market site: 640,000 (much attention; up 9% in 90 days)",
         finding: "Its page has drawn 640,000 views. (Page views on a market site)"}
  founder_background:
    title: Founder background
    bias: against
    concludes: [a credible team, a suspicious team]
    role: sceptic
    temperature: 0.3
    fields: [team, team_background, team_anonymous, org_structure, started_at,
             honeypot_with_same_creator]
    questions:
      - Is there a reason to distrust this team?
      - Is the team's record a red flag?
      - Could this team vanish with the money and face no consequences?
    examples:
      - {side: for, data: "Founders: publicly known\nTeam's record: Built and sold a payments company.",
         finding: "The founders built and sold a company. (Team's record)"}
      - {side: against, data: "Founders: anonymous\nCreator's other tokens: include a scam",
         finding: "The creator has issued a scam before. (Creator's other tokens)"}
      - {side: against, data: "Team's record: Their last project closed with investors' money missing.",
         finding: "Their last project lost investors' money. (Team's record)"}
      - {side: for, data: "Team: (a name), CEO; (a name), lead developer\nCreator's other tokens: include no known scam",
         finding: "The team has named leaders. (Team)"}
  community:
    title: Community
    bias: for
    concludes: [an active community, a weak community]
    role: advocate
    temperature: 0.5
    fields: [twitter_followers, twitter_followers_90d_ago, twitter_statuses,
             twitter_statuses_90d_ago, reddit_subscribers, reddit_subscribers_90d_ago,
             reddit_active_users, reddit_posts_per_day, reddit_comments_per_day, telegram_members,
             fb_likes, fb_talking_about, site_followers, site_posts, site_comments,
             watchlist_users, sentiment_up_share, governance_proposals_90d, community_notes]
    questions:
      - Does this asset have a real, active community?
      - Is the community of this asset thriving?
      - Is this community large and lively?
    examples:
      - {side: for, data: "Twitter followers: 88,000 (many; up 4% in 90 days)\nReddit comments a day: 40 (lively)",
         finding: "Reddit is lively, with 40 comments a day. (Reddit comments a day)"}
      - {side: against, data: "Twitter followers: 1,900 (few; down 3% in 90 days)\nReddit comments a day: 0.1 (silent)",
         finding: "Its 1,900 Twitter followers are dwindling. (Twitter followers)"}
      - {side: against, data: "Twitter followers: 210,000 (many)\nNotes on the community: The same few replies, posted by new accounts.",
         finding: "New accounts post the same few replies. (Notes on the community)"}
      - {side: for, data: "Reddit members: 31,000 (many)\nPeople with it on a watchlist: 120,000",
         finding: "31,000 Reddit members follow it. (Reddit members)"}

pairs:
  - between: [short_seller, hype_agent]
    both_for: The bear finds nothing and the bull has a real case. This is the strongest signal.
    both_against: The bear expects further decline, and even the bull has no case.
    first_for: The bear finds nothing, but there is no momentum either.
    second_for: The price rises against the bear's evidence, as it does in a pump.
  - between: [traction, narrative]
    both_for: Real use backs the story.
    both_against: Use and attention have both faded, or never came.
    first_for: It has use without attention, so it may be undiscovered.
    second_for: It has a story without use, so it is early or it is hype.
  - between: [founder_background, community]
    both_for: A credible team has a real community.
    both_against: A doubtful or anonymous team has only bots or silence around it, as in a rug pull.
    first_for: The team is credible, but has not won a real community.
    second_for: The team is doubtful or anonymous, but a real community holds it to account.

verdicts:
  strong:
    meaning: Real use, momentum and no red flags.
    favourable: true
    action: {0: watch, 0.6: research}
  overlooked:
    meaning: Real use or solid work that gets little attention.
    favourable: true
    action: {0: watch, 0.6: research}
  promising:
    meaning: A credible team with a story that use has yet to prove.
    favourable: true
    action: watch
  hype:
    meaning: Price and attention with nothing behind them.
    favourable: false
    action: {0: watch, 0.5: avoid}
  fading:
    meaning: Price, use and interest are draining away.
    favourable: false
    action: {0: watch, 0.5: avoid}
  dangerous:
    meaning: Signs of a scam, a hack or legal trouble. A falling price alone is not one.
    favourable: false
    action: avoid

judge:
  fields: [name, symbol, categories, price, market_cap, days_listed, last_updated]
  tensions_last: true
  precedents:
    - data: "Market cap: $3 million (tiny)"
      against: [short_seller, hype_agent, traction, narrative, community]
      no_data: [tokenomics, technology, regulatory, founder_background]
      verdict: fading
    - data: "Market cap: $2 billion (large)"
      no_data: [regulatory]
      verdict: strong
    - data: "Market cap: $8 million (tiny)"
      against: [short_seller, tokenomics, regulatory, founder_background]
      no_data: [technology, community, narrative]
      verdict: dangerous
    - data: "Market cap: $60 million (small)"
      against: [hype_agent, narrative]
      no_data: [tokenomics, regulatory, founder_background]
      verdict: overlooked
    - data: "Market cap: $90 million (small)"
      against: [short_seller, traction]
      no_data: [tokenomics, technology, regulatory, founder_background]
      verdict: hype
    - data: "Market cap: $15 million (small)"
      against: [traction]
      no_data: [tokenomics, regulatory]
      verdict: promising
    - data: "Market cap: $20 million (small)"
      against: [short_seller, hype_agent, traction]
      no_data: [tokenomics, regulatory, founder_background]
      verdict: fading

feeds:
  markets: required
  trending: optional
  profile: optional
  security: optional
  pairs: optional
  protocols: optional
  fees: optional
  hacks: optional
  repository: optional
  contributors: optional
  team: optional
  headlines: optional
  enforcement: optional
  coverage: optional
  governance: optional

# Shares and changes are fractions: 0.12, or 12% with the sign. The aliases let the exports of
# CoinGecko and CoinMarketCap be read as they come.
fields:
  name: {context: true, identifying: true}
  symbol: {context: true, identifying: true}
  categories: {type: list}
  description: {long: true, aliases: [description.en]}
  whitepaper: {label: Whitepaper excerpt, aliases: [excerpt], long: true}
  days_listed: {type: integer, min: 0, label: Days with a known price, aliases: [days_with_price_since_2017], context: true}

  # Market
  last_updated: {type: date, format: age, label: Figures last updated, stale_after_days: 2, context: true}
  price:
    type: number
    format: usd
    min: 0
    label: Price of one token
    aliases: [close, current_price, price_usd, quote.USD.price, market_data.current_price.usd]
    context: true
  market_cap:
    type: number
    format: usd
    min: 0
    unknown: [0]
    aliases: [cmc_market_cap, mcap, quote.USD.market_cap, market_data.market_cap.usd]
    context: true
    bands: {0: tiny, 10000000: small, 100000000: mid-sized, 1000000000: large}
  market_cap_rank: {type: integer, min: 1, label: Rank by market cap, aliases: [cmc_rank]}
  ret_24h:
    type: number
    format: change
    min: -1
    label: Price in 24 hours
    percent_aliases: [price_change_percentage_24h, price_change_percentage_24h_in_currency,
                      market_data.price_change_percentage_24h, percent_change_24h,
                      quote.USD.percent_change_24h, 24h %]
  ret_7d:
    type: number
    format: change
    min: -1
    label: Price in 7 days
    percent_aliases: [price_change_percentage_7d, price_change_percentage_7d_in_currency,
                      market_data.price_change_percentage_7d, percent_change_7d,
                      quote.USD.percent_change_7d, 7d %]
  ret_30d:
    type: number
    format: change
    min: -1
    label: Price in 30 days
    percent_aliases: [price_change_percentage_30d, price_change_percentage_30d_in_currency,
                      market_data.price_change_percentage_30d, percent_change_30d,
                      quote.USD.percent_change_30d, 30d %]
  ret_90d:
    type: number
    format: change
    min: -1
    label: Price in 90 days
    percent_aliases: [percent_change_90d, quote.USD.percent_change_90d, 90d %]
  ret_365d:
    type: number
    format: change
    min: -1
    label: Price in a year
    percent_aliases: [price_change_percentage_1y, price_change_percentage_1y_in_currency,
                      market_data.price_change_percentage_1y, 1y %]
  btc_ret_90d: {type: number, format: change, min: -1, label: Bitcoin in 90 days, suffix: for comparison, context: true}
  drawdown_from_ath:
    type: number
    format: change
    min: -1
    max: 0.02  # A vendor's record lags the price, so a coin at a new high can stand a little above it.
    label: Price against its record
    suffix: from its all-time high
    percent_aliases: [ath_change_percentage, market_data.ath_change_percentage.usd]
  drawdown_from_365d_high:
    type: number
    format: change
    min: -1
    max: 0
    label: Price
    suffix: from its high of the past year
    bands: {-1: a collapse, -0.85: a deep fall, -0.6: usual for crypto, -0.3: near the top}
  daily_volatility_90d:
    type: number
    format: percent
    min: 0
    label: Typical daily price swing
    bands: {0: calm, 0.05: usual for crypto, 0.1: wild}
  volume_24h:
    type: number
    format: usd
    min: 0
    label: Trading in 24 hours
    aliases: [total_volume, cmc_volume_24h, 24h_volume, quote.USD.volume_24h, market_data.total_volume.usd]
  volume_median_30d:
    type: number
    format: usd
    min: 0
    label: Trading on a typical day
    aliases: [volumeto_median_30d]
    bands: {0: almost none, 10000: very thin, 100000: modest, 1000000: healthy, 20000000: heavy}
    compare: {field: volume_median_30d_90d_ago, since: in 90 days}
  volume_median_30d_90d_ago: {type: number, format: usd, min: 0, label: Daily trading 90 days ago, aliases: [volumeto_median_30d_90d_ago], context: true}
  trending_rank: {type: integer, min: 1, label: Place among trending searches}
  liquidity_usd:
    type: number
    format: usd
    min: 0
    label: Liquidity on exchanges
    bands: {0: almost none, 50000: thin, 500000: adequate, 5000000: deep}
  pair_created_at: {type: date, format: age, label: Trading began}
  dex_buys_24h: {type: integer, min: 0, label: Buys in 24 hours}
  dex_sells_24h: {type: integer, min: 0, label: Sells in 24 hours}

  # Supply
  fully_diluted_valuation:
    type: number
    format: usd
    min: 0
    label: Value if all tokens circulated
    aliases: [fdv, fully_diluted_market_cap, quote.USD.fully_diluted_market_cap,
              market_data.fully_diluted_valuation.usd]
  circulating_supply: {type: number, min: 0, unknown: [0], label: Tokens in circulation, aliases: [cmc_circulating_supply, market_data.circulating_supply], context: true}
  total_supply: {type: number, min: 0, label: Tokens issued, aliases: [market_data.total_supply]}
  max_supply: {type: number, min: 0, label: Most tokens there can be, aliases: [market_data.max_supply]}
  top10_holder_share:
    type: number
    format: percent
    min: 0
    max: 1
    label: Held by the ten largest wallets
    bands: {0: widely spread, 0.3: somewhat concentrated, 0.6: highly concentrated}
  creator_share:
    type: number
    format: percent
    min: 0
    max: 1
    label: Held by the creator
    aliases: [creator_percent]
    bands: {0: little, 0.05: a notable stake, 0.2: enough to crash the price}
  unlock_share_12m:
    type: number
    format: percent
    min: 0
    max: 1
    label: Supply that unlocks within a year
    bands: {0: little, 0.1: notable, 0.25: heavy dilution}

  # Contract and security
  public_notice: {label: Public warning}
  is_honeypot: {type: boolean, label: Selling, words: [blocked by the contract (a scam), works normally]}
  sell_tax: {type: number, format: percent, min: 0, max: 1, label: Tax on selling, bands: {0: normal, 0.03: high, 0.15: a trap}}
  buy_tax: {type: number, format: percent, min: 0, max: 1, label: Tax on buying}
  transfer_hook: {type: boolean, label: Transfers, words: [run a program that can block them (a risk), run no other program]}
  frozen_by_default: {type: boolean, label: New wallets, words: [are frozen until the issuer frees them (a trap), can trade at once]}
  hidden_owner: {type: boolean, label: Contract ownership, words: [has a hidden owner (a sign of a scam), transparent]}
  owner_change_balance: {type: boolean, label: Wallet balances, words: [the owner can change them (dangerous), safe from the owner]}
  is_mintable: {type: boolean, label: New tokens, words: [the owner can mint more, cannot be minted]}
  is_open_source: {type: boolean, label: Contract source, words: [published, kept secret (a bad sign)]}
  is_proxy: {type: boolean, label: Contract logic, words: [can be replaced, fixed]}
  is_blacklisted: {type: boolean, label: Freezing of wallets, words: [the issuer can do it, not possible]}
  transfer_pausable: {type: boolean, label: Pausing of transfers, words: [the issuer can do it, not possible]}
  trust_list: {type: boolean, label: Trust list, words: [listed as a well-known token, not listed], context: true}
  lp_locked_share: {type: number, format: percent, min: 0, max: 1, label: Liquidity that is locked, bands: {0: it can be pulled, 0.8: safe}}
  hacks: {type: list, label: Known hacks}
  hack_losses_usd: {type: number, format: usd, min: 0, label: Lost to hacks}
  audits: {type: integer, min: 0, label: Security audits, bands: {0: never audited, 1: audited}}

  # Use
  tvl:
    type: number
    format: usd
    min: 0
    label: Deposits in the protocol
    aliases: [quote.USD.tvl]
    bands: {0: almost none, 1000000: modest, 20000000: substantial, 500000000: very large}
  tvl_change_7d: {type: number, format: change, min: -1, label: Deposits in 7 days}
  fees_30d:
    type: number
    format: usd
    min: 0
    label: Fees that users paid in 30 days
    compare: {field: fees_previous_30d, since: on the month before}
  fees_previous_30d: {type: number, format: usd, min: 0, label: Fees in the month before, context: true}
  revenue_30d: {type: number, format: usd, label: Revenue in 30 days}
  holder_count: {type: integer, min: 0, label: Holders, bands: {0: very few, 2000: few, 20000: many}}

  # Code. Vendors write 0 for a count that they do not track.
  repo_archived: {type: boolean, label: Code repository, words: [archived (abandoned), open]}
  repo_pushed_at: {type: date, format: age, label: Last code change}
  commits_90d: {type: integer, min: 0, label: Commits in 90 days, bands: {0: abandoned, 10: slow, 60: active, 300: very active}}
  code_repo_contributors: {type: integer, min: 0, unknown: [0], label: Contributors, bands: {0: very few, 5: a small team, 30: many}}
  code_repo_stars:
    type: integer
    min: 0
    unknown: [0]
    label: GitHub stars
    bands: {0: an obscure project, 50: a small project, 500: a popular project}
    compare: {field: code_repo_stars_90d_ago, since: in 90 days}
  code_repo_stars_90d_ago: {type: integer, min: 0, unknown: [0], label: GitHub stars 90 days ago, context: true}
  code_repo_forks: {type: integer, min: 0, unknown: [0], label: Forks}
  code_repo_subscribers: {type: integer, min: 0, unknown: [0], label: Repository watchers}
  code_repo_closed_pull_issues:
    type: integer
    min: 0
    unknown: [0]
    label: Pull requests finished
    compare: {field: code_repo_closed_pull_issues_90d_ago, since: in 90 days}
  code_repo_closed_pull_issues_90d_ago: {type: integer, min: 0, unknown: [0], label: Pull requests finished 90 days ago, context: true}
  code_repo_closed_issues:
    type: integer
    min: 0
    unknown: [0]
    label: Issues resolved
    compare: {field: code_repo_closed_issues_90d_ago, since: in 90 days}
  code_repo_closed_issues_90d_ago: {type: integer, min: 0, unknown: [0], label: Issues resolved 90 days ago, context: true}
  code_repo_open_issues: {type: integer, min: 0, unknown: [0], label: Open issues}
  code_repo_open_pull_issues: {type: integer, min: 0, unknown: [0], label: Open pull requests}

  # Law
  enforcement_actions: {type: list, label: Enforcement actions}
  policy_headlines: {type: list, label: Policy news}
  legal_status: {}
  country_origin: {label: Home country}

  # Attention
  headlines: {type: list}
  news_articles_7d: {type: integer, min: 0, label: News articles in 7 days, bands: {0: ignored, 5: some notice, 50: much attention}}
  news_tone: {type: number, min: -100, max: 100, label: Tone of the news, bands: {-100: negative, -1: neutral, 1: positive}}
  total_page_views:
    type: integer
    min: 0
    unknown: [0]
    label: Page views on a market site
    bands: {0: very little attention, 10000: some attention, 100000: much attention}
    compare: {field: total_page_views_90d_ago, since: in 90 days}
  total_page_views_90d_ago: {type: integer, min: 0, unknown: [0], label: Page views 90 days ago, context: true}

  # Team. An empty team is unknown; only team_anonymous says that it is anonymous.
  team: {type: list}
  team_background: {label: Team's record}
  team_anonymous: {type: boolean, label: Founders, words: [anonymous, publicly known]}
  org_structure: {label: Organisation}
  started_at: {type: date, format: age, label: Project started, context: true}
  honeypot_with_same_creator: {type: boolean, label: Creator's other tokens, words: [include a scam, include no known scam]}

  # Community
  twitter_followers:
    type: integer
    min: 0
    unknown: [0]
    bands: {0: few, 5000: some, 50000: many}
    compare: {field: twitter_followers_90d_ago, since: in 90 days}
  twitter_followers_90d_ago: {type: integer, min: 0, unknown: [0], label: Twitter followers 90 days ago, context: true}
  twitter_statuses:
    type: integer
    min: 0
    unknown: [0]
    label: Tweets
    compare: {field: twitter_statuses_90d_ago, since: in 90 days}
  twitter_statuses_90d_ago: {type: integer, min: 0, unknown: [0], label: Tweets 90 days ago, context: true}
  reddit_subscribers:
    type: integer
    min: 0
    unknown: [0]
    label: Reddit members
    bands: {0: few, 1000: some, 20000: many}
    compare: {field: reddit_subscribers_90d_ago, since: in 90 days}
  reddit_subscribers_90d_ago: {type: integer, min: 0, unknown: [0], label: Reddit members 90 days ago, context: true}
  reddit_active_users: {type: integer, min: 0, unknown: [0], label: Reddit members online}
  reddit_posts_per_day: {type: number, min: 0, unknown: [0], label: Reddit posts a day}
  reddit_comments_per_day: {type: number, min: 0, unknown: [0], label: Reddit comments a day, bands: {0: silent, 1: quiet, 15: lively}}
  telegram_members: {type: integer, min: 0, unknown: [0]}
  fb_likes: {type: integer, min: 0, unknown: [0], label: Facebook likes}
  fb_talking_about: {type: integer, min: 0, unknown: [0], label: People talking on Facebook}
  site_followers: {type: integer, min: 0, unknown: [0, -1], label: Followers on a market site, aliases: [followers]}
  site_posts: {type: integer, min: 0, unknown: [0], label: Posts on a market site, aliases: [posts]}
  site_comments: {type: integer, min: 0, unknown: [0], label: Comments on a market site, aliases: [comments]}
  watchlist_users: {type: integer, min: 0, label: People with it on a watchlist, aliases: [watchlist_portfolio_users]}
  sentiment_up_share: {type: number, format: percent, min: 0, max: 1, label: Positive votes, percent_aliases: [sentiment_votes_up_percentage]}
  governance_proposals_90d: {type: integer, min: 0, label: Governance proposals in 90 days}
  community_notes: {label: Notes on the community}
