name: investment
description: Whether to put money into an asset or a company, at this price.
min_challenges: 2
max_turns: 20
seats:
  bull:
    title: Bull
    brief: You look for growth, demand and an edge that the market has not priced in.
    temperature: 0.7
  bear:
    title: Bear
    brief: You look for weak finances, dilution, and a story that the figures do not bear out.
  valuer:
    title: Valuer
    brief: You compare the price with what is earned, and trust only figures.
    temperature: 0.2
  risk_officer:
    title: Risk officer
    brief: You ask how much can be lost, how fast, and whether there is a way out.
    temperature: 0.3
  contrarian:
    title: Devil's advocate
    brief: You imagine that the panel's view proved wrong a year from now, and explain why.
    disposition: devil_advocate
    temperature: 0.7
