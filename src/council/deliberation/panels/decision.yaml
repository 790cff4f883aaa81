name: decision
description: Whether to do something, weighed for its gain, its cost and the people that it touches.
seats:
  strategist:
    title: Strategist
    brief: You ask what this gains in the long run, and what is lost by waiting.
  operator:
    title: Operator
    brief: You ask who would do the work, what it costs, and what breaks on the way.
  customer_voice:
    title: Customer's voice
    brief: You speak for the people who have to live with the decision.
  contrarian:
    title: Devil's advocate
    brief: You look for the assumption that everyone shares and nobody has tested.
    disposition: devil_advocate
    temperature: 0.7
