name: crypto
description: Crypto assets, sorted into kinds of opportunity and kinds of risk.
subject: asset
outcome: In a year it still trades, and has beaten the median crypto asset's return.
min_lenses: 3

personas:
  short_seller:
    title: Short seller
    bias: against
    concludes: [no red flags, losing]
    role: sceptic
    temperature: 0.3
    fields: [public_notice, is_honeypot, sell_tax, buy_tax, hidden_owner, owner_change_balance,
             transfer_hook, frozen_by_default, lp_locked_share, liquidity_usd, pair_created_at,
             hacks, hack_losses_usd, drawdown_from_ath, drawdown_from_365d_high, daily_volatility_90d,
             volume_median_30d]
    tools: [security, hacks, history]
    questions:
      - Is it a scam or dying?
      - Is it in deep trouble?
      - Will it collapse?
  hype_agent:
    title: Hype agent
    bias: for
    concludes: [momentum, no momentum]
    role: advocate
    temperature: 0.7
    fields: [ret_24h, ret_7d, ret_30d, ret_90d, ret_365d, btc_ret_90d, trending_rank,
             tvl_change_7d, dex_buys_24h, dex_sells_24h]
    tools: [prices]
    questions:
      - Is momentum strong?
      - Is the price rising?
      - Are buyers excited?
  tokenomics:
    title: Tokenomics
    bias: against
    concludes: [sound, risky]
    role: sceptic
    temperature: 0.2
    fields: [market_cap, fully_diluted_valuation, circulating_supply, total_supply, max_supply,
             top10_holder_share, creator_share, is_mintable, unlock_share_12m, trust_list]
    tools: [security]
    questions:
      - Is supply concentrated?
      - Could owners crash it?
      - Is the supply risky?
  technology:
    title: Technology
    bias: against
    concludes: [active, stalled]
    role: sceptic
    temperature: 0.2
    fields: [repo_archived, repo_pushed_at, commits_90d, code_repo_contributors,
             code_repo_stars, code_repo_forks,
             code_repo_closed_pull_issues, code_repo_closed_pull_issues_90d_ago,
             code_repo_closed_issues, code_repo_closed_issues_90d_ago, code_repo_open_issues,
             code_repo_open_pull_issues, code_repo_subscribers, audits, is_open_source, is_proxy]
    tools: [repository]
    questions:
      - Is it abandoned?
      - Do developers ignore it?
      - Is it dead?
  traction:
    title: Traction
    bias: for
    concludes: [real use, little use]
    role: advocate
    temperature: 0.3
    fields: [tvl, fees_30d, fees_previous_30d, revenue_30d, holder_count, volume_24h,
             volume_median_30d, market_cap_rank]
    tools: [protocols, fees]
    questions:
      - Is real demand strong?
      - Is it widely used?
      - Is activity healthy?
  regulatory:
    title: Regulatory
    bias: against
    concludes: [no legal trouble, legal trouble]
    role: sceptic
    temperature: 0.2
    fields: [enforcement_actions, policy_headlines, legal_status, country_origin,
             is_blacklisted, transfer_pausable]
    tools: [enforcement]
    questions:
      - Any legal trouble?
      - Is a ban likely?
      - Is it illegal?
  narrative:
    title: Narrative
    bias: for
    concludes: [much attention, little attention]
    role: advocate
    temperature: 0.7
    fields: [description, categories, headlines, news_articles_7d, news_tone, trending_rank,
             total_page_views, whitepaper]
    tools: [headlines, search]
    questions:
      - Is attention high?
      - Do many discuss it?
      - Is it catching on?
  founder_background:
    title: Founder background
    bias: against
    concludes: [credible, suspicious]
    role: sceptic
    temperature: 0.3
    fields: [team, team_background, team_anonymous, org_structure, started_at,
             honeypot_with_same_creator]
    tools: [team]
    questions:
      - Is the team suspicious?
      - Any red flags?
      - Could they vanish?
  community:
    title: Community
    bias: for
    concludes: [lively, weak]
    role: advocate
    temperature: 0.5
    fields: [twitter_followers, twitter_followers_90d_ago, twitter_statuses, reddit_subscribers,
             reddit_active_users, reddit_posts_per_day, reddit_comments_per_day, telegram_members,
             fb_likes, fb_talking_about, site_followers, site_posts, site_comments,
             watchlist_users, sentiment_up_share, governance_proposals_90d, community_notes]
    tools: [governance]
    questions:
      - Is its following large?
      - Is it thriving?
      - Is it lively?

pairs:
  - between: [short_seller, hype_agent]
    both_for: A strong case.
    both_against: It is fading.
    first_for: Safe, but still.
    second_for: It looks like a pump.
  - between: [traction, narrative]
    both_for: Use backs the story.
    both_against: Use and attention are fading.
    first_for: Real use, but overlooked.
    second_for: Promising, or hype.
  - between: [founder_background, community]
    both_for: Both are credible.
    both_against: It looks like a rug pull.
    first_for: Credible, but small.
    second_for: Popular, but doubtful.

verdicts:
  strong:
    meaning: Real use, momentum and no red flags.
    favourable: true
    action: {0: watch, 0.6: research}
  overlooked:
    meaning: Real use or work, but little attention.
    favourable: true
    action: {0: watch, 0.6: research}
  promising:
    meaning: A credible team and story, but little use yet.
    favourable: true
    action: watch
  hype:
    meaning: Price and attention with nothing behind them.
    favourable: false
    action: {0: watch, 0.5: avoid}
  fading:
    meaning: Price, use or work has died away.
    favourable: false
    action: {0: watch, 0.5: avoid}
  dangerous:
    meaning: A scam, a hack or a legal case.
    favourable: false
    action: avoid

needs_a_person: [research]

# A persona cites one fact, so the judge reads for itself those that tell a scam from a decline.
judge:
  fields: [name, market_cap, days_listed, last_updated, public_notice, is_honeypot, hidden_owner,
           honeypot_with_same_creator, hacks, enforcement_actions]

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
  days_listed: {type: integer, coarse: true, min: 0, label: Days with a known price, aliases: [days_with_price_since_2017], context: true}

  # Market
  last_updated: {type: date, format: age, label: Figures last updated, stale_after_days: 2, context: true}
  price:
    type: number
    coarse: true
    format: usd
    min: 0
    label: Price of one token
    aliases: [close, current_price, price_usd, quote.USD.price, market_data.current_price.usd]
    context: true
  market_cap:
    type: number
    coarse: true
    format: usd
    min: 0
    unknown: [0]
    aliases: [cmc_market_cap, mcap, quote.USD.market_cap, market_data.market_cap.usd]
    context: true
    bands: {0: tiny, 10000000: small, 100000000: mid-sized, 1000000000: large}
  market_cap_rank: {type: integer, min: 1, label: Rank by market cap, aliases: [cmc_rank]}
  ret_24h:
    type: number
    coarse: true
    format: change
    min: -1
    label: Price in 24 hours
    percent_aliases: [price_change_percentage_24h, price_change_percentage_24h_in_currency,
                      market_data.price_change_percentage_24h, percent_change_24h,
                      quote.USD.percent_change_24h, 24h %]
  ret_7d:
    type: number
    coarse: true
    format: change
    min: -1
    label: Price in 7 days
    percent_aliases: [price_change_percentage_7d, price_change_percentage_7d_in_currency,
                      market_data.price_change_percentage_7d, percent_change_7d,
                      quote.USD.percent_change_7d, 7d %]
  ret_30d:
    type: number
    coarse: true
    format: change
    min: -1
    label: Price in 30 days
    percent_aliases: [price_change_percentage_30d, price_change_percentage_30d_in_currency,
                      market_data.price_change_percentage_30d, percent_change_30d,
                      quote.USD.percent_change_30d, 30d %]
  ret_90d:
    type: number
    coarse: true
    format: change
    min: -1
    label: Price in 90 days
    percent_aliases: [percent_change_90d, quote.USD.percent_change_90d, 90d %]
  ret_365d:
    type: number
    coarse: true
    format: change
    min: -1
    label: Price in a year
    percent_aliases: [price_change_percentage_1y, price_change_percentage_1y_in_currency,
                      market_data.price_change_percentage_1y, 1y %]
  btc_ret_90d: {type: number, coarse: true, format: change, min: -1, label: Bitcoin in 90 days, suffix: for comparison, context: true}
  drawdown_from_ath:
    type: number
    coarse: true
    format: change
    min: -1
    max: 0.02  # A vendor's record lags the price, so a coin at a new high can stand a little above it.
    label: Price against its record
    suffix: from its all-time high
    percent_aliases: [ath_change_percentage, market_data.ath_change_percentage.usd]
  drawdown_from_365d_high:
    type: number
    coarse: true
    format: change
    min: -1
    max: 0
    label: Price
    suffix: from its yearly high
    bands: {-1: a collapse, -0.9: usual for crypto, -0.2: near the top}
  daily_volatility_90d:
    type: number
    coarse: true
    format: percent
    min: 0
    label: Typical daily price swing
    bands: {0: calm, 0.065: usual for crypto, 0.09: wild}
  volume_24h:
    type: number
    coarse: true
    format: usd
    min: 0
    label: Trading in 24 hours
    aliases: [total_volume, cmc_volume_24h, 24h_volume, quote.USD.volume_24h, market_data.total_volume.usd]
  volume_median_30d:
    type: number
    coarse: true
    format: usd
    min: 0
    label: Trading on a typical day
    aliases: [volumeto_median_30d]
    bands: {0: almost none, 10000: modest, 100000: healthy, 20000000: heavy}
  volume_median_30d_90d_ago: {type: number, format: usd, min: 0, label: Daily trading 90 days ago, aliases: [volumeto_median_30d_90d_ago], context: true}
  trending_rank: {type: integer, min: 1, label: Place among trending searches}
  liquidity_usd:
    type: number
    coarse: true
    format: usd
    min: 0
    label: Liquidity on exchanges
    bands: {0: almost none, 50000: thin, 500000: adequate, 5000000: deep}
  pair_created_at: {type: date, format: age, label: Trading began}
  dex_buys_24h: {type: integer, coarse: true, min: 0, label: Buys in 24 hours}
  dex_sells_24h: {type: integer, coarse: true, min: 0, label: Sells in 24 hours}

  # Supply
  fully_diluted_valuation:
    type: number
    coarse: true
    format: usd
    min: 0
    label: Value if all tokens circulated
    aliases: [fdv, fully_diluted_market_cap, quote.USD.fully_diluted_market_cap,
              market_data.fully_diluted_valuation.usd]
  circulating_supply: {type: number, coarse: true, min: 0, unknown: [0], label: Tokens in circulation, aliases: [cmc_circulating_supply, market_data.circulating_supply], context: true}
  total_supply: {type: number, coarse: true, min: 0, label: Tokens issued, aliases: [market_data.total_supply]}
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
    coarse: true
    format: usd
    min: 0
    label: Deposits in the protocol
    aliases: [quote.USD.tvl]
    bands: {0: almost none, 1000000: modest, 20000000: substantial, 500000000: very large}
  tvl_change_7d: {type: number, coarse: true, format: change, min: -1, label: Deposits in 7 days}
  fees_30d:
    type: number
    coarse: true
    format: usd
    min: 0
    label: Fees that users paid in 30 days
    compare: {field: fees_previous_30d, since: on the month before}
  fees_previous_30d: {type: number, format: usd, min: 0, label: Fees in the month before, context: true}
  revenue_30d: {type: number, coarse: true, format: usd, label: Revenue in 30 days}
  holder_count: {type: integer, coarse: true, min: 0, label: Holders, bands: {0: very few, 2000: few, 20000: many}}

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
    bands: {0: an obscure project, 20: a small project, 300: a popular project}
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
    coarse: true
    min: 0
    unknown: [0]
    label: Page views on a market site
    bands: {0: very little attention, 8000: some attention, 40000: much attention}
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
    coarse: true
    min: 0
    unknown: [0]
    bands: {0: few, 8000: some, 30000: many}
    compare: {field: twitter_followers_90d_ago, since: in 90 days}
  twitter_followers_90d_ago: {type: integer, min: 0, unknown: [0], label: Twitter followers 90 days ago, context: true}
  twitter_statuses:
    type: integer
    min: 0
    unknown: [0]
    label: Tweets
  twitter_statuses_90d_ago: {type: integer, min: 0, unknown: [0], label: Tweets 90 days ago, context: true}
  reddit_subscribers:
    type: integer
    min: 0
    unknown: [0]
    label: Reddit members
    bands: {0: few, 1200: some, 7000: many}
  reddit_subscribers_90d_ago: {type: integer, min: 0, unknown: [0], label: Reddit members 90 days ago, context: true}
  reddit_active_users: {type: integer, min: 0, unknown: [0], label: Reddit members online}
  reddit_posts_per_day: {type: number, min: 0, unknown: [0], label: Reddit posts a day}
  reddit_comments_per_day: {type: number, min: 0, unknown: [0], label: Reddit comments a day, bands: {0: silent, 0.3: some talk, 2: lively}}
  telegram_members: {type: integer, min: 0, unknown: [0]}
  fb_likes: {type: integer, min: 0, unknown: [0], label: Facebook likes}
  fb_talking_about: {type: integer, min: 0, unknown: [0], label: People talking on Facebook}
  site_followers: {type: integer, min: 0, unknown: [0, -1], label: Followers on a market site, aliases: [followers], bands: {0: few, 70: some, 400: many}}
  site_posts: {type: integer, min: 0, unknown: [0], label: Posts on a market site, aliases: [posts]}
  site_comments: {type: integer, min: 0, unknown: [0], label: Comments on a market site, aliases: [comments]}
  watchlist_users: {type: integer, coarse: true, min: 0, label: People with it on a watchlist, aliases: [watchlist_portfolio_users]}
  sentiment_up_share: {type: number, format: percent, min: 0, max: 1, label: Positive votes, percent_aliases: [sentiment_votes_up_percentage]}
  governance_proposals_90d: {type: integer, min: 0, label: Governance proposals in 90 days}
  community_notes: {label: Notes on the community}
